// What the two forms of restriction share. LANES threads share the rows of one task: the products
// of PANEL columns of a block with BATCH_PANEL of the BATCH fine fields.

#define PANELS PARTS(VECTORS, PANEL)
#define TASKS_PER_BLOCK (PANELS * BATCH_PANELS)
#define TASKS_PER_GROUP (STAGE_ROWS ? TASKS_PER_BLOCK : MAX_THREADS / LANES)
#define RESULTS (TASKS_PER_GROUP * PANEL)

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

// One thread's sums for a field. The odd pitch spreads the columns over the banks.
typedef Complex Lane[PANEL | 1];

INLINE Task task_at(uint in_group) {
    const size_t task = get_group_id(0) * TASKS_PER_GROUP + in_group;
    return (Task){task / TASKS_PER_BLOCK, task / BATCH_PANELS % PANELS * PANEL,
                  task % BATCH_PANELS * BATCH_PANEL};
}

INLINE void add_products(Complex *sums, const Complex *entries, Complex value) {
    UNROLL for (uint j = 0; j < PANEL; j++) {
        sums[j] = add_product(sums[j], conjugate(entries[j]), value);
    }
}

INLINE void share_sums(const Complex *sums, local Lane *lanes) {
    UNROLL for (uint j = 0; j < PANEL; j++) {
        lanes[get_local_id(0)][j] = sums[j];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE Complex sum_lanes(local const Lane *lanes, uint result) {
    Complex sum = 0;
    for (uint lane = 0; lane < LANES; lane++) {
        sum += lanes[result / PANEL * LANES + lane][result % PANEL];
    }
    return sum;
}

// Stores one of the group's sums for field `i` of its task.
INLINE void store_result(local const Coarse *coarse, uint first, uint count, uint i, uint result,
                         Complex sum) {
    const Task task = task_at(result / PANEL);
    const uint vector = task.first_vector + result % PANEL, field = task.first_field + i;
    if (task.index < count && vector < VECTORS && field < BATCH) {
        coarse[field][coarse_place(first + task.index) + vector] = sum;
    }
}
