// Integer arithmetic and comparisons of inline PTX.
/*!
[config]
name: integers

[test]
name: instructions
kernel_name: instructions
arg_out: 0 buffer uint[33] 0xfffffffa 0xffffffff 2 0xfffffffe 3 0 0xfffffffe 0xffffffff \
    0x80000000 0x7fffffff 0xffffffff 0xfffffffe 0 0xfffffffb 8 0xffffffff 7 12 0xfffffffe 1 7 \
    0xfffffff9 1 1 0x73 0x10f 0x1fb 2 0xffffffff 0 0xff 0xffffff80 6
arg_in: 1 int 0
!*/

#define U32(text, a, b, c) asm(text : "=r"(*out++) : "r"(a + zero), "r"(b + zero), "r"(c + zero))
#define U64(text, a, b, c) \
    asm(text : "=l"(*(global ulong *)out) : "l"(a + (long)zero), "l"(b + (long)zero), "l"(c + (long)zero)); \
    out += 2

kernel void instructions(global uint *out, int zero) {
    U64("mul.wide.s32 %0, %1, %2;", -2, 3, 0);
    U64("mad.wide.u32 %0, %1, %2, %3;", 0xffffffff, 0xffffffff, 1);
    U64("mul.hi.u64 %0, %1, %2;", 0x4000000000000000, 12, 0);
    U64("cvt.s64.s32 %0, %1;", 0xfffffffe, 0, 0);
    U32("add.s32 %0, %1, %2;", 0x7fffffff, 1, 0);
    U32("add.sat.s32 %0, %1, %2;", 0x7fffffff, 1, 0);
    U32("sub.u32 %0, %1, %2;", 1, 2, 0);
    U32("mul.hi.u32 %0, %1, %2;", 0xffffffff, 0xffffffff, 0);
    U32("mul.hi.s32 %0, %1, %2;", -1, -1, 0);
    U32("mad.lo.s32 %0, %1, %2, %3;", -2, 4, 3);
    U32("mad.hi.u32 %0, %1, %2, %3;", 0x80000000, 6, 5);
    U32("mul24.hi.s32 %0, %1, %2;", 0xffffff, 2, 0);
    U32("mad24.lo.u32 %0, %1, %2, %3;", 0x1000002, 3, 1);
    U32("sad.s32 %0, %1, %2, %3;", -3, 4, 5);
    U32("div.s32 %0, %1, %2;", -7, 3, 0);
    U32("rem.u32 %0, %1, %2;", 7, 3, 0);
    U32("abs.s32 %0, %1;", -7, 0, 0);
    U32("neg.s32 %0, %1;", 7, 0, 0);
    U32("min.u32 %0, %1, %2;", -1, 1, 0);
    U32("max.s32 %0, %1, %2;", -1, 1, 0);
    U32("dp4a.s32.s32 %0, %1, %2, %3;", 0x40302ff, 0x302ff01, 0x64);
    U32("dp4a.u32.s32 %0, %1, %2, %3;", 0x40302ff, 0x302ff01, 0);
    U32("dp2a.hi.s32.u32 %0, %1, %2, %3;", 0x2ffff, 0xff030000, 0);
    U32("slct.s32.s32 %0, %1, %2, %3;", 1, 2, -1);
    U32("set.lt.u32.s32 %0, %1, %2;", -1, 1, 0);
    U32("set.lo.u32.u32 %0, %1, %2;", -1, 1, 0);
    U32("cvt.sat.u8.s32 %0, %1;", 0x12c, 0, 0);
    U32("cvt.s32.s8 %0, %1;", 0x180, 0, 0);
    U32("{ .reg .pred p, q; setp.lt.s32 p|q, %1, %2; selp.b32 %0, 5, 6, q; }", 1, 2, 0);
}
