// 1 × OpenCL does not allow recursion
int odd(int n);
int even(int n) { return n == 0 ? 1 : 2 * odd(n - 1); }
int odd(int n) { return n != 0 && even(n - 1); }
kernel void k(global int *io) { io[0] = even(io[0]); }
