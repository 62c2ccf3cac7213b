// Multiplies a batch of coarse fields by the links, or by a matrix at each site, and adds up the
// product, `addend` and the output as it was, each with its weight.
//
// A group takes a site of one parity for GROUP_MEMBERS. A task is TASK_ROWS of one of the TERMS for
// all of those, so each entry is read once. Defines: STEP_COLUMNS, which a task reads at a time.

#define TASK_ROWS 4
#define TERM_TASKS (COARSE_NUMBERS / TASK_ROWS)
#define TASKS (TERMS * TERM_TASKS)
#define OWN_TASKS PARTS(TASKS, MAX_THREADS)
#define WORD_NUMBERS 2
#define SITE_WORDS (COARSE_NUMBERS / WORD_NUMBERS)

// What a term multiplies, and later its product. The padding spreads the terms over the banks.
typedef struct __attribute__((aligned(16))) {
    Complex at[GROUP_MEMBERS][COARSE_NUMBERS], padding[WORD_NUMBERS];
} Stage;

typedef Complex Rows[GROUP_MEMBERS][TASK_ROWS];

INLINE void stage_rows(local Stage *stages, uint task, const Rows rows) {
    UNROLL for (uint member = 0; member < GROUP_MEMBERS; member++) {
        UNROLL for (uint i = 0; i < TASK_ROWS; i++) {
            stages[task / TERM_TASKS].at[member][task % TERM_TASKS * TASK_ROWS + i] =
                rows[member][i];
        }
    }
}

INLINE void load_rows(Rows rows, const Field *input, global const Complex *halo, uint4 site,
                      uint first_member, uint task) {
    const uint term = task / TERM_TASKS;
    UNROLL for (uint member = 0; member < GROUP_MEMBERS; member++) {
        const uint own = first_member + member;
        load_numbers(input,
                     TERMS == 1 ? numbers_at(input, site, own)
                                : numbers_beside(input, halo, site, term / 2, term % 2, own),
                     task % TERM_TASKS * TASK_ROWS, TASK_ROWS, rows[member]);
    }
}

INLINE void add_columns(Rows sums, const Field *matrices, FieldPlace place,
                        local const Stage *stage, uint task, uint first) {
    Complex entries[STEP_COLUMNS][TASK_ROWS];
    UNROLL for (uint j = 0; j < STEP_COLUMNS; j++) {
        field_load(matrices, place, ((first + j) * TASKS + task) * TASK_ROWS, TASK_ROWS,
                   entries[j]);
    }
    UNROLL for (uint member = 0; member < GROUP_MEMBERS; member++) {
        UNROLL for (uint j = 0; j < STEP_COLUMNS; j++) {
            UNROLL for (uint i = 0; i < TASK_ROWS; i++) {
                sums[member][i] =
                    add_product(sums[member][i], entries[j][i], stage->at[member][first + j]);
            }
        }
    }
}

// A weight of zero also ignores what is not finite.
INLINE void add_weighted(Complex *word, Real weight, const Field *field, uint4 site, uint member,
                         uint first) {
    if (weight != 0) {
        Complex numbers[WORD_NUMBERS];
        field_load(field, field_at(field, site, member), first, WORD_NUMBERS, numbers);
        UNROLL for (uint i = 0; i < WORD_NUMBERS; i++) {
            word[i] += weight * numbers[i];
        }
    }
}

KERNEL void coarse_multiply(ARGUMENTS) {
    local Stage stages[TERMS];
    const Field factors = FIELD(matrices), from = FIELD(input), added = FIELD(addend),
                to = FIELD(output);
    const uint shares = to.batch / GROUP_MEMBERS,
               first_member = (uint)get_group_id(0) % shares * GROUP_MEMBERS;
    const uint4 site = box_parity_site(to.extents, parity, (uint)get_group_id(0) / shares);

    FOR_OWN(own, task, TASKS) {
        Rows rows;
        load_rows(rows, &from, halo, site, first_member, task);
        stage_rows(stages, task, rows);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    Rows sums[OWN_TASKS] = {0};
    FOR_OWN(own, task, TASKS) {
        LOOP for (uint first = 0; first < COARSE_NUMBERS; first += STEP_COLUMNS) {
            add_columns(sums[own], &factors, field_at(&factors, site, 0),
                        stages + task / TERM_TASKS, task, first);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_OWN(own, task, TASKS) {
        stage_rows(stages, task, sums[own]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_GROUP(item, GROUP_MEMBERS * SITE_WORDS) {
        const uint own = item / SITE_WORDS, member = first_member + own,
                   first = item % SITE_WORDS * WORD_NUMBERS;
        Complex word[WORD_NUMBERS] = {0};
        add_weighted(word, addend_weight, &added, site, member, first);
        add_weighted(word, output_weight, &to, site, member, first);
        UNROLL for (uint term = 0; term < TERMS; term++) {
            UNROLL for (uint i = 0; i < WORD_NUMBERS; i++) {
                word[i] += weight * stages[term].at[own][first + i];
            }
        }
        field_store(&to, field_at(&to, site, member), first, WORD_NUMBERS, word);
    }
}
