// OpenCL C predefines `size_t`, `ptrdiff_t` and `NULL`.
#pragma once

typedef int wchar_t;

#ifndef offsetof
#define offsetof(type, member) __builtin_offsetof(type, member)
#endif
