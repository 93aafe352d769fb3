// Checks global and static variables, with addresses in their initializers, through generic pointers.
/*!
[config]
name: program-scope-variables
clc_version_min: 20

[test]
name: no check fails
kernel_name: k
global_size: 1 0 0
arg_out: 0 buffer int[1] 0
arg_in: 1 int 1
!*/

// The result is the line of a check that failed.
#define CHECK(holds) if (!(holds)) *failed = __LINE__

int counter = 5, zeros[3];
struct link { int value; struct link *next; };
extern struct link second;
struct link first = { 1, &second }, second = { 2, &first };
global int *global last = zeros + 2;
int *literal = (int[]){ 7, 8 };

extern int later[];
int last_of_later(void) { return later[2]; }
int later[] = { 4, 5, 6 };

int next(void) { static int calls = 10; return calls++; }
int space(int *p) { return !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p); }

kernel void k(global int *failed, int one)
{
    *failed = 0;
    local int scratch;
    int own, *places[] = { &counter, &scratch, &own };
    for (int i = 0; i <= one + 1; i++) {
        *places[i] = i + 20;
        CHECK(space(places[i]) == 1 << i);
    }
    CHECK(counter == 20 && scratch == 21 && own == 22 && places[one] != places[0]);
    *last = next() + next();
    CHECK(zeros[one + 1] == 21 && zeros[one] == 0 && last - zeros == 2 && literal[one] == 8);
    CHECK(first.next->value == 2 && first.next->next == &first && last_of_later() == 6);
}
