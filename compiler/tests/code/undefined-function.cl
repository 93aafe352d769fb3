// 1 × <source>:2:5: error: 'missing' is used but never defined
int missing(int n);
kernel void k(global int *io) { io[0] = missing(1); }
