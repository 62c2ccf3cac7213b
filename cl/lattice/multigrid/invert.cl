// A group completes the site term X of a coarse site, and inverts it by Gauss-Jordan elimination.
// X is the operator within one block, which keeps it far from singular, so it needs no pivoting. A
// vector that a block has lost has zeros in both.

KERNEL void coarse_invert(ARGUMENTS) {
    local Complex pivot_row[COARSE_NUMBERS], pivot_column[COARSE_NUMBERS];
    const Field from = FIELD(couplings), direct = FIELD(term), inverted = FIELD(inverse);
    const uint4 site = box_site(from.extents, get_group_id(0));
    global const Complex *part = coupling(numbers_at(&from, site, 0), SITE_TERM, COARSE_NUMBERS);
    global Complex *matrix = numbers_array(numbers_at(&inverted, site, 0));
    FOR_GROUP(i, COARSE_NUMBERS * COARSE_NUMBERS) {
        numbers_array(numbers_at(&direct, site, 0))[i] = matrix[i] =
            part[i] + mirrored_entry(part, i % COARSE_NUMBERS, i / COARSE_NUMBERS);
    }
    LOOP for (uint k = 0; k < COARSE_NUMBERS; k++) {
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        FOR_GROUP(i, COARSE_NUMBERS) {
            const Complex pivot = matrix[k * COARSE_NUMBERS + k];
            const Complex reciprocal = any(pivot != 0) ? divided((Complex)(1, 0), pivot) : 0;
            pivot_row[i] = i == k ? reciprocal : times(reciprocal, matrix[i * COARSE_NUMBERS + k]);
            pivot_column[i] = i == k ? (Complex)(-1, 0) : matrix[k * COARSE_NUMBERS + i];
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        FOR_GROUP(i, COARSE_NUMBERS * COARSE_NUMBERS) {
            const uint row = i % COARSE_NUMBERS, column = i / COARSE_NUMBERS;
            matrix[i] = add_product(row == k || column == k ? 0 : matrix[i], -pivot_column[row],
                                    pivot_row[column]);
        }
    }
}
