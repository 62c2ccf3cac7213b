// The couplings of the coarse operator R M P. A group sums one chirality's rows of one of them,
// over the BLOCK of a coarse site or over one of its faces. It takes STAGE_PIECES at a time: its
// threads apply the operator to each vector there, and then each multiplies out a tile of the
// matrix. Defines: TILE_ROWS and TILE_COLUMNS.

#define ROW_TILES (VECTORS / TILE_ROWS)
#define TILES (ROW_TILES * (COARSE_NUMBERS / TILE_COLUMNS))
#define OWN_TILES PARTS(TILES, MAX_THREADS)

// One of the finer level's numbers: in each vector, and in the image of each column of P. The
// padding spreads the pieces over the banks.
typedef struct __attribute__((aligned(16))) {
    Complex vectors[VECTORS], images[COARSE_NUMBERS], padding[2];
} StagedRow;

typedef Complex Tile[TILE_COLUMNS][TILE_ROWS];

// What a group sums.
typedef struct {
    uint4 coarse_site;
    uint term, chirality;
} Part;

INLINE uint site_pieces(const Finer *finer) {
    return finer->vectors.numbers / 2 / PIECE_NUMBERS;
}

// The extents of its block or face.
INLINE uint4 part_box(Part part) {
    return site_with(BLOCK, part.term, 1);
}

// One parity comes after the other where it can, as they do in memory.
INLINE Piece part_piece(const Finer *finer, Part part, uint number) {
    const uint4 box = part_box(part);
    const uint index = number / site_pieces(finer), pairs = box_volume(box) / 2;
    const uint4 inner = box_volume(box) % 2 ? box_site(box, index)
                                            : box_parity_site(box, index >= pairs, index % pairs);
    const uint piece = part.chirality * site_pieces(finer) + number % site_pieces(finer);
    return (Piece){part.coarse_site * BLOCK + (BLOCK - box) + inner, part.chirality,
                   piece * PIECE_NUMBERS};
}

// A hop within the block belongs to the site term, where it has the sign that it has in M.
INLINE void add_direction(Complex *same, Complex *other, const Finer *finer, Piece piece, uint term,
                          uint vector, uint mu) {
    const bool is_within = (site_coordinate(piece.site, mu) + 1) % site_coordinate(BLOCK, mu);
    if (term == (is_within ? SITE_TERM : mu)) {
        add_hop(same, other, finer, piece,
                numbers_beside(&finer->vectors, finer->halo, piece.site, mu, true, vector), mu,
                is_within ? -1 : 1);
    }
}

// Pieces past the last are zero.
INLINE void stage_piece(local StagedRow *stage, const Finer *finer, Part part, uint number,
                        uint vector, bool is_piece) {
    Complex own[PIECE_NUMBERS] = {0}, same[PIECE_NUMBERS] = {0}, other[PIECE_NUMBERS] = {0};
    if (is_piece) {
        const Piece piece = part_piece(finer, part, number);
        const SiteNumbers here = numbers_at(&finer->vectors, piece.site, vector);
        load_numbers(&finer->vectors, here, piece.first, PIECE_NUMBERS, own);
        if (part.term == SITE_TERM) {
            add_site_term(same, other, finer, piece, here);
        }
        // Not a loop: Intel's compiler would keep the sums in memory.
        add_direction(same, other, finer, piece, part.term, vector, 0);
        add_direction(same, other, finer, piece, part.term, vector, 1);
        add_direction(same, other, finer, piece, part.term, vector, 2);
        add_direction(same, other, finer, piece, part.term, vector, TIME);
    }
    UNROLL for (uint i = 0; i < PIECE_NUMBERS; i++) {
        local StagedRow *row = stage + i * STAGE_PIECES + number % STAGE_PIECES;
        row->vectors[vector] = conjugate(own[i]);
        row->images[part.chirality * VECTORS + vector] = same[i];
        row->images[(1 - part.chirality) * VECTORS + vector] = other[i];
    }
}

INLINE void add_stage(Tile sums, local const StagedRow *stage, uint tile) {
    const uint first_row = tile % ROW_TILES * TILE_ROWS,
               first_column = tile / ROW_TILES * TILE_COLUMNS;
    LOOP for (uint start = 0; start < STAGE_PIECES * PIECE_NUMBERS; start += PIECE_NUMBERS) {
        UNROLL for (uint k = 0; k < PIECE_NUMBERS; k++) {
            local const StagedRow *row = stage + start + k;
            UNROLL for (uint i = 0; i < TILE_COLUMNS * TILE_ROWS; i++) {
                Complex *sum = &sums[i / TILE_ROWS][i % TILE_ROWS];
                *sum = add_product(*sum, row->vectors[first_row + i % TILE_ROWS],
                                   row->images[first_column + i / TILE_ROWS]);
            }
        }
    }
}

INLINE void store_tile(global Complex *rows, const Tile sums, uint tile) {
    UNROLL for (uint i = 0; i < TILE_COLUMNS * TILE_ROWS; i++) {
        const uint row = tile % ROW_TILES * TILE_ROWS + i % TILE_ROWS,
                   column = tile / ROW_TILES * TILE_COLUMNS + i / TILE_ROWS;
        rows[column * COARSE_NUMBERS + row] = sums[i / TILE_ROWS][i % TILE_ROWS];
    }
}

KERNEL void coarse_galerkin(ARGUMENTS) {
    local StagedRow stage[STAGE_PIECES * PIECE_NUMBERS];
    const Field coarse = FIELD(couplings);
    Finer finer = {FIELD(vectors), halo, FIELD(terms0), .kappa = kappa,
                   .forward_sign = forward_sign};
#if HAS_TERM
    finer.site_term = FIELD(terms1);
#endif
    const uint matrix = (uint)get_group_id(0) / 2;
    const Part part = {box_site(coarse.extents, matrix / (SITE_TERM + 1)), matrix % (SITE_TERM + 1),
                       (uint)get_group_id(0) % 2};
    const uint pieces = box_volume(part_box(part)) * site_pieces(&finer);

    Tile sums[OWN_TILES] = {0};
    LOOP for (uint start = 0; start < pieces; start += STAGE_PIECES) {
        LOOP FOR_GROUP(task, STAGE_PIECES * VECTORS) {
            const uint number = start + task % STAGE_PIECES;
            stage_piece(stage, &finer, part, number, task / STAGE_PIECES, number < pieces);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        FOR_OWN(own, tile, TILES) {
            add_stage(sums[own], stage, tile);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    global Complex *entries =
        coupling(numbers_at(&coarse, part.coarse_site, 0), part.term, COARSE_NUMBERS);
    FOR_OWN(own, tile, TILES) {
        store_tile(entries + part.chirality * VECTORS, sums[own], tile);
    }
}
