// A thread takes one row of a block for all BATCH fields, PANEL columns at a time.

// Pairs of coefficients that are known to be aligned take one load.
#define ARE_PAIRED (VECTORS % 2 == 0 && PANEL % 2 == 0)
typedef struct __attribute__((aligned(ARE_PAIRED ? 16 : sizeof(Complex)))) {
    Complex at[PANEL];
} Coefficients;

#define FIELD_ARGUMENTS(i) , global const Complex *coarse##i, global Complex *fine##i
#define ADD_TERM(i)                                                                                \
    sums[i] = add_product(sums[i], entries[j],                                                     \
                          ((global const Coefficients *)(coarse##i + coefficient))->at[j]);
#define STORE_SUM(i) fine##i[place] = sums[i];

// `basis` holds `count` blocks, from number `first` on.
KERNEL void transfer_prolong(global Complex *basis, uint first,
                             uint count EACH_FIELD(FIELD_ARGUMENTS)) {
    const uint index = get_global_id(0) / ROWS, row = get_global_id(0) % ROWS;
    if (index >= count) {
        return;
    }
    Complex sums[BATCH] = {0};
    LOOP for (uint start = 0; start < VECTORS; start += PANEL) {
        const uint coefficient = (first + index) * VECTORS + start;
        Complex entries[PANEL];
        UNROLL for (uint j = 0; j < PANEL; j++) {
            entries[j] =
                *entry_at(block_at(basis, index), is_column(start + j) ? start + j : 0, row);
        }
        UNROLL for (uint j = 0; j < PANEL; j++) {
            if (is_column(start + j)) {
                EACH_FIELD(ADD_TERM)
            }
        }
    }
    const uint place = row_place(first + index, row);
    if (!is_gap(place)) {
        EACH_FIELD(STORE_SUM)
    }
}
