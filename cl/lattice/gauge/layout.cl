// Where a gauge field's links are. No other file knows.
//
// A field is one or more slabs of whole time slices. Within a slice, sites are in lexicographic
// runs of RUN_SITES, and a run holds each matrix element for all of its sites together.
// Defines: RUN_SITES; ALGEBRA_ELEMENTS.

#define DIRECTIONS 4
#define TIME 3
#define LINK_ELEMENTS (ROWS * COLOURS)

typedef struct {
    // The extents with the borders, in space.
    uint extents[TIME];
    uint slices;
    // The sites to work on. Time counts from the slab's first slice.
    uint origin[DIRECTIONS];
    uint size[DIRECTIONS];
    ulong slice_elements;
} Slab;

typedef global Complex *Slice;

INLINE Slice slice_at(Slice links, const Slab *slab, uint t) {
    return links + t * slab->slice_elements;
}

// The place in a slice of its site number `index`, if each link has that many elements.
INLINE uint place_in_runs(uint index, uint elements) {
    return index / RUN_SITES * (RUN_SITES * DIRECTIONS * elements) + index % RUN_SITES;
}

INLINE uint place_of_index(uint index) {
    return place_in_runs(index, LINK_ELEMENTS);
}

INLINE uint index_at(const Slab *slab, uint x, uint y, uint z) {
    return x + slab->extents[0] * (y + slab->extents[1] * z);
}

// A site's place in its slice.
INLINE uint site_at(const Slab *slab, uint x, uint y, uint z) {
    return place_of_index(index_at(slab, x, y, z));
}

INLINE uint slice_work(const Slab *slab) {
    return slab->size[0] * slab->size[1] * slab->size[2];
}

// The coordinates of the `index`th of the sites to work on in a slice.
INLINE uint3 nth_coordinates(const Slab *slab, uint index) {
    const uint row = index / slab->size[0];
    return (uint3)(slab->origin[0] + index % slab->size[0], slab->origin[1] + row % slab->size[1],
                   slab->origin[2] + row / slab->size[1]);
}

// Its place.
INLINE uint nth_site(const Slab *slab, uint index) {
    const uint3 at = nth_coordinates(slab, index);
    return site_at(slab, at.x, at.y, at.z);
}

INLINE global Complex *element_at(Slice slice, uint site, uint mu, uint element) {
    return slice + site + (mu * LINK_ELEMENTS + element) * RUN_SITES;
}

INLINE Link load_rows(Slice slice, uint site, uint mu, uint rows) {
    Link u;
    UNROLL for (uint i = 0; i < LINK_ELEMENTS; i++) {
        if (i < rows * COLOURS) {
            u.at[i / COLOURS][i % COLOURS] = *element_at(slice, site, mu, i);
        }
    }
    if (rows < COLOURS) {
        complete(&u);
    }
    return u;
}

INLINE Link load_link(Slice slice, uint site, uint mu) {
    return load_rows(slice, site, mu, ROWS);
}

// For a link that is known to be in SU(3).
INLINE Link load_su3(Slice slice, uint site, uint mu) {
    return load_rows(slice, site, mu, 2);
}

INLINE void store_rows(Slice slice, uint site, uint mu, const Link *u, uint rows) {
    UNROLL for (uint i = 0; i < LINK_ELEMENTS; i++) {
        if (i < rows * COLOURS) {
            *element_at(slice, site, mu, i) = u->at[i / COLOURS][i % COLOURS];
        }
    }
}

// The flow's forces are laid out as links of ALGEBRA_ELEMENTS elements would be.
INLINE global Complex *force_at(Slice forces, const Slab *slab, uint4 at, uint mu, uint element) {
    const Slice slice = forces + at.w * (slab->slice_elements / LINK_ELEMENTS * ALGEBRA_ELEMENTS);
    return slice + place_in_runs(index_at(slab, at.x, at.y, at.z), ALGEBRA_ELEMENTS) +
           (mu * ALGEBRA_ELEMENTS + element) * RUN_SITES;
}
