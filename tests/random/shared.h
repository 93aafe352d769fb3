// The types and tables of every random program.
#define ALIGNED __attribute__((aligned(16)))
#define FOLD(x) hash = hash * 0x100000001b3ul + (ulong)(x)
typedef struct { uchar b; uint w; ushort h[2]; ulong l; uint words[4]; short last; } Record;
typedef struct __attribute__((packed)) { char b; uint w; ushort h; ulong l; } Packed;
typedef union { ulong l[2]; uint w[4]; short h[8]; uchar b[16]; uint4 v; Packed p; } Punned;
constant uint table[8] = { 7, 0x80000000, 255, 0x12345678, 0, 0xffffffff, 65536, 0xdeadbeef };
static inline uint peek(local uint *word) {
  barrier(CLK_LOCAL_MEM_FENCE);
  uint value = *word;
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}
