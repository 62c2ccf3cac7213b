// The order in which threads visit the sites of one parity: brick by brick through a TILE, and
// tiles in the order of COLUMNS.

// Visit number `number`. In a field whose extent along x is odd, every site has one, whatever its
// parity.
INLINE uint4 tiles_site(const Field *field, uint parity, uint number) {
    const uint stride = field->brick.x > 1 ? 2 : 1, tile_sites = box_volume(TILE) / stride;
    const Visit visit = columns_visit(COLUMNS, number / tile_sites);
    const uint4 corner =
        site_with(box_site(field->extents / TILE, visit.tile), TIME, visit.step) * TILE;
    uint4 site = corner + box_tiled_site(TILE, field->brick, number % tile_sites * stride);
    site.x += stride > 1 && site_parity(site) != parity;
    return site;
}
