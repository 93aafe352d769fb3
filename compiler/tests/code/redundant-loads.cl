// An address is loaded again only after an instruction that may write it.
// 3 × Load(
kernel void k(global int *p, global int *q, int key, int either) {
    int at = get_global_id(0), first = p[at] < key || either && p[at] == key;
    if (first) q[at] = 1;
    int second = p[at];
    barrier(CLK_GLOBAL_MEM_FENCE);
    q[at] = second + p[at] * p[at];
}
