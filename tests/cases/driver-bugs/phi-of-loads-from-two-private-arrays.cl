// Checks a struct that one branch passes through a copy, where both are indexed dynamically.
/*!
[config]
name: phi of loads from two private arrays

[test]
kernel_name: test
global_size: 4 0 0
arg_in: 0 buffer uint[4] 0 1 2 3
arg_out: 1 buffer uint[4] 10 22 12 26
!*/
typedef struct { uint words[4]; ushort last; } Record;

kernel void test(const global uint *in, global uint *out) {
  uint index = in[get_global_id(0)];
  Record records[2] = { { { 0, 0, 0, 0 }, 0 }, { { 0, 1, 2, 3 }, 10 } };
  Record result = records[1];
  if (index & 1) {
    Record copy = result;
    copy.words[index] += 10;
    copy.last += copy.words[index] - index;
    result = copy;
  }
  records[0] = result;
  out[get_global_id(0)] = records[index >> 2].last + index + (index & 1) * records[1].words[index];
}
