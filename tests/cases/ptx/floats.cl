// Float arithmetic and conversions of inline PTX. Operands are given by their bits.
/*!
[config]
name: floats

[test]
name: instructions
kernel_name: instructions
arg_out: 0 buffer uint[21] 0 0x80000000 0x40600000 0x3f800000 0x40400000 0x3fe00000 0 \
    0x28800000 0x3eaaaaab 0x3eaaaaab 0x3fb504f3 0x40000000 0xc0000000 0 0x3f800000 2 0xfffffffd \
    0xffffffff 0 0x40400000 0x4f7fffff
arg_in: 1 int 0
!*/

#define U32(text, a, b, c) asm(text : "=r"(*out++) : "r"(a + zero), "r"(b + zero), "r"(c + zero))
#define U64(text, a, b, c) \
    asm(text : "=l"(*(global ulong *)out) : "l"(a + (long)zero), "l"(b + (long)zero), "l"(c + (long)zero)); \
    out += 2

kernel void instructions(global uint *out, int zero) {
    U64("cvt.rzi.s64.f32 %0, %1;", 0x7fc00000, 0, 0);
    U32("add.f32 %0, %1, %2;", 0x3f800000, 0x40200000, 0);
    U32("add.sat.f32 %0, %1, %2;", 0x3f800000, 0x40200000, 0);
    U32("mul.rn.f32 %0, %1, 0f40000000;", 0x3fc00000, 0, 0);
    U32("sub.f32 %0, %1, -2.5e-1;", 0x3fc00000, 0, 0);
    U32("add.ftz.f32 %0, %1, %2;", 1, 1, 0);
    U32("fma.rn.f32 %0, %1, %2, %3;", 0x3f800001, 0x3f800001, 0xbf800002);
    U32("div.rn.f32 %0, %1, %2;", 0x3f800000, 0x40400000, 0);
    U32("rcp.rn.f32 %0, %1;", 0x40400000, 0, 0);
    U32("sqrt.rn.f32 %0, %1;", 0x40000000, 0, 0);
    U32("min.f32 %0, %1, %2;", 0x7fc00000, 0x40000000, 0);
    U32("copysign.f32 %0, %1, %2;", 0xbf800000, 0x40000000, 0);
    U32("set.ne.f32.f32 %0, %1, %2;", 0x7fc00000, 0x40000000, 0);
    U32("set.ltu.f32.f32 %0, %1, %2;", 0x7fc00000, 0x40000000, 0);
    U32("cvt.rni.s32.f32 %0, %1;", 0x40200000, 0, 0);
    U32("cvt.rmi.s32.f32 %0, %1;", 0xc0200000, 0, 0);
    U32("cvt.rzi.u32.f32 %0, %1;", 0x60ad78ec, 0, 0);
    U32("cvt.rzi.s32.f32 %0, %1;", 0x7fc00000, 0, 0);
    U32("cvt.rpi.f32.f32 %0, %1;", 0x40200000, 0, 0);
    U32("cvt.rz.f32.u32 %0, %1;", 0xffffffff, 0, 0);
}
