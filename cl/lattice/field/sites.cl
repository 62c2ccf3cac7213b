// Sites and boxes of a four-dimensional lattice. Both are a uint4 of x, y, z and t.

#define DIRECTIONS 4
#define TIME 3

INLINE uint site_coordinate(uint4 site, uint mu) {
    return mu < 2 ? (mu == 0 ? site.x : site.y) : (mu == 2 ? site.z : site.w);
}

// `site` with another coordinate along mu.
INLINE uint4 site_with(uint4 site, uint mu, uint coordinate) {
    return select(site, (uint4)coordinate, (uint4)(0, 1, 2, 3) == mu);
}

// 0 if it is even, 1 if it is odd.
INLINE uint site_parity(uint4 site) {
    return (site.x + site.y + site.z + site.w) % 2;
}

INLINE uint box_volume(uint4 box) {
    return box.x * box.y * box.z * box.w;
}

// A site's number in lexicographic order.
INLINE uint box_index(uint4 box, uint4 site) {
    return site.x + box.x * (site.y + box.y * (site.z + box.z * site.w));
}

// The inverse.
INLINE uint4 box_site(uint4 box, uint index) {
    const uint y = index / box.x, z = y / box.y;
    return (uint4)(index % box.x, y % box.y, z % box.z, z / box.z);
}

// A site's number if the box is cut into tiles, with lexicographic order among and within them.
INLINE uint box_tiled_index(uint4 box, uint4 tile, uint4 site) {
    return box_index(box / tile, site / tile) * box_volume(tile) + box_index(tile, site % tile);
}

// The inverse.
INLINE uint4 box_tiled_site(uint4 box, uint4 tile, uint index) {
    return box_site(box / tile, index / box_volume(tile)) * tile +
           box_site(tile, index % box_volume(tile));
}

// Site number `index` among those of one parity in a box of even volume. Lexicographic sites 2n and
// 2n + 1 are number n of the two parities.
INLINE uint4 box_parity_site(uint4 box, uint parity, uint index) {
    return box_site(box, 2 * index + (site_parity(box_site(box, 2 * index)) != parity));
}
