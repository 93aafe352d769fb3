// The first word of the SHA-1 of each 19-byte key. The block is filled as bytes and read as words.
#define KEY_LENGTH 19

__kernel void sha1(__global uint *digests, __global const uchar *keys)
{
    size_t id = get_global_id(0);
    uint w[16];
    uchar *bytes = (uchar *)w;
    for (int i = 0; i < 16; i++)
        w[i] = 0;
    for (int i = 0; i < KEY_LENGTH; i++)
        bytes[i ^ 3] = keys[id * KEY_LENGTH + i];
    bytes[KEY_LENGTH ^ 3] = 0x80;
    w[15] = KEY_LENGTH * 8;

    uint a = 0x67452301, b = 0xefcdab89, c = 0x98badcfe, d = 0x10325476, e = 0xc3d2e1f0;
    for (int t = 0; t < 80; t++) {
        if (t >= 16)
            w[t & 15] = rotate(w[(t - 3) & 15] ^ w[(t - 8) & 15] ^ w[(t - 14) & 15] ^ w[t & 15], 1u);
        uint f;
        if (t < 20)
            f = bitselect(d, c, b) + 0x5a827999;
        else if (t < 40)
            f = (b ^ c ^ d) + 0x6ed9eba1;
        else if (t < 60)
            f = ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc;
        else
            f = (b ^ c ^ d) + 0xca62c1d6;
        uint next = rotate(a, 5u) + f + e + w[t & 15];
        e = d;
        d = c;
        c = rotate(b, 30u);
        b = a;
        a = next;
    }
    digests[id] = a + 0x67452301;
}
