// The high half of a 64-bit product is one operation, and a product of two words extracts them.
// wide multiply
// 1 × OpUMulExtended
// 1 × OpIMul
// 3 × OpCompositeExtract
kernel void k(global ulong *io) {
    ulong x = io[0], y = io[5];
    io[10] = mul_hi(x, y);
    io[20] = (x >> 32) * (y & 0xffffffff);
}
