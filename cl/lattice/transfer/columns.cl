// Copies the columns of the basis to the members of a fine field. A thread takes a row of a block.
KERNEL void transfer_columns(ARGUMENTS) {
    const uint index = get_global_id(0) / ROWS, row = get_global_id(0) % ROWS;
    if (index >= count) {
        return;
    }
    const uint place = row_place(first + index, row);
    for (uint vector = 0; vector < VECTORS && !is_gap(place); vector++) {
        MEMBER_NUMBERS(fine, 0, vector)[place] = *entry_at(block_at(basis, index), vector, row);
    }
}
