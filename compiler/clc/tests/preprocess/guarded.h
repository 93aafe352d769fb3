// A header with an include guard.
#ifndef GUARDED_H
#define GUARDED_H
guarded
#endif
