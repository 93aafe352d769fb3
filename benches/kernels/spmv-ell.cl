// y = A x for a matrix in ELLPACK form; a negative column pads a short row.
__kernel void spmv(__global float *restrict y, __global const int *restrict columns,
                   __global const float *restrict values, __global const float *restrict x,
                   int rows, int width)
{
    int row = get_global_id(0);
    float sum = 0.0f;
    for (int j = 0; j < width; j++) {
        int column = columns[j * rows + row];
        if (column >= 0)
            sum += values[j * rows + row] * x[column];
    }
    y[row] = sum;
}
