// A block is one chirality of a box of sites: a matrix of ROWS rows and VECTORS columns.
//
// The basis holds block after block, each column after column. Blocks are in the order of the
// coarse field, whose number `block * VECTORS + vector` therefore belongs to that column. Defines:
// BLOCK, as a uint4; ROWS, VECTORS and PANEL; EACH_FIELD(f), which is f(0) f(1) and so on.

// Half the staggered blocks of an odd volume lack their last site.
#define HAS_GAPS (IS_STAGGERED && volume(BLOCK) % 2)
#define GAP UINT_MAX

#define PARTS(whole, part) (((whole) + (part) - 1) / (part))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))

#define COARSE (LATTICE / BLOCK)
// Restricting and prolonging take their BATCH fields BATCH_PANEL at a time.
#define BATCH_PANELS PARTS(BATCH, BATCH_PANEL)

INLINE uint chirality_of(uint block) {
    return block / volume(COARSE);
}

INLINE uint4 coarse_site(uint block) {
    return tiled_site(block % volume(COARSE), COARSE);
}

// The place in a fine field of a block's row.
INLINE uint row_place(uint block, uint row) {
    const uint chirality = chirality_of(block);
    const uint4 corner = coarse_site(block) * BLOCK;
    uint index = row / COMPONENTS << IS_STAGGERED;
    if (IS_STAGGERED) {
        index += parity(corner + tiled_site(index, BLOCK)) != chirality;
    }
    if (HAS_GAPS && index == volume(BLOCK)) {
        return GAP;
    }
    return place_of(corner + tiled_site(index, BLOCK), chirality, row % COMPONENTS);
}

INLINE bool is_gap(uint place) {
    return HAS_GAPS && place == GAP;
}

INLINE Complex read_place(global const Complex *field, uint place) {
    return is_gap(place) ? (Complex)0 : field[place];
}

// Columns are taken PANEL at a time, and the last panel may reach past them.
INLINE bool is_column(uint vector) {
    return VECTORS % PANEL == 0 || vector < VECTORS;
}

INLINE global Complex *block_at(global Complex *basis, uint index) {
    return basis + (size_t)index * VECTORS * ROWS;
}

INLINE global Complex *entry_at(global Complex *block, uint vector, uint row) {
    return block + (size_t)vector * ROWS + row;
}

// Moves a run's sum into the total, and leaves the rounding error to start the next run.
INLINE void settle(Complex *total, Complex *run) {
    const Complex sum = *total + *run;
    *run -= sum - *total;
    *total = sum;
}
