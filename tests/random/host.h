// Enough of OpenCL C to run a random program as C. Each work-item is a coroutine, and a barrier
// gives way to the next one.
#include <stdio.h>
#include <ucontext.h>

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
typedef uchar uchar16 __attribute__((vector_size(16)));
typedef ushort ushort8 __attribute__((vector_size(16)));
typedef uint uint4 __attribute__((vector_size(16)));
typedef ulong ulong2 __attribute__((vector_size(16)));
typedef uint4 unaligned_uint4 __attribute__((aligned(4)));

#define kernel static
#define global
#define local
#define private
#define constant static const
#define LOCAL_VARIABLE static

#define VECTOR(T, ...) ((T){__VA_ARGS__})
#define COMPONENT(v, name, index) (v)[index]
#define SWIZZLE(v, name, ...) __builtin_shufflevector(v, v, __VA_ARGS__)
#define as_uchar16(v) ((uchar16)(v))
#define as_ushort8(v) ((ushort8)(v))
#define as_uint4(v) ((uint4)(v))
#define as_ulong2(v) ((ulong2)(v))
#define as_uint(x) ((union { float f; uint u; }){x}).u
#define vload4(offset, p) ((uint4)((unaligned_uint4 *)(p))[offset])
#define vstore4(v, offset, p) (((unaligned_uint4 *)(p))[offset] = (v))
#define atomic_add(p, x) (*(p) += (x))

#define min(a, b) ({ __auto_type x_ = (a); __auto_type y_ = (b); x_ < y_ ? x_ : y_; })
#define max(a, b) ({ __auto_type x_ = (a); __auto_type y_ = (b); x_ > y_ ? x_ : y_; })
static uint clz(uint x) { return x ? __builtin_clz(x) : 32; }
static uint popcount(uint x) { return __builtin_popcount(x); }
static uint mul_hi(uint x, uint y) { return (ulong)x * y >> 32; }
static uint rotate(uint x, uint n) { return x << (n & 31) | x >> (-n & 31); }

enum { ITEMS = GROUPS * GROUP_SIZE, CLK_LOCAL_MEM_FENCE = 1, CLK_GLOBAL_MEM_FENCE = 2 };
static void (*entry)(const uint *, uint *, ulong *, uint *);
static uint *other, scratch[ITEMS * SLICE_WORDS] __attribute__((aligned(16)));
static uint data[ITEMS * SLICE_WORDS] __attribute__((aligned(16)));
static ulong hashes[ITEMS], group, item, finished;
static ucontext_t scheduler, items[GROUP_SIZE];
static char stacks[GROUP_SIZE][1 << 16];

static ulong get_group_id(uint axis) { return group; }
static ulong get_local_id(uint axis) { return item; }
static ulong get_global_id(uint axis) { return group * GROUP_SIZE + item; }
static void barrier(int flags) { swapcontext(&items[item], &scheduler); }

static void run_item(void) {
    entry(input, data, hashes, other);
    finished++;
}

static void run_group(void) {
    for (item = 0; item < GROUP_SIZE; item++) {
        getcontext(&items[item]);
        items[item].uc_stack = (stack_t){ .ss_sp = stacks[item], .ss_size = sizeof stacks[item] };
        items[item].uc_link = &scheduler;
        makecontext(&items[item], run_item, 0);
    }
    for (finished = 0; finished == 0;)
        for (item = 0; item < GROUP_SIZE; item++) swapcontext(&scheduler, &items[item]);
    if (finished != GROUP_SIZE) __builtin_trap();
}

// Prints a line for each output buffer.
static void run(void (*function)(const uint *, uint *, ulong *, uint *), int is_aliased) {
    other = is_aliased ? data : scratch;
    entry = function;
    for (int i = 0; i < ITEMS * SLICE_WORDS; i++) scratch[i] = data[i] = input[i % (sizeof input / 4)];
    for (group = 0; group < GROUPS; group++) run_group();
    for (int i = 0; i < ITEMS; i++) printf(" %#lx", hashes[i]);
    puts("");
    for (int i = 0; i < ITEMS * SLICE_WORDS; i++) printf(" %#x", data[i]);
    puts("");
}
