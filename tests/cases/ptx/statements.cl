// Operands, predicates, carry chains and memory accesses of `asm` statements.
/*!
[config]
name: statements

[test]
name: operands
kernel_name: operands
arg_out: 0 buffer int[7] 8 13 4 9 3 15 3
arg_in: 1 buffer int[4] 3 5 12 18

[test]
name: carry chains
kernel_name: carry_chains
arg_out: 0 buffer uint[14] 0 0 1 0xffffffff 0xffffffff 0xffffffff 0 0 1 1 0xffffffff 0 1 7
arg_in: 1 buffer uint[2] 0xffffffff 1

[test]
name: memory
kernel_name: memory
global_size: 2 0 0
local_size: 2 0 0
arg_out: 0 buffer int[10] 5 18 -1 1 12 3 0 0 0x40400000 2
arg_in: 1 buffer int[5] 3 5 12 18 255
!*/

static inline void raise_priority(void) { __asm("s_setprio 3"); }

int add_if_negative(int a, const int b) {
    asm("{ .reg .pred %%p; setp.lt.s32 %%p, %0, 0; @%%p add.s32 %0, %0, %1; }" : "+r"(a) : "n"(b));
    return a;
}

kernel void operands(global int *out, global int *in) {
    asm volatile("" ::: "memory");
    asm("add.s32 %[sum], %[left], %2;" : [sum] "=r"(out[0]) : [left] "r"(in[0]), "r"(in[1]));
    asm("add.s32 %0, %1, 1;" : "=r"(out[1]) : "0"(in[2]));
    int2 pair = in[0];
    int index = 0;
    asm("add.s32 %0, %0, 1;" : "+r"(pair[index++]));
    out[2] = pair.x * index;
    out[3] = add_if_negative(-in[0], 12);
    out[4] = add_if_negative(in[0], 12);
    asm("{ .reg .pred more; mov.s32 %0, 0;\n"
        "again%=: add.s32 %0, %0, %1; sub.s32 %1, %1, 1; // counts down\n"
        "setp.gt.s32 more, %1, 0; @more bra again%=; }" : "=&r"(out[5]), "+r"(in[1]));
    asm(".reg .b32 saved; mov.b32 saved, %0;" :: "r"(in[0]));
    asm("mov.b32 %0, saved;" : "=r"(out[6]));
}

uint add_first(uint a, uint b) {
    asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}

uint add_next(uint a, uint b) {
    asm volatile("addc.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}

kernel void carry_chains(global uint *out, global uint *in) {
    uint ones = in[0], one = in[1];
    asm("add.cc.u32 %0, %3, %4; addc.cc.u32 %1, %3, 0; addc.u32 %2, 0, 0;"
        : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]) : "r"(ones), "r"(one));
    asm volatile("sub.cc.u32 %0, 0, %1;" : "=r"(out[3]) : "r"(one));
    asm volatile("subc.cc.u32 %0, %1, %1;" : "=r"(out[4]) : "r"(one));
    asm volatile("subc.u32 %0, 0, 0;" : "=r"(out[5]));
    out[6] = add_first(ones, one);
    out[7] = add_next(ones, 0);
    out[8] = add_next(0, 0);
    asm("mad.lo.cc.u32 %0, %3, %3, 0; madc.hi.cc.u32 %1, %3, %3, 1; addc.u32 %2, 0, 0;"
        : "=r"(out[9]), "=r"(out[10]), "=r"(out[11]) : "r"(ones));
    // `addc` without `.cc` leaves the flag as it is.
    asm("add.cc.u32 _, %2, 1; addc.u32 %0, 0, 0; addc.u32 %1, 6, 0;"
        : "=r"(out[12]), "=r"(out[13]) : "r"(ones));
}

kernel void memory(global int *out, global int *in) {
    local int shared[2];
    uint id, other;
    asm("mov.u32 %0, %%tid.x;" : "=r"(id));
    if (id == 0) vstore4((int4)0, 0, out + 6);
    asm volatile("st.shared.u32 [%0], %1; bar.sync 0;" :: "l"(shared + id), "r"(id) : "memory");
    asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(other) : "r"((uint)(size_t)(shared + (id ^ 1))));
    asm volatile("red.global.add.f32 [%0+32], 1.5; membar.gl;" :: "l"(out) : "memory");
    asm volatile("atom.global.inc.u32 _, [%0], 1;" :: "l"(out + 7) : "memory");
    asm volatile("red.relaxed.gpu.global.add.s32 [%0], 1;" :: "l"(out + 9) : "memory");
    if (id != 0) return;
    asm("prefetch.global.L2 [%0];" :: "l"(in));
    int x, z;
    asm("ld.global.nc.v4.s32 {%0, %1, %2, %3}, [%4];"
        : "=r"(x), "=r"(out[0]), "=r"(z), "=r"(out[1]) : "l"(in));
    asm("ld.global.cg.s8 %0, [%1+16];" : "=r"(out[2]) : "l"((ulong)in));
    out[3] = other;
    asm volatile("st.global.cs.v2.s32 [%0+-8], {%1, %2};" :: "l"(out + 6), "r"(z), "r"(x) : "memory");
}
