// Counts the steps of the Collatz sequence from each number.
__kernel void collatz(__global uint *steps)
{
    ulong n = get_global_id(0) + 1;
    uint count = 0;
    while (n != 1) {
        if (n % 2 == 0)
            n /= 2;
        else
            n = 3 * n + 1;
        count++;
    }
    steps[get_global_id(0)] = count;
}
