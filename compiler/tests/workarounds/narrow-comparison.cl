// The comparison is computed in 32 bits.
// workaround: CRASHES_ON_NARROW_COMPARISON
// driver: Lavapipe((26, 2))
// 0 × :I16 = Add
// 2 × :I32 = Add
kernel void k(global ushort2 *io) { io[0] += as_ushort2(io[0] == io[4]); }
