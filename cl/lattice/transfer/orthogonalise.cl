// A group orthonormalises a block by Cholesky QR: a pass finds the Gram matrix, factorises it, and
// divides the block by the factor. That squares the condition number, so the pass also estimates
// the error of each pivot. It projects only on the leading columns whose pivots can be trusted, and
// is repeated on its own result until all are accurate. This is Gram-Schmidt on as many columns at
// a time as rounding allows: one pass for unrelated vectors, and two for nearly parallel ones.
// Defines: DROPPED, UNUSABLE and UNFINISHED, the flaws of a column.

// A column is trusted two passes after those before it at the latest.
#define MOST_PASSES (3 * VECTORS + 3)

#define LIST_VECTOR(i, field, member) columns[i] = MEMBER_NUMBERS(fine, field, member);

// Notes the flaws of a block's columns, in the lexicographic order of a coarse field.
INLINE void report(local const Ledger *ledger, uint block, global uchar *flaws,
                   global uint *has_flaws) {
    flaws += block * VECTORS;
    FOR_GROUP(k, VECTORS) {
        flaws[k] = ledger->exponents[k] == NOT_FINITE ? UNUSABLE
                   : k >= ledger->finished            ? UNFINISHED
                   : ledger->scales[k] == 0           ? DROPPED
                                                      : 0;
        if (flaws[k]) {
            atomic_or(has_flaws, 1);
        }
    }
}

INLINE bool is_finite(local const Ledger *ledger) {
    bool found = true;
    for (uint k = 0; k < VECTORS; k++) {
        found &= ledger->exponents[k] != NOT_FINITE;
    }
    return found;
}

INLINE void orthogonalise(Source *source, global Complex *block, local Complex *stage,
                          Matrix matrix, local Ledger *ledger) {
    bool is_input = true, is_done = false;
    for (uint pass = 0; pass < MOST_PASSES && !is_done; pass++) {
        find_gram(source, stage, matrix);
        note_norms(matrix, is_input, ledger);
        // Input that is out of range is only rescaled. PoCL fails on barriers within these
        // branches.
        const GroupFlag only_rescales = pass == 0 && ledger->is_out_of_range;
        eliminate(matrix, ledger);
        only_rescales ? find_exponents(source, ledger) : judge_pivots(matrix, is_input, ledger);
        barrier(CLK_LOCAL_MEM_FENCE);
        Complex probes[OWN_PROBES];
        project_probes(matrix, ledger, probes);
        barrier(CLK_LOCAL_MEM_FENCE);
        only_rescales ? choose_exact_scales(ledger) : choose_scales(matrix, ledger);
        is_done = only_rescales ? !is_finite(ledger) : ledger->finished == VECTORS;
        barrier(MATRIX_FENCE);
        store_probes(probes, ledger);
        write_factor(matrix, only_rescales ? 0 : ledger->trusted, ledger);
        solve(source, stage, matrix, block);
        FOR_GROUP(k, VECTORS) {
            source->columns[k] = entry_at(block, k, 0);
        }
        source->is_basis = true, is_input = only_rescales;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

KERNEL void transfer_orthogonalise(ARGUMENTS) {
    local Complex stage[STAGE_LENGTH];
    local Column columns[VECTORS];
    local Ledger ledger;
#if MATRIX_IS_LOCAL
    local Complex matrix[VECTORS][MATRIX_PITCH] __attribute__((aligned(16)));
#else
    const Matrix matrix = (Matrix)matrices + get_group_id(0) * VECTORS;
#endif
    for (uint index = get_group_id(0); index < count; index += get_num_groups(0)) {
        if (get_local_id(0) == 0) {
            EACH_MEMBER(LIST_VECTOR);
            ledger.is_out_of_range = 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        Source source = {columns, first + index, false};
        orthogonalise(&source, block_at(basis, index), stage, matrix, &ledger);
        report(&ledger, source.block, flaws, has_flaws);
    }
}
