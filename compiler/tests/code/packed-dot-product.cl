// The dot product of two loaded byte vectors takes their words as they are.
// 1 × OpSDot
// 0 × I8
kernel void k(global int *out, global const char4 *in) { out[0] = dot(in[0], in[3]); }
