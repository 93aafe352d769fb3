// The usual forms of the compare-exchange loop each become one atomic addition. The last is no addition.
// 3 × OpAtomicFAddEXT
// 1 × OpAtomicCompareExchange
typedef union { uint bits; float value; } Word;
#define EXCHANGE(p, expected, desired) atomic_cmpxchg((volatile global uint *)(p), expected, desired)

kernel void k(volatile global float *p, global const float *terms) {
    size_t id = get_global_id(0);
    Word old, next, current;
    do {
        old.value = p[0];
        next.value = old.value + terms[id];
    } while (EXCHANGE(p, old.bits, next.bits) != old.bits);

    float term = terms[id + 1];
    current.value = p[1];
    do {
        old = current;
        next.value = old.value + term * term;
        current.bits = EXCHANGE(p + 1, old.bits, next.bits);
    } while (current.bits != old.bits);

    old.value = p[id];
    while (true) {
        next.value = old.value - term;
        current.bits = EXCHANGE(p + id, old.bits, next.bits);
        if (current.bits == old.bits) break;
        old = current;
    }

    do {
        old.value = p[3];
        next.value = old.value * term;
    } while (EXCHANGE(p + 3, old.bits, next.bits) != old.bits);
}
