// What the steps of one pass over a block share. `orthogonalise.cl` describes the method.
// Defines: MATRIX_IS_LOCAL, and MATRIX_PITCH, which is a whole number of panels.

#if MATRIX_IS_LOCAL
typedef local Complex (*Matrix)[MATRIX_PITCH];
#define MATRIX_FENCE CLK_LOCAL_MEM_FENCE
#else
typedef global Complex (*Matrix)[MATRIX_PITCH];
#define MATRIX_FENCE (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

typedef global const Complex *Column;

// What a pass reads: at first the null vectors, then what the pass before left in the basis.
typedef struct {
    local Column *columns;
    uint block;
    bool is_basis;
} Source;

INLINE uint source_place(const Source *source, uint row) {
    return source->is_basis ? row : row_place(source->block, row);
}

INLINE Complex source_value(const Source *source, uint vector, uint place) {
    return read_place(source->columns[vector], place);
}

// Starts `count` columns of a row on their way to the cache, if the block has that row.
INLINE void source_fetch(const Source *source, uint row, uint start, uint count) {
    const uint place = source_place(source, min(row, ROWS - 1));
    if (row < ROWS && !is_gap(place)) {
        UNROLL for (uint k = 0; k < count; k++) {
            fetch_early(source->columns[min(start + k, VECTORS - 1u)] + place);
        }
    }
}
