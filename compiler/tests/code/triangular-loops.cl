// An inner loop whose length is the outer counter unrolls after the outer one.
// 0 × Element
// 0 × branch
void sum_up(int *row) {
    for (int i = 1; i < 6; i++)
        for (int j = 0; j < i; j++) row[i] += row[j];
}
kernel void k(global int *io) {
    int row[6];
    for (int i = 0; i < 6; i++) row[i] = io[i];
    sum_up(row);
    io[0] = row[5];
}
