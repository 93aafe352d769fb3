// Declarations that are rejected, or warned of.

// ==
kernel void main() {} // error: a kernel cannot be called 'main'
kernel int valued() { return 1; } // error: must return void
static kernel void hidden() {} // error: cannot be static
typedef size_t length;
struct flags { struct { bool on[2]; } inner; };
kernel void a(length n) {} // error: size_t
kernel void b(event_t e) {} // error: event_t
kernel void c(struct flags f) {} // error: hold a member of type bool
kernel void d(int *p) {} // error: must point to the global, constant or local
kernel void e(global int *global *p) {} // error: pointer to a pointer
kernel void f(global int n) {} // error: parameter cannot have an address space
kernel void g(read_write image2d_t i) {} // error: -cl-std=CL2.0
kernel void h(read_only write_only image2d_t i) {} // error: multiple access qualifiers
kernel void i(read_only int n) {} // error: only valid on an image
kernel void j(read_only pipe int p) {} // error: pipes are not supported
kernel void k(queue_t q) {} // error: device-side enqueue is not supported
kernel __attribute__((reqd_work_group_size(0, 1, 1))) void l() {} // error: positive
kernel __attribute__((made_up(1, (2)))) void m(global size_t *fine) {} // warning: unknown attribute

// ==
int anywhere; // error: must be in the constant address space
constant int unset; // error: must be initialized
constant int varying = get_work_dim(); // error: not a compile-time constant
int (*callback)(int); // error: function pointers
void many(int n, ...); // error: variadic
struct bits { int low : 3; }; // error: bit-fields
struct twice { int a; struct { int a; }; }; // error: duplicate member 'a'
struct self { struct self inner; }; // error: incomplete type
struct picture { image2d_t image; }; // error: nor be an element or a member
union twice; // error: different kind of tag
int once(void) { return 1; }
int once(void) { return 2; } // error: redefinition of 'once'
float once(void); // error: conflicting types
constant short long mixed = 1; // error: invalid combination
constant untyped = 1; // warning: defaults to
constant int few[1] = { 1, 2 }; // warning: excess element
constant int far[2] = { [2] = 1 }; // error: outside the array
void helper(void) { local int shared; } // error: only be declared in a kernel
void (^block)(void); // error: blocks are not supported

// ==
kernel void k(int n)
{
    int sized[n]; // error: variable length arrays
    int negative[-1]; // error: negative
    local int set = 1; // error: cannot have an initializer
    { local int inner; } // error: outermost block
    global int misplaced; // error: global address space
    static int kept; // error: constant address space
    generic int *p; // error: -cl-std=CL2.0
    local global int *q; // error: two address spaces
    int n; // error: redefinition of 'n'
    register int r; // warning: ignored
    int odd __attribute__((aligned(3))); // error: power of two
    _Static_assert(sizeof(long) == 4, "narrow"); // error: static assertion failed: narrow
    char huge[1L << 30]; // error: a private object may have at most
    char huge_and_set[1L << 32] = { 1 }; // error: a private object may have at most
    typedef char vast[1L << 30][1L << 40]; // error: a type may have at most
    constant char filled[] = { [1L << 32] = 1 }; // error: initializers may fill at most
    constant char ranged[] = { [0 ... 1L << 32] = 1 }; // error: ranges may span at most
}

// == -cl-std=CL2.0
local int shared; // error: global or constant address space
event_t event; // error: image or event
global int x = 1;
global int x = 2; // error: redefinition of 'x'
int read(atomic_int *a) { return *a; } // error: through atomic functions

// == only-float
double wide(void); // error: cl_khr_fp64
half narrow(void); // error: cl_khr_fp16
float loaded(global half *h) { return *h; } // error: cl_khr_fp16
float literal(void) { return 0.5; } // warning: converted to float

// == -cl-std=CL1.1
_Static_assert(sizeof(1.0) == 4, ""); // warning: converted to float
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
_Static_assert(sizeof(1.0) == 8, "");
#pragma OPENCL EXTENSION made_up : enable // warning: no extension 'made_up'

// == -cl-single-precision-constant -Werror
_Static_assert(sizeof(1.0) == 4, "");
constant char cut[1] = "abc"; // error: longer than its array
