// Logic, shifts, bit fields and permutations of inline PTX.
/*!
[config]
name: bits

[test]
name: instructions
kernel_name: instructions
arg_out: 0 buffer uint[36] 1 2 2 1 0x1ff 0 0 0xffffffff 0 0xfffffffe 1 3 28 0xd0000000 3 \
    0xffffffff 28 86 0 0xfffffff8 0xfffffff8 0 0x12ab5678 7 0xfffffffd 1 0x70 0xabcdef1 0xf1234567 \
    2 1 0xca 0x9a 0xff118844 0x55443322 0x77881122
arg_in: 1 int 0
!*/

#define U32(text, a, b, c) asm(text : "=r"(*out++) : "r"(a + zero), "r"(b + zero), "r"(c + zero))
#define U64(text, a, b, c) \
    asm(text : "=l"(*(global ulong *)out) : "l"(a + (long)zero), "l"(b + (long)zero), "l"(c + (long)zero)); \
    out += 2

kernel void instructions(global uint *out, int zero) {
    U64("mov.b64 %0, {%1, %2};", 1, 2, 0);
    U64("{ .reg .b32 r<2>; mov.b64 {r0, r1}, %1; mov.b64 %0, {r1, r0}; }", 0x200000001, 0, 0);
    U64("bfe.u64 %0, %1, %2, %3;", 0x7fc0000000, 30, 12);
    U32("shl.b32 %0, %1, %2;", 1, 32, 0);
    U32("shr.s32 %0, %1, %2;", -8, 40, 0);
    U32("shr.u32 %0, %1, %2;", -8, 32, 0);
    U32("not.b32 %0, %1;", 1, 0, 0);
    U32("cnot.b32 %0, %1;", 0, 0, 0);
    U32("popc.b32 %0, %1;", 11, 0, 0);
    U32("clz.b32 %0, %1;", 11, 0, 0);
    U32("brev.b32 %0, %1;", 11, 0, 0);
    U32("bfind.s32 %0, %1;", -12, 0, 0);
    U32("bfind.u32 %0, %1;", 0, 0, 0);
    U32("bfind.shiftamt.u32 %0, %1;", 11, 0, 0);
    U32("bfe.u32 %0, %1, %2, %3;", 0x12345678, 8, 8);
    U32("bfe.u32 %0, %1, %2, %3;", 0xffffffff, 32, 8);
    U32("bfe.s32 %0, %1, %2, %3;", 0x80, 4, 4);
    U32("bfe.s32 %0, %1, %2, %3;", 0x80000000, 28, 8);
    U32("bfe.s32 %0, %1, %2, %3;", -1, 4, 0);
    U32("bfi.b32 %0, %1, %2, %3, 8;", 0xffab, 0x12345678, 16);
    U32("bfi.b32 %0, %1, %2, %3, 8;", 0xffffffff, 7, 32);
    U32("szext.clamp.s32 %0, %1, %2;", 13, 4, 0);
    U32("szext.wrap.u32 %0, %1, %2;", 13, 34, 0);
    U32("bmsk.clamp.b32 %0, %1, %2;", 4, 3, 0);
    U32("shf.l.wrap.b32 %0, %1, %2, %3;", 0x12345678, 0xabcdef, 36);
    U32("shf.r.wrap.b32 %0, %1, %2, %3;", 0x12345678, 0xabcdef, 4);
    U32("shf.r.clamp.b32 %0, %1, %2, %3;", 1, 2, 40);
    U32("shf.l.clamp.b32 %0, %1, %2, %3;", 1, 2, 32);
    U32("lop3.b32 %0, %1, %2, %3, 0xca;", 0xf0, 0xcc, 0xaa);
    U32("lop3.b32 %0, %1, %2, %3, (0xf0 & ~0xcc) ^ 0xaa;", 0xf0, 0xcc, 0xaa);
    U32("prmt.b32 %0, %1, %2, %3;", 0x44332211, 0x88776655, 0xf073);
    U32("prmt.b32.f4e %0, %1, %2, %3;", 0x44332211, 0x88776655, 1);
    U32("prmt.b32.b4e %0, %1, %2, %3;", 0x44332211, 0x88776655, 1);
}
