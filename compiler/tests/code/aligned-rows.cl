// The version of the loop for rows that are multiples of 16 bytes loads two vectors per iteration.
// 2 × F32*4 = Load(16)
// 9 × F32 = Load(4)
kernel void k(global float *out, global const float *matrix, int width) {
    int row = get_global_id(0);
    float sum = 0;
    for (int i = 0; i < width; i++) sum += matrix[row * width + i];
    out[row] = sum;
}
