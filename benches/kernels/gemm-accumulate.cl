// C = A B, with each sum accumulated in global memory.
__kernel void gemm(__global float *C, __global const float *A, __global const float *B, const int n)
{
    const int column = get_global_id(0);
    const int row = get_global_id(1);
    C[row * n + column] = 0.0f;
    for (int k = 0; k < n; k++)
        C[row * n + column] += A[row * n + k] * B[k * n + column];
}
