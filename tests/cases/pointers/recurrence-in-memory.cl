// Checks loops that read what an earlier iteration stored, and similar ones where another store intervenes.
/*!
[config]
name: recurrence-in-memory
global_size: 2 0 0
local_size: 2 0 0

[test]
name: columns with a pitch that is an argument
kernel_name: scan_columns
arg_in: 0 buffer int[6] 1 10 2 20 3 30
arg_out: 0 buffer int[6] 1 10 3 30 6 60
arg_in: 1 int 3
arg_in: 2 int 2

[test]
name: a loop without iterations makes no access
kernel_name: scan_columns
arg_in: 0 buffer int[6] NULL
arg_in: 1 int 1
arg_in: 2 int 2

[test]
name: two earlier elements, downward
kernel_name: fibonacci
arg_in: 0 buffer int[12] 0 0 0 0 1 1 0 0 0 0 1 2
arg_out: 0 buffer int[12] 8 5 3 2 1 1 11 7 4 3 1 2
arg_in: 1 int 6

[test]
name: the second store goes to another buffer
kernel_name: scan_and_mark
arg_in: 0 buffer int[8] 1 2 3 4 5 6 7 8
arg_out: 0 buffer int[8] 1 3 6 10 5 11 18 26
arg_out: 1 buffer int[8] 0 -3 -6 -10 0 -11 -18 -26
arg_in: 1 buffer int[8] 0 0 0 0 0 0 0 0
arg_in: 2 int 4

[test]
name: the second store overwrites the first
kernel_name: scan_and_mark
arg_in: 0 buffer int[8] 1 2 3 4 5 6 7 8
arg_out: 0 buffer int[8] 1 -3 0 -4 5 -11 4 -12
arg_in: 1 alias 0
arg_in: 2 int 4

[test]
name: the exit test reads the element
kernel_name: double_to_limit
arg_in: 0 buffer int[8] 3 0 0 0 50 0 0 0
arg_out: 0 buffer int[8] 3 6 12 0 50 0 0 0
arg_in: 1 int 10
!*/

kernel void scan_columns(global int *a, int height, int pitch) {
    int x = get_global_id(0);
    for (int y = 1; y < height; y++) a[y * pitch + x] += a[(y - 1) * pitch + x];
}

kernel void fibonacci(global int *a, int n) {
    a += get_global_id(0) * n;
    for (int i = n - 3; i >= 0; i--) a[i] = a[i + 1] + a[i + 2];
}

kernel void scan_and_mark(global int *a, global int *marks, int n) {
    int start = get_global_id(0) * n;
    for (int i = start + 1; i < start + n; i++) {
        int sum = a[i] += a[i - 1];
        marks[i] = -sum;
    }
}

kernel void double_to_limit(global int *a, int limit) {
    for (global int *p = a + get_global_id(0) * 4; *p < limit; p++) p[1] = 2 * *p;
}
