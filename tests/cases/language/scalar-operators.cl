// Checks promotions, conversions, shifts and the order of effects on values known only at run time.
/*!
[config]
name: scalar-operators

[test]
name: no check fails
kernel_name: k
global_size: 1 0 0
arg_out: 0 buffer int[1] 0
arg_in: 1 int 1
!*/

// The result is the line of a check that failed.
#define CHECK(holds) if (!(holds)) *failed = __LINE__

int logged(int *log, int digit) { *log = *log * 10 + digit; return digit; }

kernel void k(global int *failed, int one)
{
    *failed = 0;
    uchar byte = 254 + one;
    char small = -one;
    CHECK(byte + one == 256 && (uchar)(byte + one) == 0 && ~byte == -256 && small == -1);
    CHECK(small > 0u && (ulong)small == ~0ul && (long)(uint)small == 0xffffffffl);
    CHECK(one << 33 == 2 && (long)one << 65 == 2 && byte << 8 == 0xff00 && -8 * one >> 34 == -2);
    CHECK(-7 * one / 2 == -3 && -7 * one % 2 == -1 && 7 * one % -2 == 1 && -one / 2u == 0x7fffffff);
    CHECK((int)(-2.9f * one) == -2 && (float)(uint)small == 0x1p32f && (bool)(0.25f * one));

    byte += 2 * one;
    small *= 1.5f * one;
    CHECK(byte == 1 && small == -1);
    byte >>= 8 * one;
    small /= 2u * one;
    CHECK(byte == 0 && small == -1);
    bool flag = 256 * one;
    flag++;
    CHECK(flag == 1 && flag + flag == 2 && -flag == -1);

    float nan = NAN * one;
    CHECK(nan != nan && !(nan >= nan) && !(nan < 1) && nan && !(-0.0f * one));

    int log = 0, cells[3] = { 0 }, at = 0;
    logged(&log, one) && logged(&log, 0) && logged(&log, 9) || logged(&log, 2) || logged(&log, 9);
    one ? logged(&log, 3) : logged(&log, 9);
    CHECK((logged(&log, 4) ?: 9) == 4 && sizeof logged(&log, 9) == 4 && log == 10234);
    cells[at++] += 5;
    cells[at++]--;
    CHECK(at == 2 && cells[0] == 5 && cells[1] == -1 && (at = 7, at + 1) == 8);
}
