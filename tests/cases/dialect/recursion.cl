// Recursion and undefined functions that optimization removes.
/*!
[config]
name: recursion

[test]
name: bounded by constants
kernel_name: bounded_by_constants
arg_out: 0 buffer int[5] 9 16 120 24 21
arg_in: 1 buffer int[4] 3 5 12 18

[test]
name: tail calls
kernel_name: tail_calls
arg_out: 0 buffer int[6] 6 1 0 8 5 0
arg_in: 1 buffer int[4] 3 5 12 18

[test]
name: dead calls
kernel_name: dead_calls
arg_out: 0 buffer int[2] 3 5
arg_in: 1 buffer int[4] 3 5 12 18
!*/

int square_small(int x, const int bound) { return bound > 4 ? square_small(x % 7, 1) : x * x; }
int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
int power_of_two_times(int x, int n) { return n ? 2 * power_of_two_times(x, n - 1) : x; }
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

kernel void bounded_by_constants(global int *out, global int *in) {
    out[0] = square_small(in[0], 2);
    out[1] = square_small(in[3], 8);
    out[2] = factorial(5);
    out[3] = power_of_two_times(in[0], 3);
    out[4] = fibonacci(8);
}

int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }
bool is_odd(int n);
bool is_even(int n) { return n ? is_odd(n - 1) : true; }
bool is_odd(int n) { return n ? is_even(n - 1) : false; }
int2 step_pair(int2 pair, int n) { return n ? step_pair((int2)(pair.x + pair.y, pair.x), n - 1) : pair; }
void clear(global int *p, int n) {
    if (n == 0) return;
    *p = 0;
    clear(p + 1, n - 1);
}

kernel void tail_calls(global int *out, global int *in) {
    out[0] = gcd(in[2], in[3]);
    out[1] = is_even(in[2]);
    out[2] = is_even(in[1]);
    vstore2(step_pair((int2)(1, 0), in[1]), 0, out + 3);
    clear(out + 5, in[0] - 2);
}

int undefined(int);
bool has_fast_path(void) { return false; }
int select_path(int x, bool is_fast) { return is_fast ? undefined(x) : x; }
int unused(int n) { return unused(n) + undefined(n); }

kernel void dead_calls(global int *out, global int *in) {
    out[0] = has_fast_path() ? undefined(in[0]) : in[0];
    out[1] = select_path(in[1], false);
}
