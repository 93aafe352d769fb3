// Checks switches with fall-through, ranges and labels inside loops, and jumps out of expressions.
/*!
[config]
name: jumps

[test]
name: no check fails
kernel_name: k
global_size: 1 0 0
arg_out: 0 buffer int[1] 0
arg_in: 1 int 1
!*/

// The result is the line of a check that failed.
#define CHECK(holds) if (!(holds)) *failed = __LINE__

int classify(long n)
{
    int trail = 0;
    switch (n) {
        int skipped;
    case -1: trail += 1;
    default: trail += 10;
    case 2 ... 4: trail += 100; break;
    case 1l << 40: skipped = 7; return skipped;
    }
    return trail;
}

int interleaved(int count)
{
    int steps = 0, rounds = (count + 2) / 3;
    switch (count % 3) {
    case 0: do { steps++;
    case 2:      steps++;
    case 1:      steps++; } while (--rounds);
    }
    return steps;
}

kernel void k(global int *failed, int one)
{
    *failed = 0;
    CHECK(classify(-one) == 111 && classify(one) == 110 && classify(3 * one) == 100);
    CHECK(classify((long)one << 40) == 7 && interleaved(7 * one) == 7 && interleaved(6 * one) == 6);

    int total = 0;
    for (int i = 0; ; i++) {
        switch ((uchar)(i * one)) { case 1: continue; case 256: total = -99; case 2: break; }
        total += ({ if (i == 3) continue; if (i == 5) break; i; });
    }
    CHECK(total == 6);

    goto inside;
    while (total < 20) {
        total *= 2;
    inside:
        total += one;
    }
    CHECK(total == 31);
    do { if (one) continue; total = 0; } while (0);
    CHECK(total == 31);
}
