// Where a colour-spinor field's numbers are. No other file knows.
//
// One chirality follows the other. Within each, sites come in tiles, so that the usual multigrid
// blocks are contiguous, and each site has its COMPONENTS together.
// Defines: LATTICE, as a uint4; SPINS and COLOURS.

#define LONGEST_TILE 4
// Without pairs of spins, a site's parity is its chirality.
#define IS_STAGGERED (SPINS % 2)
#define COMPONENTS (IS_STAGGERED ? SPINS * COLOURS : SPINS * COLOURS / 2)

INLINE uint volume(uint4 box) {
    return box.x * box.y * box.z * box.w;
}

INLINE uint parity(uint4 site) {
    return (site.x + site.y + site.z + site.w) % 2;
}

INLINE uint lexicographic_index(uint4 site, uint4 box) {
    return site.x + box.x * (site.y + box.y * (site.z + box.z * site.w));
}

INLINE uint4 lexicographic_site(uint index, uint4 box) {
    const uint y = index / box.x, z = y / box.y;
    return (uint4)(index % box.x, y % box.y, z % box.z, z / box.z);
}

// Powers of two that divide the extents.
INLINE uint4 tile_of(uint4 box) {
    const uint4 capped = box | LONGEST_TILE;
    return capped & -capped;
}

// As in lexicographic order, sites 2n and 2n + 1 differ in parity.
INLINE uint tiled_index(uint4 site, uint4 box) {
    const uint4 tile = tile_of(box);
    return lexicographic_index(site / tile, box / tile) * volume(tile) +
           lexicographic_index(site % tile, tile);
}

INLINE uint4 tiled_site(uint index, uint4 box) {
    const uint4 tile = tile_of(box);
    return lexicographic_site(index / volume(tile), box / tile) * tile +
           lexicographic_site(index % volume(tile), tile);
}

INLINE uint place_of(uint4 site, uint chirality, uint component) {
    const uint sites = (volume(LATTICE) + IS_STAGGERED) >> IS_STAGGERED;
    const uint index = tiled_index(site, LATTICE) >> IS_STAGGERED;
    return (chirality * sites + index) * COMPONENTS + component;
}
