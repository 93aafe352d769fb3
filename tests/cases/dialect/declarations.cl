// Machine modes, asm labels, the scopes of substatements, and universal character names.
/*!
[config]
name: declarations

[test]
name: modes
kernel_name: modes
arg_out: 0 buffer int[5] 1 44 -1 8 8
arg_in: 1 buffer int[4] 3 5 12 18

[test]
name: scopes
kernel_name: scopes
arg_out: 0 buffer int[4] 7 2 3 9
arg_in: 1 buffer int[4] 3 5 12 18
!*/

typedef unsigned byte __attribute__((mode(QI)));
typedef int __attribute__((__mode__(__HI__))) word;
int add(int a, int b) { return a + b; }
int sum(int, int) __asm__("add");

kernel void modes(global int *out, global int *in) {
    char wide __attribute__((mode(DI)));
    out[0] = sizeof(byte);
    out[1] = (byte)(in[0] * 100);
    out[2] = (word)(0xfffc + in[0]);
    out[3] = sizeof wide;
    out[4] = sum(in[0], in[1]);
}

#define PASTE(a, b) a##b

kernel void scopes(global int *out, global int *in) {
    if (sizeof(enum { A = 1 })) out[0] = sizeof(enum { A = 7 }) ? A : 0;
    if (!sizeof(enum { B = 1 })) out[1] = B;
    else if (sizeof(enum { B = 2 })) out[1] = B;
    int größe = in[0];
    out[2] = gr\u00f6\U000000dfe;
    out[3] = PASTE(gr\u00f6, ße) * 3;
}
