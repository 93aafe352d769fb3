// Checks omitted braces, designators, strings and implicit zeros, in private and constant memory.
/*!
[config]
name: initializers

[test]
name: no check fails
kernel_name: k
global_size: 1 0 0
arg_out: 0 buffer int[1] 0
arg_in: 1 int 1
!*/

// The result is the line of a check that failed.
#define CHECK(holds) if (!(holds)) *failed = __LINE__

typedef struct { char tag; int pair[2]; union { uint bits; float real; }; } Item;

#define ITEMS(x) { x, 2, 3, 4, { .real = 1.0f, .tag = 5 }, [3].pair[1] = 6, 7, [0].pair = { 8 } }
constant Item shared[] = ITEMS(1);
constant char words[][4] = { "ab", { "cdef" }, { 'g' } };
constant char *constant tails[] = { words[1] + 2, &"xyz"[1], 0 };
constant short ranges[2][4] = { [0 ... 1][1 ... 2] = 3, 4 };

#define CHECK_ITEMS(items) \
    CHECK(sizeof items == 4 * sizeof(Item) && items[one - 1].tag == 1 && items[one - 1].bits == 4); \
    CHECK(items[one - 1].pair[0] == 8 && items[one - 1].pair[1] == 0); \
    CHECK(items[one].tag == 5 && items[one].bits == 0x3f800000 && items[one].pair[one] == 0); \
    CHECK(items[one + 1].bits == 0 && items[one + 2].pair[1] == 6 && items[one + 2].bits == 7)

int sum(const int *values, int count) { return count == 3 ? values[0] + values[1] + values[2] : 0; }

kernel void k(global int *failed, int one)
{
    *failed = 0;
    Item own[] = ITEMS(one);
    CHECK_ITEMS(shared);
    CHECK_ITEMS(own);
    CHECK(words[one][3] == 'f' && words[one + 1][1] == 0 && *tails[one - 1] == 'e');
    CHECK(tails[one][1] == 'z' && !tails[one + 1]);
    CHECK(ranges[one - 1][2] == 3 && ranges[one - 1][3] == 0 && ranges[one][3] == 4);

    // The first is only read, and so need not be private. The others are written or pointed to.
    int table[40] = { 1, 2, [39] = 3 }, written[40] = { 1, 2 };
    const int passed[40] = { 1, 2, 4 };
    written[one]++;
    CHECK(table[one] == 2 && table[38 + one] == 3 && written[one] == 3 && sum(passed, 3) == 7);

    for (int round = 0; round <= one; round++) {
        char text[600] = "hi";
        int *fresh = (int[]){ round, 0, 5 };
        CHECK(text[one] == 'i' && text[500 + one] == 0 && sum(fresh, 3) == round + 5);
        text[500 + one] = fresh[1] = 9;
    }
}
