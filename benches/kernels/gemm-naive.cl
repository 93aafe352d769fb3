// C = A B, straight from the definition.
__kernel void gemm(__global float *C, __global const float *A, __global const float *B, const int n)
{
    const int col = get_global_id(0);
    const int row = get_global_id(1);
    float sum = 0.0f;
    for (int k = 0; k < n; k++)
        sum += A[row * n + k] * B[k * n + col];
    C[row * n + col] = sum;
}
