// Checks hundreds of consecutive stores, of which some overwrite others or feed a load.
/*!
[config]
name: long-runs-of-stores

[test]
kernel_name: store_runs
dimensions: 1
global_size: 3 0 0
arg_in: 0 buffer int[1200] repeat 0
arg_out: 1 buffer int[3] repeat 0
arg_in: 2 int 1
!*/

#define REPEAT_5(F, i) F(5 * (i)) F(5 * (i) + 1) F(5 * (i) + 2) F(5 * (i) + 3) F(5 * (i) + 4)
#define REPEAT_20(F, i) \
    REPEAT_5(F, 4 * (i)) REPEAT_5(F, 4 * (i) + 1) REPEAT_5(F, 4 * (i) + 2) REPEAT_5(F, 4 * (i) + 3)
#define STORE(i) vstore4((int4)(0, 1, 2, 3) + 4 * (i) + id, i, row);

kernel void store_runs(global int *rows, global int *mismatch_counts, int step)
{
    int id = get_global_id(0), mismatch_count = 0;
    global int *row = rows + 400 * id;
    row[13] = -1;
    REPEAT_20(STORE, 0) REPEAT_20(STORE, 1)
    mismatch_count += row[159 * step] != 159 + id;
    REPEAT_20(STORE, 2) REPEAT_20(STORE, 3) REPEAT_20(STORE, 4)
    for (int i = 0; i < 400; i += step)
        mismatch_count += row[i] != i + id;
    mismatch_counts[id] = mismatch_count;
}
