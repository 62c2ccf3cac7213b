// Where a gauge field's links are. No other file knows.
//
// A field is one or more slabs of whole time slices. Within a slice, sites are in lexicographic
// runs of RUN_SITES, and a run holds each matrix element for all of its sites together.
// Defines: RUN_SITES.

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

// A site's place in its slice.
INLINE uint site_at(const Slab *slab, uint x, uint y, uint z) {
    const uint index = x + slab->extents[0] * (y + slab->extents[1] * z);
    return index / RUN_SITES * (RUN_SITES * DIRECTIONS * LINK_ELEMENTS) + index % RUN_SITES;
}

INLINE uint slice_work(const Slab *slab) {
    return slab->size[0] * slab->size[1] * slab->size[2];
}

// The place of the `index`th of the sites to work on in a slice.
INLINE uint nth_site(const Slab *slab, uint index) {
    const uint row = index / slab->size[0];
    return site_at(slab, slab->origin[0] + index % slab->size[0],
                   slab->origin[1] + row % slab->size[1], slab->origin[2] + row / slab->size[1]);
}

INLINE global Complex *element_at(Slice slice, uint site, uint mu, uint element) {
    return slice + site + (mu * LINK_ELEMENTS + element) * RUN_SITES;
}

INLINE Link load_link(Slice slice, uint site, uint mu) {
    Link u;
    UNROLL for (uint i = 0; i < LINK_ELEMENTS; i++) {
        u.at[i / COLOURS][i % COLOURS] = *element_at(slice, site, mu, i);
    }
    if (ROWS < COLOURS) {
        complete(&u);
    }
    return u;
}

INLINE void store_link(Slice slice, uint site, uint mu, const Link *u) {
    UNROLL for (uint i = 0; i < LINK_ELEMENTS; i++) {
        *element_at(slice, site, mu, i) = u->at[i / COLOURS][i % COLOURS];
    }
}
