// LANES threads share the rows of one task: the products of PANEL columns of a block with
// BATCH_PANEL of the BATCH fine fields. A block's tasks run together, and meet in the caches.

#define PANELS PARTS(VECTORS, PANEL)
#define BATCH_PANELS PARTS(BATCH, BATCH_PANEL)
#define TASKS_PER_GROUP (MAX_THREADS / LANES)
// The rounding errors of a sum grow with its length, so longer ones are settled run by run.
#define LONGEST_RUN 32
#define IS_LONG (ROWS > LANES * LONGEST_RUN)

#define FIELD_ARGUMENTS(i) , global const Complex *fine##i, global Complex *coarse##i
#define LIST_FIELDS(i) fine[i] = fine##i, coarse[i] = coarse##i;

typedef global const Complex *Fine;
typedef global Complex *Coarse;

typedef struct {
    uint index;
    uint first_vector;
    uint first_field;
} Task;

typedef struct {
    Complex at[BATCH_PANEL][PANEL];
} Sums;

INLINE Task task_at(uint in_group) {
    const size_t task = get_group_id(0) * TASKS_PER_GROUP + in_group;
    return (Task){task / (PANELS * BATCH_PANELS), task / BATCH_PANELS % PANELS * PANEL,
                  task % BATCH_PANELS * BATCH_PANEL};
}

// Past the last column or field, another stands in.
INLINE void add_row(Sums *sums, Task task, global Complex *block, local const Fine *fine, uint row,
                    uint place) {
    Complex entries[PANEL];
    UNROLL for (uint j = 0; j < PANEL; j++) {
        const uint vector = task.first_vector + j;
        entries[j] = conjugate(*entry_at(block, is_column(vector) ? vector : 0, row));
    }
    UNROLL for (uint i = 0; i < BATCH_PANEL; i++) {
        const Complex value = read_place(fine[min(task.first_field + i, BATCH - 1u)], place);
        UNROLL for (uint j = 0; j < PANEL; j++) {
            sums->at[i][j] = add_product(sums->at[i][j], entries[j], value);
        }
    }
}

INLINE void settle_sums(Sums *totals, Sums *run) {
    UNROLL for (uint i = 0; i < BATCH_PANEL * PANEL; i++) {
        settle(&totals->at[i / PANEL][i % PANEL], &run->at[i / PANEL][i % PANEL]);
    }
}

INLINE Sums sum_lane(Task task, global Complex *basis, uint first, local const Fine *fine) {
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

// `basis` holds `count` blocks, from number `first` on.
KERNEL void transfer_restrict(global Complex *basis, uint first,
                              uint count EACH_FIELD(FIELD_ARGUMENTS)) {
    local Fine fine[BATCH];
    local Coarse coarse[BATCH];
    // The odd pitch spreads the columns over the banks.
    local Complex lanes[MAX_THREADS][PANEL | 1];
    if (get_local_id(0) == 0) {
        EACH_FIELD(LIST_FIELDS)
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const Task own = task_at(get_local_id(0) / LANES);
    Sums sums = {0};
    if (get_local_id(0) < TASKS_PER_GROUP * LANES && own.index < count) {
        sums = sum_lane(own, basis, first, fine);
    }
    UNROLL for (uint i = 0; i < BATCH_PANEL; i++) {
        UNROLL for (uint j = 0; j < PANEL; j++) {
            lanes[get_local_id(0)][j] = sums.at[i][j];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        FOR_GROUP(result, TASKS_PER_GROUP * PANEL) {
            const Task task = task_at(result / PANEL);
            const uint vector = task.first_vector + result % PANEL, field = task.first_field + i;
            Complex sum = 0;
            for (uint lane = 0; lane < LANES; lane++) {
                sum += lanes[result / PANEL * LANES + lane][result % PANEL];
            }
            if (task.index < count && vector < VECTORS && field < BATCH) {
                coarse[field][(first + task.index) * VECTORS + vector] = sum;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
