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
