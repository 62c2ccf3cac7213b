// A group multiplies the eight hops onto a coarse site by the inverse of its site term. The links
// have the first column of every hop, then the second of every hop, and so on.

#define HOPS (2 * DIRECTIONS)
// The rows and the columns that a thread takes at a time.
#define SIDE 4
#define SIDE_TILES (COARSE_NUMBERS / SIDE)

typedef struct {
    uint hop, first_row, first_column;
    Complex at[SIDE][SIDE];
} Tile;

INLINE Tile multiply_tile(const Field *couplings, global const Complex *halo,
                          global const Complex *inverse, uint4 site, uint number) {
    Tile tile = {number / SIDE_TILES % HOPS, number % SIDE_TILES * SIDE,
                 number / SIDE_TILES / HOPS * SIDE};
    const uint mu = tile.hop / 2;
    const bool is_forward = tile.hop % 2;
    // A hop from behind mirrors the one that goes the other way.
    global const Complex *hop =
        coupling(is_forward ? numbers_at(couplings, site, 0)
                            : numbers_beside(couplings, halo, site, mu, false, 0),
                 mu, COARSE_NUMBERS);
    for (uint k = 0; k < COARSE_NUMBERS; k++) {
        UNROLL for (uint j = 0; j < SIDE; j++) {
            const uint column = tile.first_column + j;
            const Complex entry =
                is_forward ? hop[column * COARSE_NUMBERS + k] : mirrored_entry(hop, k, column);
            UNROLL for (uint i = 0; i < SIDE; i++) {
                tile.at[j][i] = add_product(
                    tile.at[j][i], inverse[k * COARSE_NUMBERS + tile.first_row + i], entry);
            }
        }
    }
    return tile;
}

KERNEL void coarse_links(ARGUMENTS) {
    // The bits of a float, which order as the numbers do.
    local uint largest;
    const Field from = FIELD(couplings), inverted = FIELD(inverse), to = FIELD(links);
    const uint4 site = box_site(from.extents, get_group_id(0));
    global const Complex *matrix = numbers_array(numbers_at(&inverted, site, 0));
    if (get_local_id(0) == 0) {
        largest = 0;
    }
    // The first pass finds the scale of 16-bit numbers.
    LOOP for (uint is_last = to.bits > 16; is_last < 2; is_last++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        LOOP FOR_GROUP(number, HOPS * SIDE_TILES * SIDE_TILES) {
            const Tile tile = multiply_tile(&from, halo, matrix, site, number);
            UNROLL for (uint j = 0; j < SIDE; j++) {
                const uint column = (tile.first_column + j) * HOPS + tile.hop;
                if (is_last) {
                    field_store_part(&to, field_at(&to, site, 0),
                                     column * COARSE_NUMBERS + tile.first_row, SIDE, tile.at[j],
                                     as_float(largest));
                } else {
                    atomic_max(&largest, as_uint(field_largest(0, SIDE, tile.at[j])));
                }
            }
        }
    }
}
