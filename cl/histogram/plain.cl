// A cell's sums of weights as plain doubles, for a CPU's group of one thread, which needs no
// atomics.

#if PLAIN_SUMS

// They are added to the totals after this many samples, which keeps their error under 2e-13.
#define DRAIN_PERIOD 1024

typedef double __attribute__((may_alias, aligned(4))) PoolDouble;

INLINE POOL_SPACE PoolDouble *sum_at(const Cells *cells, uint index, uint set, uint term) {
    return (POOL_SPACE PoolDouble *)plane(cells, 1) + (index * SETS + set) * TERMS + term;
}

INLINE void flush_sum(const Cells *cells, Copies copies, uint slot, uint set, uint term) {
    POOL_SPACE PoolDouble *sum = sum_at(cells, copies.first, set, term);
    add_compensated(total_of(&cells->tallies, slot, set, term), *sum, 0);
    *sum = 0;
}

INLINE void add_to_sums(const Cells *cells, POOL_SPACE uint *copy, uint slot,
                        const Factors *factors) {
    const uint index = copy - cells->planes;
    UNROLL for (uint set = 0; set < SETS; set++) {
        const Sample bits = factors->weights[set];
        const double weight =
            IS_LONG(WEIGHT_FORMAT) ? as_double(bits) : float_value(WEIGHT_FORMAT, bits);
        *sum_at(cells, index, set, 0) += weight;
        *sum_at(cells, index, set, 1) += weight * weight;
    }
    if (++*copy % DRAIN_PERIOD == 0) {
        LOOP for (uint part = 0; part < SETS * TERMS; part++) {
            flush_sum(cells, (Copies){index, 1}, slot, part % SETS, part / SETS);
        }
    }
}

#endif
