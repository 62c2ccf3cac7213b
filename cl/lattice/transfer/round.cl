// Copies the rows of the basis that even fields need, with 16 bits. A thread takes a row of a
// block.
KERNEL void transfer_round(ARGUMENTS) {
    const uint index = get_global_id(0) / ROWS, row = get_global_id(0) % ROWS;
    if (index >= count) {
        return;
    }
    global Complex *block = block_at(basis, index);
    for (uint vector = 0; vector < VECTORS; vector += 2) {
        const float4 pair =
            (float4)(*entry_at(block, vector, row), *entry_at(block, vector + 1, row));
        rounded[((size_t)index * VECTORS + vector) / 2 * ROWS + row] =
            as_float2(convert_short4_sat_rte(pair * SHRT_MAX));
    }
}
