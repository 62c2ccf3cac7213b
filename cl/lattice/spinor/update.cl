// Does STATEMENT for each number of some fields, in the members that meet CONDITION. Each of the
// `members` has its own groups. Defines: the least BATCH, and the PARITIES to go through.

INLINE void update_range(const Field *fields, OperandPlace at, uint start, uint end, Complex factor,
                         MemberScalars own, Complex numbers[][OWN_NUMBERS], Real *sums) {
    LOAD_NO_EARLIER();
    load_operands(fields, at, start, end, numbers);
    UNROLL for (uint i = start; i < end; i++) {
        Complex out[OPERANDS], *in = out + OUTPUTS;
        UNROLL for (uint k = 0; k < OPERANDS; k++) {
            out[k] = numbers[k][i];
        }
        STATEMENT;
        UNROLL for (uint k = 0; k < OPERANDS; k++) {
            numbers[k][i] = out[k];
        }
    }
}

// In two halves, as Intel's registers would not hold all the numbers of many fields.
INLINE void update_numbers(const Field *fields, OperandPlace at, Complex factor, MemberScalars own,
                           Real *sums) {
    Complex numbers[OPERANDS][OWN_NUMBERS];
    update_range(fields, at, 0, OWN_NUMBERS / 2, factor, own, numbers, sums);
    update_range(fields, at, OWN_NUMBERS / 2, OWN_NUMBERS, factor, own, numbers, sums);
    store_outputs(fields, at, numbers);
}

KERNEL void spinor_update(ARGUMENTS) {
    Field fields[OPERANDS];
    OPEN_OPERANDS;
    const uint groups = (uint)get_num_groups(0) / members, member = (uint)get_group_id(0) / groups;
    const uint parts = fields[0].numbers / OWN_NUMBERS, halving = fields[0].is_checkerboard;
    const MemberScalars own = load_scalars(scalars, member);
    const uint items = (bool)(CONDITION) ? (box_volume(fields[0].extents) >> halving) * parts : 0;

    Totals totals = reduce_start();
    for (ulong item = get_group_id(0) % groups * MAX_THREADS + get_local_id(0); item < items;
         item += groups * MAX_THREADS) {
        LOOP for (uint parity = first_parity; parity < first_parity + PARITIES; parity++) {
            const OperandPlace at = {.index = (uint)item / parts << halving,
                                     .parity = parity,
                                     .member = member,
                                     .first = (uint)item % parts * OWN_NUMBERS,
                                     .batch = BATCH,
                                     .offset = first_member};
            Real sums[ROOM(SUMS)] = {0};
            update_numbers(fields, at, factor, own, sums);
            UNROLL for (int k = 0; k < SUMS; k++) {
                reduce_add(&totals, k, widen(sums[k]));
            }
        }
    }
#if SUMS
    local ReduceScratch scratch;
    reduce_group(totals, &scratch, partials, get_group_id(0));
#endif
}
