// Checks that structs are copied when passed, returned, chosen and assigned, packed ones too.
/*!
[config]
name: structs-by-value

[test]
name: no check fails
kernel_name: k
global_size: 1 0 0
arg_out: 0 buffer int[1] 0
arg_in: 1 int 1
!*/

// The result is the line of a check that failed.
#define CHECK(holds) if (!(holds)) *failed = __LINE__

typedef struct { int a, b; int *link; } Pair;
typedef struct { long cells[70]; } Large;
typedef struct __attribute__((packed)) { char pad; int2 lanes; short list[3]; } Tight;

Pair swapped(Pair p) { int a = p.a; p.a = p.b; p.b = a; return p; }
int after_change(Pair p, Pair *original) { original->a = 99; return p.a; }
Large filled(int start) { Large l; for (int i = 0; i < 70; i++) l.cells[i] = start + i; return l; }

kernel void k(global int *failed, int one)
{
    *failed = 0;
    int target = 5;
    Pair p = { one, 2, &target }, q, r;
    q = r = swapped(p);
    CHECK(p.a == 1 && q.a == 2 && r.b == 1 && *q.link == 5);
    p = (Pair){ p.b, p.a };
    CHECK(p.a == 2 && p.b == 1 && !p.link && after_change(p, &p) == 2 && p.a == 99);
    CHECK((one ? swapped(q) : p).a == 1 && (r = p, r).a == 99 && ({ r.b = 7; r; }).b == 7);

    Large large = filled(one), copy = large;
    large.cells[69] = 0;
    CHECK(copy.cells[68 + one] == 70 && filled(10).cells[one] == 11);

    local Tight tight[2];
    tight[one] = (Tight){ 1, (int2)(0x01020304, -one), { 4, 5, 6 } };
    tight[one - 1] = tight[one];
    tight[0].list[one] += tight[one].lanes[one];
    CHECK(sizeof tight == 30 && tight[0].list[1] == 4 && ((local char *)tight)[15 + one] == 4);
}
