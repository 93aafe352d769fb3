// Checks vector literals, swizzles as lvalues, comparisons, selection and reinterpretation.
/*!
[config]
name: vector-operators

[test]
name: no check fails
kernel_name: k
global_size: 1 0 0
arg_out: 0 buffer int[1] 0
arg_in: 1 int 1
!*/

// The result is the line of a check that failed.
#define CHECK(holds) if (!(holds)) *failed = __LINE__

int4 counted(int *calls) { return (int4)(1, 2, 3, 4) * ++*calls; }

kernel void k(global int *failed, int one)
{
    *failed = 0;
    int4 v = (int4)((int2)(one, 2), 3, 4);
    v.xy = v.yx;
    v.hi.y += 10;
    v.even++;
    CHECK(all(v == (int4)(3, 1, 4, 14)));
    v.wzyx = v;
    v[one + 1] = -v[one];
    CHECK(all(v == (int4)(14, 4, -4, 3)) && v.s3210[one] == -4);

    int3 rows[2] = { (int3)(one), 2 * one };
    rows[0].hi = (int2)(7, 8);
    rows[0].odd.x = 9;
    CHECK(all(rows[0] == (int3)(1, 9, 7)) && all(rows[1] == 2));

    uchar4 bytes = (uchar4)(200 * one, 1, 2, 3);
    CHECK(all(bytes + bytes == (uchar4)(144, 2, 4, 6)) && (bytes << (uchar4)(9)).y == 2);
    CHECK(all((bytes > (uchar4)(1)) == (char4)(-1, 0, -1, -1)) && (-bytes).y == 255);
    CHECK(as_uint(bytes) == 0x030201c8 && as_short2(bytes).y == 0x0302);
    CHECK(as_long(v.lo) == 0x40000000el && as_int4((long2)(-one, 5)).z == 5);

    float4 chosen = (int4)(-one, 1, 0, INT_MIN) ? (float4)(1, 2, 3, 4) : 0.5f;
    CHECK(all(chosen == (float4)(1, 0.5f, 0.5f, 4)) && all(!(chosen - 0.5f) == (int4)(0, -1, -1, 0)));
    CHECK(all((long2)(bool)one == -1) && all((long2)((bool)one) == 1));

    int calls = 0;
    CHECK(counted(&calls).w == 4 && counted(&calls)[one] == 4 && calls == 2);
    float4 whole, part = fract(chosen + 0.25f, &whole);
    CHECK(all(whole == (float4)(1, 0, 0, 4)) && part.y == 0.75f && isless(part, whole).w == -1);
}
