// Does STATEMENT for each number of some fields. A thread takes OWN_NUMBERS of a site at a time,
// and each member of the batch has its own groups. Loads that the statement does not need are
// dropped. Defines: STATEMENT, OWN_NUMBERS, OUTPUTS, INPUTS, and the PARITIES to go through.

// No array is empty.
#define ROOM(count) ((count) + ((count) == 0))

#define OPEN_OUTPUT(i) fields[i] = FIELD(outputs##i);
#define OPEN_INPUT(i) fields[OUTPUTS + i] = FIELD(inputs##i);

// Not loops: Intel's compiler would not unroll them, and would keep the fields in memory.
#define TRANSFER(k, access)                                                                        \
    access(&fields[k], field_place(&fields[k], index, parity, member), first, OWN_NUMBERS,         \
           numbers[k]);
#define LOAD_OUTPUT(i) TRANSFER(i, field_load)
#define LOAD_INPUT(i) TRANSFER(OUTPUTS + i, field_load)
#define STORE_OUTPUT(i) TRANSFER(i, field_store)

INLINE void update_numbers(const Field *fields, uint index, uint parity, uint member, uint first,
                           Complex factor, Complex scalar, Real *sums) {
    Complex numbers[OUTPUTS + INPUTS][OWN_NUMBERS];
    outputs_EACH(LOAD_OUTPUT) inputs_EACH(LOAD_INPUT);
    UNROLL for (uint i = 0; i < OWN_NUMBERS; i++) {
        Complex out[OUTPUTS + INPUTS], *in = out + OUTPUTS;
        UNROLL for (uint k = 0; k < OUTPUTS + INPUTS; k++) {
            out[k] = numbers[k][i];
        }
        STATEMENT;
        UNROLL for (uint k = 0; k < OUTPUTS + INPUTS; k++) {
            numbers[k][i] = out[k];
        }
    }
    outputs_EACH(STORE_OUTPUT);
}

KERNEL void spinor_update(ARGUMENTS) {
    Field fields[OUTPUTS + INPUTS];
    outputs_EACH(OPEN_OUTPUT) inputs_EACH(OPEN_INPUT);
    const uint groups = (uint)get_num_groups(0) / fields[0].batch,
               member = (uint)get_group_id(0) / groups;
    const uint parts = fields[0].numbers / OWN_NUMBERS, halving = fields[0].is_checkerboard;
    const uint items = (box_volume(fields[0].extents) >> halving) * parts;
    const Complex scalar =
        scalars ? (Complex)(unwiden(scalars[2 * member]), unwiden(scalars[2 * member + 1]))
                : (Complex)(1, 0);

    Totals totals = reduce_start();
    for (ulong item = get_group_id(0) % groups * MAX_THREADS + get_local_id(0); item < items;
         item += groups * MAX_THREADS) {
        LOOP for (uint parity = first_parity; parity < first_parity + PARITIES; parity++) {
            Real sums[ROOM(SUMS)] = {0};
            update_numbers(fields, (uint)item / parts << halving, parity, member,
                           (uint)item % parts * OWN_NUMBERS, factor, scalar, sums);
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
