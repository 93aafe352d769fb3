// `cl_amd_media_ops` and `cl_amd_media_ops2`.
/*!
[config]
name: amd-media-ops
require_device_extensions: cl_amd_media_ops cl_amd_media_ops2

[test]
name: media ops
kernel_name: media_ops
arg_out: 0 buffer uint[23] 0x40a01ff 0x4 0xff 0x20110ff0 0x10ff0000 0x110ff00 0xa810101 0x112 \
    0x10b0007 0x433 0x10f 0xf04 0xcfbfe06 0x170010c 0xf1016e 0x70 0x30 0xfffffff8 0xffffffff 0x0 \
    0x10ff0000 0xffffff80 0xffffff80
arg_in: 1 buffer uint[3] 0x04030201 0x10ff0000 0xffffff80
!*/

kernel void media_ops(global uint *out, global uint *in) {
    uint a = in[0], b = in[1], c = in[2];
    *out++ = amd_pack((float4)(255, 1.5f, 10, a >> 24));
    *out++ = amd_unpack3(a);
    *out++ = amd_unpack2((uint2)b).y;
    *out++ = amd_bitalign(a, b, 12u);
    *out++ = amd_bitalign((uint4)a, (uint4)b, (uint4)32).w;
    *out++ = amd_bytealign(a, b, 5u);
    *out++ = amd_lerp(a, b, 0x00010001u);
    *out++ = amd_sad(a, b, 7u);
    *out++ = amd_sadhi(a, b, 7u);
    *out++ = amd_sad4((uint4)a, (uint4)b, 7u);
    *out++ = amd_msad(a, b, 7u);
    *out++ = amd_sadw(a, b, 7u);
    *out++ = amd_sadd(a, b, 7u);
    *out++ = amd_qsad(upsample(c, a), b, 0x0002000000000001ul);
    *out++ = amd_mqsad(upsample(c, a), b, 0x0002000000000001ul) >> 32;
    *out++ = amd_bfm(35u, 4u);
    *out++ = amd_bfe(a, 12u, 8u);
    *out++ = amd_bfe((int)c, 4u, 4u);
    *out++ = amd_bfe((int)c, 28u, 8u);
    *out++ = amd_bfe((int)c, 4u, 32u);
    *out++ = amd_median3(c, a, b);
    *out++ = amd_min3((int)a, (int)b, (int)c);
    *out++ = amd_max3(a, c, b);
}
