// Multiplies BATCH fine fields by the adjoint of the basis, in one of two forms.

#define FIELD_ARGUMENTS(i) , global const Complex *fine##i, global Complex *coarse##i
#define LIST_FIELDS(i) fine[i] = fine##i, coarse[i] = coarse##i;

// `basis` holds `count` blocks, from number `first` on.
KERNEL void transfer_restrict(global Complex *basis, uint first,
                              uint count EACH_FIELD(FIELD_ARGUMENTS)) {
    local Fine fine[BATCH];
    local Coarse coarse[BATCH];
    local Lane lanes[MAX_THREADS];
    if (get_local_id(0) == 0) {
        EACH_FIELD(LIST_FIELDS)
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#if STAGE_ROWS
    local Complex stages[2][STAGE_LENGTH];
    restrict_in_stages(basis, first, count, fine, coarse, lanes, stages);
#else
    restrict_directly(basis, first, count, fine, coarse, lanes);
#endif
}
