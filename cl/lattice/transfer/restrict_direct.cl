// Restriction straight from global memory. A block's tasks run together, and meet in the caches.

#if !STAGE_ROWS

#define IS_LONG (ROWS > LANES * LONGEST_RUN)

// Past the last column or field, another stands in.
INLINE void add_row(Sums *sums, Task task, global Complex *block, local const Fine *fine, uint row,
                    uint place) {
    Complex entries[PANEL];
    UNROLL for (uint j = 0; j < PANEL; j++) {
        const uint vector = task.first_vector + j;
        entries[j] = read_entry(block, is_column(vector) ? vector : 0, row);
    }
    UNROLL for (uint i = 0; i < BATCH_PANEL; i++) {
        add_products(sums->at[i], entries,
                     read_place(fine[min(task.first_field + i, BATCH - 1u)], place));
    }
}

INLINE void settle_sums(Sums *totals, Sums *run) {
    UNROLL for (uint i = 0; i < BATCH_PANEL * PANEL; i++) {
        settle(&totals->at[i / PANEL][i % PANEL], &run->at[i / PANEL][i % PANEL]);
    }
}

INLINE Sums sum_lane(Task task, global const Complex *basis, uint first, local const Fine *fine) {
    Sums totals = {0}, run = {0};
    for (uint row = get_local_id(0) % LANES; row < ROWS; row += LANES) {
        const uint place = row_place(first + task.index, row);
        add_row(&run, task, block_at(basis, task.index), fine, row, place);
        if (IS_LONG && row / LANES % LONGEST_RUN == 0) {
            settle_sums(&totals, &run);
        }
    }
    settle_sums(&totals, &run);
    return totals;
}

INLINE void restrict_directly(global const Complex *basis, uint first, uint count,
                              local const Fine *fine, local const Coarse *coarse,
                              local Lane *lanes) {
    const Task own = task_at(get_local_id(0) / LANES);
    Sums sums = {0};
    if (get_local_id(0) < TASKS_PER_GROUP * LANES && own.index < count) {
        sums = sum_lane(own, basis, first, fine);
    }
    UNROLL for (uint i = 0; i < BATCH_PANEL; i++) {
        share_sums(sums.at[i], lanes);
        FOR_GROUP(result, RESULTS) {
            store_result(coarse, first, count, i, result, sum_lanes(lanes, result));
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

#endif
