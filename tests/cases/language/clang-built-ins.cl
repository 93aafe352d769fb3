// Checks the functions that programs take from clang.
/*!
[config]
name: clang-built-ins

[test]
name: no check fails
kernel_name: k
global_size: 1 0 0
arg_out: 0 buffer int[1] 0
arg_in: 1 int 1
!*/

// The result is the line of a check that failed.
#define CHECK(holds) if (!(holds)) *failed = __LINE__

constant float source = 2.0f;

kernel void k(global int *failed, int one)
{
    __builtin_memset(failed, 0, sizeof *failed);
    CHECK(__has_builtin(__builtin_clzll) && !__has_builtin(__builtin_made_up));
    CHECK(__builtin_clz(one) == 31 && __builtin_clzl(one) == 63 && __builtin_ctz(8 * one) == 3);
    CHECK(__builtin_popcountll(-one) == 64 && __builtin_ffs(one - 1) == 0 && __builtin_parity(7 * one));
    CHECK(__builtin_bswap32(0x01020304 * one) == 0x04030201 && __builtin_bswap64(one) == 1ul << 56);
    CHECK(__builtin_rotateright8(one, 9) == 0x80 && __builtin_bitreverse16(one) == 0x8000);
    CHECK(__builtin_expect(one, 0) == 1 && !__builtin_constant_p(one) && __builtin_constant_p(source));
    CHECK(__builtin_fabsf(-one) == 1 && __builtin_ldexpf(3, one) == 6 && __builtin_inff() > one);

    uint bits;
    __builtin_memcpy(&bits, &source, 4 * one);
    int3 mixed = __builtin_shufflevector((int2)(one, 2), (int2)(3, 4), 3, 0, 2);
    CHECK(bits == 0x40000000 && all(__builtin_convertvector(mixed, float3) == (float3)(4, 1, 3)));

    char text[] = "abcdef";
    __builtin_memmove(text + one, text, 4);
    CHECK(text[0] == 'a' && text[1] == 'a' && text[2] == 'b' && text[4] == 'd' && text[5] == 'f');
    CHECK(__builtin_memmove(text, text + 2 * one, 4 * one) == text);
    CHECK(text[0] == 'b' && text[1] == 'c' && text[3] == 'f' && text[4] == 'd');
}
