// A thread takes OWN_ROWS rows of a block for BATCH_PANEL of the BATCH fields, PANEL columns at a
// time. The threads for the other fields are in its group, and find those rows in the cache.
// Defines: OWN_ROWS, COLUMNS_AHEAD.

#define THREADS_PER_PANEL (MAX_THREADS / BATCH_PANELS)
#define ROW_STEP PARTS(ROWS, OWN_ROWS)

// Pairs of coefficients that are known to be aligned take one load.
#define ARE_PAIRED (VECTORS % 2 == 0 && PANEL % 2 == 0)
typedef struct __attribute__((aligned(ARE_PAIRED ? 16 : sizeof(Complex)))) {
    Complex at[PANEL];
} Coefficients;

typedef Complex Rows[OWN_ROWS];

// Past the last field, one of the first panel stands in.
#define PICK(fields, i, field, member)                                                             \
    if (i < BATCH_PANEL || i / BATCH_PANEL == panel) {                                             \
        fields[i % BATCH_PANEL] = MEMBER_NUMBERS(fields, field, member);                           \
    }
#define PICK_COARSE(i, field, member) PICK(coarse, i, field, member)
#define PICK_FINE(i, field, member) PICK(fine, i, field, member)

INLINE bool is_row(uint row) {
    return ROWS % OWN_ROWS == 0 || row < ROWS;
}

INLINE void load_column(Rows entries, global Complex *block, uint vector, uint first_row,
                        bool looks_ahead) {
    UNROLL for (uint n = 0, row = first_row; n < OWN_ROWS; n++, row += ROW_STEP) {
        const uint own_row = is_row(row) ? row : 0;
        entries[n] = read_entry(block, is_column(vector) ? vector : 0, own_row);
        if (COLUMNS_AHEAD && looks_ahead && vector + COLUMNS_AHEAD < VECTORS) {
            fetch_early(entry_at(block, vector + COLUMNS_AHEAD, own_row));
        }
    }
}

INLINE void add_terms(Rows sums, const Rows entries, Complex coefficient) {
    UNROLL for (uint n = 0; n < OWN_ROWS; n++) {
        sums[n] = add_product(sums[n], entries[n], coefficient);
    }
}

KERNEL void transfer_prolong(ARGUMENTS) {
    const uint panel = BATCH_PANELS > 1 ? (uint)get_local_id(0) / THREADS_PER_PANEL : 0;
    const size_t item =
        get_group_id(0) * THREADS_PER_PANEL + get_local_id(0) - panel * THREADS_PER_PANEL;
    const uint index = item / ROW_STEP, first_row = item % ROW_STEP;
    if (index >= count || panel >= BATCH_PANELS) {
        return;
    }
    global const Complex *coarse[BATCH_PANEL];
    EACH_MEMBER(PICK_COARSE);
    Rows sums[BATCH_PANEL] = {0};
    LOOP for (uint start = 0; start < VECTORS; start += PANEL) {
        const uint coefficient = coarse_place(first + index) + start;
        Rows entries[PANEL];
        UNROLL for (uint j = 0; j < PANEL; j++) {
            load_column(entries[j], block_at(basis, index), start + j, first_row, panel == 0);
        }
        UNROLL for (uint j = 0; j < PANEL; j++) {
            UNROLL for (uint i = 0; i < BATCH_PANEL; i++) {
                if (is_column(start + j)) {
                    add_terms(sums[i], entries[j],
                              ((global const Coefficients *)(coarse[i] + coefficient))->at[j]);
                }
            }
        }
    }
    global Complex *fine[BATCH_PANEL];
    EACH_MEMBER(PICK_FINE);
    UNROLL for (uint n = 0, row = first_row; n < OWN_ROWS; n++, row += ROW_STEP) {
        const uint place = row_place(first + index, row);
        UNROLL for (uint i = 0; i < BATCH_PANEL; i++) {
            if (is_row(row) && !is_gap(place) && panel * BATCH_PANEL + i < BATCH) {
                fine[i][place] = sums[i][n];
            }
        }
    }
}
