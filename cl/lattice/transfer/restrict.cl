// Multiplies BATCH fine fields by the adjoint of the basis, in one of two forms.

#define LIST_FIELDS(i, field, member)                                                              \
    fine[i] = MEMBER_NUMBERS(fine, field, member),                                                 \
    coarse[i] = MEMBER_NUMBERS(coarse, field, member);

KERNEL void transfer_restrict(ARGUMENTS) {
    local Fine fine[BATCH];
    local Coarse coarse[BATCH];
    local Lane lanes[MAX_THREADS];
    if (get_local_id(0) == 0) {
        EACH_MEMBER(LIST_FIELDS);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#if STAGE_ROWS
    local Complex stages[2][STAGE_LENGTH];
    restrict_in_stages(basis, first, count, fine, coarse, lanes, stages);
#else
    restrict_directly(basis, first, count, fine, coarse, lanes);
#endif
}
