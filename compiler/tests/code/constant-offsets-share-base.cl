// Constant parts of an index become offsets from one address.
// 1 × SExt
kernel void k(global float *out, global const float *in, int at) {
    out[0] = in[at - 9] + in[at] + in[at + 9];
}
