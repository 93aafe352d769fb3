// y = A x for a matrix in compressed sparse rows.
__kernel void spmv(__global float *y, __global const int *starts, __global const int *columns,
                   __global const float *values, __global const float *x, int rows)
{
    int row = get_global_id(0);
    if (row >= rows)
        return;
    float sum = 0.0f;
    for (int j = starts[row]; j < starts[row + 1]; j++)
        sum += values[j] * x[columns[j]];
    y[row] = sum;
}
