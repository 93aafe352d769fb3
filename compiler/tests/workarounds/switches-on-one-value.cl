// A shader with real calls has no switch.
// workaround: MISCOMPILES_SWITCHES_ON_ONE_VALUE
// driver: Nvidia
// real calls
// 0 × OpSwitch
#define TWICE(outer, inner) __attribute__((noinline)) uint outer(uint x) { return inner(inner(x)); }
#define FOUR(outer, inner) TWICE(outer##a, inner) TWICE(outer##b, outer##a) TWICE(outer##c, outer##b) TWICE(outer, outer##c)
uint f0(uint x) { return x * x + 1; }
FOUR(f1, f0) FOUR(f2, f1) FOUR(f3, f2) FOUR(f4, f3) FOUR(f5, f4)
kernel void k(global uint *io) {
    switch (io[0]) {
    case 1: io[1] = f5(io[1]); break;
    case 5: io[2] = f4(io[2]); break;
    case 8: io[3] = 7; break;
    }
}
