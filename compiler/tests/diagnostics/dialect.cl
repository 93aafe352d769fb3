// Overloads, attributes, pragmas and warning options.
// ==
void overloads(global float *f, global long *l, global uint *u, global ushort *h) {
    atomic_add(f, 1); // error: no matching function
    atomic_cmpxchg(f, 0u, 1u); // error: no matching function
    vstore4((int4)0, 0, l); // error: no matching function
    vload_half(0, f); // error: no matching function
    vstore4((int4)0, 0, u); // warning: -Wpointer-sign
    vload_half(0, h); // warning: -Wincompatible-pointer-types
}
void plain(global int *p);
void __attribute__((overloadable)) either(global int *p);
void __attribute__((overloadable)) either(global float *p);
void calls(global long *l, global uint *u) {
    plain(l); // warning: incompatible pointer types
    either(u); // error: no matching function
}
// ==
void release(int *p);
void attributes(void) {
    int a __attribute__((cleanup(release))); // error: 'cleanup' is not supported
    int __attribute__((address_space(1))) *b; // error: 'address_space' is not supported
    int c __attribute__((mode(TI))); // error: mode 'TI' is not supported
    float d __attribute__((mode(QI))); // error: of the mode's kind
    int e __attribute__((vector_size(9))); // error: 2, 3, 4, 8 or 16
    int f __attribute__((invented)); // warning: -Wunknown-attributes
}
enum __attribute__((aligned(16))) wide { WIDE }; // error: not supported on an enum
// ==
#pragma OPENCL SELECT_ROUNDING_MODE rte
#pragma OPENCL SELECT_ROUNDING_MODE rtz // error: is not supported
#pragma STDC FENV_ROUND FE_UPWARD // error: is not supported
#pragma options align=packed // error: is not supported
#pragma GCC error "stop" // error: stop
// ==
#pragma clang fp eval_method(double) // error: is not supported
#pragma pack(push, outer, 0x2)
#pragma pack(push, 1)
#pragma pack(pop, outer)
#pragma pack(pop) // warning: no matching 'push'
_Static_assert(sizeof(struct { char c; int i; }) == 8, "");
// == -Werror -Wno-pointer-sign -Wno-error=multichar -Wno-macro-redefined
#define A 1
#define A 2
void take(global uint *p);
void options(global int *i, global float *f) {
    take(i);
    int pair = 'ab'; // warning: -Wmultichar
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wincompatible-pointer-types"
    take(f);
#pragma GCC diagnostic warning "-Wpointer-sign"
    take(i); // warning: -Wpointer-sign
#pragma clang diagnostic pop
    take(f); // error: -Wincompatible-pointer-types
}
// == -Werror=int-conversion
global int *make(long address) { return address; } // error: -Wint-conversion
// == -Werror
#include <stdint.h>
#include <stddef.h>
#include <stdbool.h>
#include <stdalign.h>
#include <limits.h>
#include <float.h>
#include <iso646.h>
typedef struct { int8_t a; uint_fast64_t b; } pair;
_Static_assert(offsetof(pair, b) == 8 and alignof(pair) == 8 and UINT64_C(1) << 40, "");
_Static_assert(sizeof(__UINT16_TYPE__) == 2 && (__SIZE_TYPE__)-1 == __SIZE_MAX__, "");
_Static_assert(__INT64_MAX__ == LLONG_MAX && __UINT8_MAX__ == 255 && __INT_WIDTH__ == 32, "");
_Static_assert(__builtin_clz(4) == 29 && __builtin_ctzl(1ul << 40) == 40 && __builtin_ffs(0) == 0, "");
_Static_assert(__builtin_bswap32(0x01020304) == 0x04030201 && __builtin_abs(-3) - 4 < 0, "");
_Static_assert(__builtin_rotateleft8(0x81, 1) == 3 && __builtin_clrsb(-1) == 31, "");
_Static_assert(__builtin_fabsf(-2) == 2 && __builtin_isnan(NAN) && __builtin_fmax(1.0, 2.0) == 2, "");
