// A `__builtin_` name reaches the built-in, and a repeated prototype leaves the built-in callable.
/*!
[config]
name: builtin-forms

[test]
name: shadowed
kernel_name: shadowed
arg_out: 0 buffer int[7] 3 100 0 1 30 5 100
arg_in: 1 buffer int[4] 3 5 12 18

[test]
name: repeated prototypes
kernel_name: repeated_prototypes
arg_out: 0 buffer int[5] 4 4 3 1 5
arg_in: 1 buffer int[4] 3 5 12 18

[test]
name: memory forms
kernel_name: memory_forms
arg_out: 0 buffer int[7] 8 5 1 1 0 -7 4
arg_in: 1 buffer int[4] 3 5 12 18

[test]
name: C math
kernel_name: c_math
arg_out: 0 buffer int[7] 243 2 -3 -1 12 13 14
arg_in: 1 buffer int[4] 3 5 12 18
!*/

float __attribute__((overloadable)) fabs(float x) { return 100; }
int __attribute__((overloadable)) isnan(float x) { return __builtin_isnan(x); }
int __attribute__((overloadable)) convert_int(float x) { return 100; }
int __builtin_clz(unsigned x);

kernel void shadowed(global int *out, global int *in) {
    out[0] = __builtin_fabsf(-in[0]);
    out[1] = fabs((float)in[0]);
    out[2] = isnan((float)in[0]);
    out[3] = isnan(as_float(0x7fc00000 + in[0]));
    out[4] = __builtin_clz(in[0]);
    out[5] = convert_int2((float2)in[1]).y;
    out[6] = convert_int((float)in[1]);
}

int2 __attribute__((overloadable)) clamp(int2, int, int);
float2 __attribute__((overloadable)) fmax(float2, float);
float floor(float);
size_t get_global_size(uint);
uchar2 __attribute__((overloadable)) convert_uchar2(int2);

kernel void repeated_prototypes(global int *out, global int *in) {
    out[0] = clamp(vload2(0, in), 0, 4).y;
    out[1] = fmax((float2)in[0], 4.0f).x;
    out[2] = floor(in[0] + 0.5f);
    out[3] = get_global_size(0);
    out[4] = convert_uchar2(vload2(0, in) + 256).y;
}

kernel void memory_forms(global int *out, global int *in) {
    __builtin_nontemporal_store(__builtin_nontemporal_load(in) + in[1], out);
    __builtin_store_halff(in[1], (global half *)(in + 3));
    out[1] = __builtin_load_halff((global half *)(in + 3));
    uint carry, sum;
    out[2] = __builtin_addc(~0u, in[0] - 2, 1, &carry);
    out[3] = carry;
    out[4] = __builtin_uadd_overflow(in[0], in[1], &sum);
    out[5] = __builtin_memcmp(in + 1, in + 2, 4);
    out[6] = __builtin_elementwise_abs((int2)(-in[0] - 1)).x;
}

kernel void c_math(global int *out, global int *in) {
    out[0] = round(__builtin_powif(in[0], in[1]));
    out[1] = __builtin_lrintf(0.5f * in[1]);
    out[2] = __builtin_llroundf(-0.5f * in[1]);
    out[3] = __builtin_isinf_sign(as_float(0xff7ffffd + in[0]));
    for (int i = 0; i < 3; i++)
        out[4 + i] = __builtin_fpclassify(10, 11, 12, 13, 14, as_float(i ? in[0] - 1 - i : in[0] << 24));
}
