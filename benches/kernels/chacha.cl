// Folds each block of ChaCha20's key stream to a byte. The state is mixed as words and read as bytes.
#define QUARTER(a, b, c, d) \
    x[a] += x[b]; x[d] = rotate(x[d] ^ x[a], 16u); \
    x[c] += x[d]; x[b] = rotate(x[b] ^ x[c], 12u); \
    x[a] += x[b]; x[d] = rotate(x[d] ^ x[a], 8u); \
    x[c] += x[d]; x[b] = rotate(x[b] ^ x[c], 7u);

typedef union {
    uint words[16];
    uchar bytes[64];
} Block;

void mix_block(uint *x)
{
    for (int round = 0; round < 10; round++) {
        QUARTER(0, 4, 8, 12) QUARTER(1, 5, 9, 13) QUARTER(2, 6, 10, 14) QUARTER(3, 7, 11, 15)
        QUARTER(0, 5, 10, 15) QUARTER(1, 6, 11, 12) QUARTER(2, 7, 8, 13) QUARTER(3, 4, 9, 14)
    }
}

__kernel void chacha(__global uchar *out, __constant uint *state)
{
    Block block;
    uint counter = get_global_id(0);
    for (int i = 0; i < 16; i++)
        block.words[i] = i == 12 ? counter : state[i];
    mix_block(block.words);
    for (int i = 0; i < 16; i++)
        block.words[i] += i == 12 ? counter : state[i];
    uchar folded = 0;
    for (int i = 0; i < 64; i++)
        folded = folded * 31 + block.bytes[i];
    out[counter] = folded;
}
