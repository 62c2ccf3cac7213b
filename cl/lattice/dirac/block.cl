// The site term has a Hermitian 6 x 6 block for each chirality. A block holds its diagonal in
// pairs, and then the entries below that, row by row.

#define BLOCK_ROWS HALF_SPINOR_NUMBERS
#define BLOCK_NUMBERS (BLOCK_ROWS * BLOCK_ROWS / 2)

typedef struct {
    Complex at[BLOCK_NUMBERS];
} Block;

#define FOR_LOWER_TRIANGLE(row, column)                                                            \
    UNROLL for (uint row = 0; row < BLOCK_ROWS; row++)                                             \
        UNROLL for (uint column = 0; column < BLOCK_ROWS; column++) if (column <= row)

// The place of an entry or of its conjugate.
INLINE uint block_place(uint row, uint column) {
    const uint lower = row > column ? row : column, left = row + column - lower;
    return row == column ? row / 2 : BLOCK_ROWS / 2 + lower * (lower - 1) / 2 + left;
}

INLINE Complex block_entry(const Block *block, uint row, uint column) {
    const Complex stored = block->at[block_place(row, column)];
    return row == column  ? (Complex)(row % 2 ? stored.y : stored.x, 0)
           : row > column ? stored
                          : conjugate(stored);
}

INLINE void block_set(Block *block, uint row, uint column, Complex entry) {
    Complex *stored = &block->at[block_place(row, column)];
    *stored = row > column   ? entry
              : row < column ? conjugate(entry)
              : row % 2      ? (Complex)(stored->x, entry.x)
                             : (Complex)(entry.x, stored->y);
}

INLINE Block block_load(const Field *term, FieldPlace place, uint chirality) {
    Block block;
    UNROLL for (uint i = 0; i < BLOCK_NUMBERS; i++) {
        block.at[i] = field_number(term, place, chirality * BLOCK_NUMBERS + i);
    }
    return block;
}

INLINE HalfSpinor block_times(const Block *block, HalfSpinor a) {
    HalfSpinor product;
    UNROLL for (uint row = 0; row < BLOCK_ROWS; row++) {
        Complex sum = block_entry(block, row, row).x * a.at[row];
        UNROLL for (uint column = 0; column < BLOCK_ROWS; column++) {
            if (column != row) {
                sum = add_product(sum, block_entry(block, row, column), a.at[column]);
            }
        }
        product.at[row] = sum;
    }
    return product;
}
