// Restriction of a batch through local memory. A group takes a block, STAGE_ROWS rows at a time:
// while it multiplies those in one stage, the next are on their way into the other.
// Defines: STAGE_PITCH, STAGE_LENGTH, RUN_ROWS.

#if STAGE_ROWS

// The threads that copy one row.
#define COPIERS (MAX_THREADS / STAGE_ROWS)
#define OWN_RESULTS PARTS(RESULTS, MAX_THREADS)

// Each panel is shifted by LANES, so that neighbouring tasks read neighbouring banks.
INLINE uint vector_start(uint vector) {
    return vector * STAGE_PITCH + vector / PANEL * LANES;
}

INLINE uint field_start(uint field) {
    return vector_start(PANELS * PANEL) + field * STAGE_PITCH + field / BATCH_PANEL * LANES;
}

// Rows past the block's end, and gaps, are zero.
INLINE void start_stage(global const Complex *basis, uint first, local const Fine *fine, uint start,
                        local Complex *stage) {
    const uint own = (uint)get_local_id(0) % STAGE_ROWS,
               copier = (uint)get_local_id(0) / STAGE_ROWS;
    if (start >= ROWS || (MAX_THREADS % STAGE_ROWS && copier >= COPIERS)) {
        return;
    }
    const bool is_row = ROWS % STAGE_ROWS == 0 || start + own < ROWS;
    const uint row = is_row ? start + own : 0, place = row_place(first + get_group_id(0), row);
    // The remainder changes nothing, but tells the compiler the range.
    UNROLL for (uint i = 0, vector = copier % COPIERS; i < PARTS(VECTORS, COPIERS);
                i++, vector += COPIERS) {
        if (vector < VECTORS) {
            start_copy(stage + vector_start(vector) + own,
                       entry_at(block_at(basis, get_group_id(0)), vector, row), is_row);
        }
    }
    UNROLL for (uint i = 0, field = copier % COPIERS; i < PARTS(BATCH, COPIERS);
                i++, field += COPIERS) {
        if (field < BATCH) {
            start_copy(stage + field_start(field) + own, fine[field] + (is_gap(place) ? 0 : place),
                       is_row && !is_gap(place));
        }
    }
}

// Columns and fields past the last give sums that are never stored.
INLINE void add_stage(Sums *sums, Task task, local const Complex *stage) {
    local const Complex *lane = stage + (uint)get_local_id(0) % LANES;
    local const Complex *vectors = lane + vector_start(task.first_vector);
    local const Complex *fields = lane + field_start(task.first_field);
    UNROLL for (uint row = 0; row < STAGE_ROWS; row += LANES) {
        Complex entries[PANEL];
        UNROLL for (uint j = 0; j < PANEL; j++) {
            entries[j] = vectors[j * STAGE_PITCH + row];
        }
        UNROLL for (uint i = 0; i < BATCH_PANEL; i++) {
            add_products(sums->at[i], entries, fields[i * STAGE_PITCH + row]);
        }
    }
}

INLINE void add_run(Complex totals[][OWN_RESULTS], const Sums *run, local Lane *lanes) {
    UNROLL for (uint i = 0; i < BATCH_PANEL; i++) {
        share_sums(run->at[i], lanes);
        UNROLL for (uint n = 0; n < OWN_RESULTS; n++) {
            const GroupIndex result = get_local_id(0) + n * MAX_THREADS;
            if (result < RESULTS) {
                totals[i][n] += sum_lanes(lanes, result);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

INLINE void restrict_in_stages(global const Complex *basis, uint first, uint count,
                               local const Fine *fine, local const Coarse *coarse,
                               local Lane *lanes, local Complex stages[][STAGE_LENGTH]) {
    const GroupIndex task = (uint)get_local_id(0) / LANES;
    const Task own = task_at(task);
    Complex totals[BATCH_PANEL][OWN_RESULTS] = {0};
    start_stage(basis, first, fine, 0, stages[0]);
    LOOP for (uint run = 0; run < ROWS; run += RUN_ROWS) {
        Sums sums = {0};
        LOOP for (uint start = run; start < min(run + RUN_ROWS, ROWS); start += STAGE_ROWS) {
            const uint side = start / STAGE_ROWS % 2;
            finish_copies();
            start_stage(basis, first, fine, start + STAGE_ROWS, stages[side ^ 1]);
            if (task < TASKS_PER_GROUP) {
                add_stage(&sums, own, stages[side]);
            }
        }
        add_run(totals, &sums, lanes);
    }
    UNROLL for (uint k = 0; k < BATCH_PANEL * OWN_RESULTS; k++) {
        const uint i = k / OWN_RESULTS, n = k % OWN_RESULTS;
        const GroupIndex result = get_local_id(0) + n * MAX_THREADS;
        if (result < RESULTS) {
            store_result(coarse, first, count, i, result, totals[i][n]);
        }
    }
}

#endif
