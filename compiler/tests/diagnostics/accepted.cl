// Programs that build without a message. Static assertions check their types and constants.

// ==
#define TYPE(e, T) _Static_assert(__builtin_types_compatible_p(typeof(e), T), #e)
kernel void types(char c, uint u, long l, float f, uchar4 b, float3 v, global int *p)
{
    TYPE(2147483647, int); TYPE(2147483648, long); TYPE(0x80000000, uint); TYPE(1lu, ulong);
    TYPE(0xffffffffffffffff, ulong); TYPE(1.f, float); TYPE(0x1p-3, double); TYPE(1.5h, half);
    TYPE('a', int); TYPE(c + c, int); TYPE(-c, int); TYPE(u + l, long); TYPE(l + f, float);
    TYPE(c << l, int); TYPE(b << 1, uchar4); TYPE(b + 1, uchar4); TYPE(~b, uchar4); TYPE(!b, char4);
    TYPE(v < 1, int3); TYPE(v && v, int3); TYPE(v.hi, float2); TYPE(v[u], float); TYPE(v * 2.0, float3);
    TYPE(p - p, long); TYPE(u ? p : 0, global int *); TYPE(b ? c : c, char4); TYPE(sizeof c, ulong);
    TYPE(max(u, 0), uint); TYPE(max(c, c), char); TYPE(sqrt(2), float); TYPE(clamp(f, 0, 1), float);
    TYPE(mad24(1, l, l), int); TYPE(isnan(v), int3); TYPE(isnan(1.0), int); TYPE(abs(b), uchar4);
    TYPE(convert_long3_sat_rte(v), long3); TYPE(as_uint(b), uint); TYPE(as_int4(v), int4);
    TYPE(fmax(v, 0), float3); TYPE(vload8(0, p), int8); TYPE(_Generic(c, char: f, default: l), float);
}

// ==
struct plain { char c; float3 v; short s; };
struct __attribute__((packed)) tight { char c; long l; struct { short a, b; }; };
typedef struct { char c; int i __attribute__((packed)); char d __attribute__((aligned(8))); } mixed;
#pragma pack(push, 2)
struct paired { char c; long l; };
#pragma pack(pop)
union either { char bytes[9]; int i; };
struct open { int count; long items[]; };
enum wide { SMALL = 1, LARGE = 0x100000000 };
enum __attribute__((packed)) narrow { LOW = -1, HIGH };
typedef float quad4 __attribute__((ext_vector_type(4)));
_Static_assert(sizeof(struct plain) == 48 && _Alignof(struct plain) == 16, "");
_Static_assert(sizeof(struct tight) == 13 && __builtin_offsetof(struct tight, b) == 11, "");
_Static_assert(sizeof(mixed) == 16 && (size_t)&((mixed *)0)->i == 1, "");
_Static_assert(sizeof(struct paired) == 10 && sizeof(union either) == 12, "");
_Static_assert(sizeof(struct open) == 8 && __builtin_offsetof(struct open, items[2]) == 24, "");
_Static_assert(sizeof(SMALL) == 4 && sizeof(LARGE) == 8 && sizeof(enum narrow) == 1, "");
_Static_assert(vec_step(char3) == 4 && sizeof(quad4) == 16 && sizeof(int (*)[3]) == 8, "");
_Static_assert(-7 / 2 == -3 && -7 % 2 == -1 && 1 << 33 == 2 && -1 > 0u && '\377' == -1, "");
_Static_assert(010 + 0x10 + 0b10 == 26 && sizeof("a\0b" "\x41\u00e9") == 7 && (0 ?: 3) == 3, "");
_Static_assert(as_uint(0x1.fffffep127f) == 0x7f7fffff && as_ushort(0.1h) == 0x2e66, "");
_Static_assert(((int4)(1, 2, 3, 4) * 2).wzyx.y == 6 && ((int2)true).x == -1, "");
_Static_assert(as_uchar4(0x04030201).z == 3 && (int)2.9f == 2 && (1 || 1 / 0), "");

// ==
constant int count = 3, sparse[] = { [5] = 1, 2, [0 ... 2] = 7 }, rows[][2] = { 1, 2, 3 };
constant char text[] = { "abc" }, exact[3] = "abc", *constant names[] = { "x", text + 1 };
constant struct pair { int a[2]; union { float f; int i; }; } pairs[] = { 1, 2, 3, { .i = 4 } };
constant struct pair copy = (struct pair){ .a[1] = count };
constant int *constant inside = &pairs[1].a[count - 2];
const sampler_t nearest = CLK_FILTER_NEAREST | CLK_ADDRESS_NONE;
_Static_assert(sizeof sparse == 28 && sizeof rows == 16 && sizeof text == 4 && sizeof pairs == 24, "");
_Static_assert(sparse[1] == 7 && sparse[6] == 2 && pairs[1].i == 4 && copy.a[1] == 3, "");
typedef unsigned int uint;
extern constant int elsewhere[];;
inline struct pair swapped(struct pair p) { return (struct pair){ { p.a[1], p.a[0] } }; }
float __attribute__((overloadable)) twice(float x) { return 2 * x; }
int2 __attribute__((overloadable)) twice(int2 x) { return x << 1; }
float4 __attribute__((overloadable)) convert_float4(struct pair p) { return convert_float4((int4)p.i); }
int step(int x) { return x + 1; }
int printf(constant char *format, ...);
kernel void inner(global int *out) { *out = twice((int2)(1)).y + twice(1.f) + step(1) + step(0.f, 1.f); }
kernel void outer(global int out[restrict static 2], int n)
{
    const int length = count + 1;
    static const int table[length] = { 1, 2 };
    local volatile uint shared[length];
    struct pair p = n ? pairs[n] : swapped(copy), *q = &p;
    float4 v = { 1, (float2)(2), 4 }, w = (float4)(q)->f;
    __auto_type half4 = ({ int t = swapped(p).a[n]; if (t) goto done; t; });
    v.hi.x += (v.xy++)[n] + (min)(1, 2) + n[table] + atomic_inc(shared);
    __builtin_memcpy(out, &w, sizeof(int));
    #pragma unroll length / 2
    for (int i = 0, j = 1; i < n; i++, j--) switch (i) case 1 ... 3: continue;
    __attribute__((opencl_unroll_hint(2))) do inner(out); while (n--);
    printf("%s %v4hlf %d", __func__, v, (char)half4);
done:
}

// == -cl-std=CL3.0
int counter, *global cursor = &counter, pool[4];
global atomic_uint flag = ATOMIC_VAR_INIT(1);
int *pick(int *a, global int *b) { static int calls; return calls++ && a != b ? a : b; }
kernel void spaces(global int *global *out, local int *scratch)
{
    int own = atomic_load_explicit(&flag, memory_order_relaxed, memory_scope_device);
    *out = to_global(pick(&own, pool));
    *(local int *)pick(scratch, NULL) = cursor - pool;
}

// == only-float
kernel void stores_halves(global half *h, global float *f) { *f = vload_half(1, h + 1) * sizeof *h; }
