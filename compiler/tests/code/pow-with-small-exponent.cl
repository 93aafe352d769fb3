// A power with the constant exponent 3 or 4 is multiplications, with no branch.
// 2 × FNeg
// 0 × branch
kernel void k(global float *io) {
    io[0] = pow(io[0], 3) + pown(io[1], 4);
}
