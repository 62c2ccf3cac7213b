// The Gram matrix of a block. Its rows pass through local memory, STAGE_ROWS at a time. A thread
// sums a TILE x TILE piece of the matrix over one of SLICES interleaved sets of rows.
// Defines: STAGE_PITCH, which is odd and at least SIDE * TILE; KEEPS_ROWS, if all rows stay there.

// A tile's rows, and its columns, are SIDE apart, which spreads neighbouring threads over the
// banks.
#define SIDE PARTS(VECTORS, TILE)
#define TILES (SIDE * (SIDE + 1) / 2)
#define TILES_AT_ONCE LESSER(TILES, MAX_THREADS)
#define TILES_PER_THREAD PARTS(TILES, TILES_AT_ONCE)

#define THREADS_PER_ROW LESSER(VECTORS, MAX_THREADS < STAGE_ROWS ? 1 : MAX_THREADS / STAGE_ROWS)
#define LOADS_PER_THREAD PARTS(VECTORS, THREADS_PER_ROW)

// A thread sums its rows of a stage, then the stages, with their rounding errors if they are many.
// Last come the slices.
#define STAGES PARTS(ROWS, STAGE_ROWS)
#define IS_LONG (STAGES > 16)
// The most roundings of an entry, of which a complex product has two.
#define GRAM_ROUNDINGS (2 * PARTS(STAGE_ROWS, SLICES) + (IS_LONG ? 2 : STAGES) + SLICES)

typedef struct {
    Complex at[TILE][TILE];
} Tile;

// The first row and column of a tile. Of each tile and its mirror image, one has a number.
INLINE uint2 tile_corner(uint tile) {
    return (uint2)(tile % SIDE, (tile % SIDE + tile / SIDE) % SIDE);
}

INLINE void stage_rows(const Source *source, uint first, local Complex *stage) {
    FOR_GROUP(load, STAGE_ROWS * THREADS_PER_ROW) {
        // The remainder changes nothing, but tells the compiler the range.
        const uint row = load % STAGE_ROWS,
                   start = load / STAGE_ROWS % THREADS_PER_ROW * LOADS_PER_THREAD;
        const uint count = THREADS_PER_ROW * LOADS_PER_THREAD == VECTORS
                               ? LOADS_PER_THREAD
                               : sub_sat((uint)VECTORS, start);
        if (first + row < ROWS) {
            const uint place = source_place(source, first + row);
            Complex values[LOADS_PER_THREAD];
            UNROLL for (uint i = 0; i < LOADS_PER_THREAD; i++) {
                values[i] = source_value(source, i < count ? start + i : 0, place);
            }
            local Complex *own = stage + row * STAGE_PITCH + start;
            UNROLL for (uint i = 0; i < LOADS_PER_THREAD; i++) {
                if (i < count) {
                    own[i] = values[i];
                }
            }
            if (LOOKS_AHEAD) {
                source_fetch(source, first + STAGE_ROWS + row, start, LOADS_PER_THREAD);
            }
        }
    }
}

INLINE void add_row(Tile *sums, uint2 corner, local const Complex *row) {
    Complex right[TILE];
    UNROLL for (uint j = 0; j < TILE; j++) {
        right[j] = row[corner.y + j * SIDE];
    }
    UNROLL for (uint i = 0; i < TILE; i++) {
        const Complex left = conjugate(row[corner.x + i * SIDE]);
        UNROLL for (uint j = 0; j < TILE; j++) {
            sums->at[i][j] = add_product(sums->at[i][j], left, right[j]);
        }
    }
}

INLINE void settle_tile(Tile *totals, Tile *run) {
    UNROLL for (uint i = 0; i < TILE * TILE; i++) {
        Complex *own = &run->at[i / TILE][i % TILE];
        settle(&totals->at[i / TILE][i % TILE], own);
        *own = IS_LONG ? *own : (Complex)0;
    }
}

// Adds up the slices of the TILES_AT_ONCE tiles from `first` on, into the upper triangle.
INLINE void store_tiles(const Tile *own, uint first, local Complex *stage, Matrix gram) {
    UNROLL for (uint i = 0; i < TILE; i++) {
        UNROLL for (uint j = 0; j < TILE; j++) {
            stage[j * MAX_THREADS + get_local_id(0)] = own->at[i][j];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        FOR_GROUP(entry, TILE * TILES_AT_ONCE) {
            const uint j = entry / TILES_AT_ONCE, tile = entry % TILES_AT_ONCE;
            Complex sum = 0;
            for (uint slice = 0; slice < SLICES; slice++) {
                sum += stage[j * MAX_THREADS + slice * TILES_AT_ONCE + tile];
            }
            const uint2 corner = tile_corner(first + tile), at = corner + (uint2)(i, j) * SIDE;
            if (first + tile < TILES && max(at.x, at.y) < VECTORS) {
                if (at.x <= at.y) {
                    gram[at.x][at.y] = sum;
                } else if (corner.x != corner.y) {
                    gram[at.y][at.x] = conjugate(sum);
                }
            }
        }
        barrier(MATRIX_FENCE);
    }
}

#if TILES_PER_THREAD <= 4
#define FOR_OWN_TILES(own) UNROLL for (uint own = 0; own < TILES_PER_THREAD; own++)
#else
#define FOR_OWN_TILES(own) for (uint own = 0; own < TILES_PER_THREAD; own++)
#endif

INLINE void find_gram(const Source *source, local Complex *stage, Matrix gram) {
    const uint tile = (uint)get_local_id(0) % TILES_AT_ONCE;
    const uint slice = (uint)get_local_id(0) / TILES_AT_ONCE;
    Tile totals[TILES_PER_THREAD] = {0}, runs[TILES_PER_THREAD] = {0};
    for (uint first = 0; first < ROWS; first += STAGE_ROWS) {
        stage_rows(source, first, stage);
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint rows = slice < SLICES ? min(ROWS - first, (uint)STAGE_ROWS) : 0;
        FOR_OWN_TILES(own) {
            const uint2 corner = tile_corner(own * TILES_AT_ONCE + tile);
            for (uint row = slice; row < rows; row += SLICES) {
                add_row(&runs[own], corner, stage + row * STAGE_PITCH);
            }
            settle_tile(&totals[own], &runs[own]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    FOR_OWN_TILES(own) {
        store_tiles(&totals[own], own * TILES_AT_ONCE, stage + KEEPS_ROWS * ROWS * STAGE_PITCH,
                    gram);
    }
}
