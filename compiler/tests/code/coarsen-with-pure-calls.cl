// Four work-items share a load although the sine calls a function for large arguments. The fifth
// call is in the serial fallback.
// large launch
// 5 × = Call
// 2 × Load(
kernel void k(global float *out, global const float *in, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += sin(in[i] * get_global_id(0));
    out[get_global_id(0)] = sum;
}
