// NVK combines two comparisons of doubles that cannot be NaN into a maximum that it cannot encode.
/*!
[config]
name: two double comparisons with a common bound
require_device_extensions: cl_khr_fp64

[test]
name: explicit, and in the range test of a division
kernel_name: compare
global_size: 3 0 0
arg_in: 0 buffer int[4] 14 28 35 7
arg_out: 1 buffer double2[3] 1 2  0 4  0 5
!*/
kernel void compare(global const int *in, global double2 *out) {
    size_t i = get_global_id(0);
    double x = in[i], y = in[i + 1];
    out[i] = (double2)(x * 0.1 < 3 && y * 0.1 < 3, x / 7);
}
