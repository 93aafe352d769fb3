// A private array that is punned inside constant loops stays out of memory.
// 0 × Element
// 0 × branch
kernel void k(global uint *io) {
    uint w[16];
    for (int i = 0; i < 16; i++) w[i] = io[i];
    for (uchar *p = (uchar *)w; p != (uchar *)(w + 4); p += 3 + 1) *p ^= 0x36;
    for (int i = 0; i < 8; i++) ((global ulong *)io)[i] = ((ulong *)w)[i];
}
