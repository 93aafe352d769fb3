// Stores are not merged across a load that may alias them.
// 2 × = Store(4)
kernel void k(global int *a, global const int *b) {
    a[0] = 1;
    a[1] = b[0];
}
