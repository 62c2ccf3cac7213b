// Divides a block by its triangular factor. A thread substitutes along a row, with PANEL columns in
// its registers. With KEEPS_ROWS, it finds the row where the Gram matrix left it.

INLINE void solve_panel(const Source *source, local Complex *stage, Matrix factor,
                        global Complex *block, uint row, uint start) {
    const uint place = source_place(source, row);
    local Complex *kept = stage + KEEPS_ROWS * row * STAGE_PITCH;
    Complex panel[PANEL];
    UNROLL for (uint j = 0; j < PANEL; j++) {
        const uint k = is_column(start + j) ? start + j : 0;
        panel[j] = KEEPS_ROWS ? kept[k] : source_value(source, k, place);
    }
    for (uint k = 0; k < start; k++) {
        const Complex finished = KEEPS_ROWS ? kept[k] : *entry_at(block, k, row);
        UNROLL for (uint j = 0; j < PANEL; j++) {
            panel[j] = add_product(panel[j], -finished, factor[k][start + j]);
        }
    }
    UNROLL for (uint i = 0; i < PANEL; i++) {
        const uint k = start + i;
        if (is_column(k)) {
            const Complex finished = *entry_at(block, k, row) = panel[i] * factor[k][k].x;
            if (KEEPS_ROWS && start + PANEL < VECTORS) {
                kept[k] = finished;
            }
            UNROLL for (uint j = 0; j < PANEL; j++) {
                panel[j] =
                    j > i ? add_product(panel[j], -finished, factor[k][start + j]) : panel[j];
            }
        }
    }
}

// From the last rows to the first: those that the Gram matrix took last may still be in the cache.
INLINE void solve(const Source *source, local Complex *stage, Matrix factor,
                  global Complex *block) {
    for (uint step = PARTS(ROWS, MAX_THREADS); step-- > 0;) {
        const uint row = step * MAX_THREADS + get_local_id(0);
        for (uint start = 0; start < VECTORS && row < ROWS; start += PANEL) {
            solve_panel(source, stage, factor, block, row, start);
        }
        // Inside the loop, it also keeps compilers from loading the whole factor into registers.
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
}
