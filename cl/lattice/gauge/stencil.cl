// Paths of SU(3) links in a plane around a site.
//
// A group takes a tile: a run of the sites of one slice. The tiles of a column go through all of
// time before the next column starts, so that a slice is still in the cache when the next one needs
// it.

// The most steps that a path goes from its site.
#define REACH 2

typedef struct {
    uint per_slice;
    uint per_column;
} Tiles;

// The slices beyond a slab's ends are in the slabs before and after it, or wrap round to itself.
#define STENCIL_ARGUMENTS                                                                          \
    Slice links, Slab slab, Tiles tiles, Slice second_before, Slice before, Slice after,           \
        Slice second_after, uint4 beyond

typedef struct {
    uint4 at;
    uint4 extents;
    // From REACH before the site's own to REACH after it.
    Slice slices[2 * REACH + 1];
} Site;

INLINE uint component(uint4 values, uint mu) {
    return mu < 2 ? (mu == 0 ? values.x : values.y) : (mu == 2 ? values.z : values.w);
}

typedef struct {
    uint number;
    uint slice;
} Tile;

INLINE Tile own_tile(const Slab *slab, Tiles tiles) {
    const uint group = get_group_id(0),
               earlier = group / (tiles.per_column * slab->size[TIME]) * tiles.per_column;
    const uint width = min(tiles.per_column, tiles.per_slice - earlier),
               inner = group - earlier * slab->size[TIME];
    return (Tile){earlier + inner % width, inner / width};
}

INLINE Site site_of(const Slab *slab, uint index, uint t, Slice links, Slice second_before,
                    Slice before, Slice after, Slice second_after, uint4 beyond) {
    const Slice ends[] = {second_before, before, after, second_after};
    Site site = {(uint4)(nth_coordinates(slab, index), slab->origin[TIME] + t),
                 (uint4)(slab->extents[0], slab->extents[1], slab->extents[2], 1)};
    UNROLL for (int step = -REACH; step <= REACH; step++) {
        const int reached = site.at.w + step, past = reached - slab->slices;
        Slice start = links;
        uint slice = reached;
        UNROLL for (int end = 0; end < REACH; end++) {
            if (step < 0 && reached == end - REACH) {
                start = ends[end], slice = component(beyond, end);
            } else if (step > 0 && past == end) {
                start = ends[REACH + end], slice = component(beyond, REACH + end);
            }
        }
        site.slices[REACH + step] = slice_at(start, slab, slice);
    }
    return site;
}

// Site number `index` of those to work on in their slice number `t`.
#define SITE_AT(index, t)                                                                          \
    site_of(&slab, index, t, links, second_before, before, after, second_after, beyond)

// Moves to the site before along a direction of space.
INLINE void step_back(Site *site, uint mu) {
    const uint4 before = select(site->at, site->extents, site->at == 0) - 1;
    site->at = select(site->at, before, (uint4)(0, 1, 2, 3) == mu);
}

// What that many steps along `mu` add to a site's index in its slice.
INLINE uint shift(const Site *site, uint mu, int steps) {
    const uint4 e = site->extents;
    const uint stride = component((uint4)(1, e.x, e.x * e.y, 0), mu), extent = component(e, mu),
               from = component(site->at, mu);
    uint to = from;
    UNROLL for (int step = 0; step < REACH; step++) {
        to = step < steps    ? (to + 1 == extent ? 0 : to + 1)
             : step < -steps ? (to == 0 ? extent : to) - 1
                             : to;
    }
    return (to - from) * stride;
}

// The link that leaves the site `along` steps along mu and `across` steps along nu.
INLINE Link link_at(const Site *site, uint mu, uint nu, int along, int across, uint direction) {
    const uint4 at = site->at, e = site->extents;
    const uint index =
        at.x + e.x * (at.y + e.y * at.z) + shift(site, mu, along) + shift(site, nu, across);
    const Slice slice = site->slices[REACH];
    return load_su3(mu == TIME   ? site->slices[REACH + along]
                    : nu == TIME ? site->slices[REACH + across]
                                 : slice,
                    place_of_index(index), direction);
}

// The steps of a path. Their signs are their senses.
#define ALONG 1
#define ACROSS 2
#define LONGEST_PATH 5

typedef struct {
    int steps[LONGEST_PATH];
} Path;

// The product along a path from the site. It ends at the first zero.
INLINE Link follow(const Site *site, uint mu, uint nu, const Path path) {
    int along = 0, across = 0;
    Link whole;
    UNROLL for (uint i = 0; i < LONGEST_PATH; i++) {
        const int step = path.steps[i];
        if (step != 0) {
            // A link belongs to its lower end.
            along -= step == -ALONG, across -= step == -ACROSS;
            Link next =
                link_at(site, mu, nu, along, across, step == ALONG || step == -ALONG ? mu : nu);
            along += step == ALONG, across += step == ACROSS;
            next = step < 0 ? adjoint(&next) : next;
            whole = i == 0 ? next : product(&whole, &next);
        }
    }
    // So the products' last rows are never needed.
    complete(&whole);
    return whole;
}

// The three links that lead round to the next site along mu, through `side`, which is ACROSS or
// -ACROSS.
INLINE Link staple(const Site *site, uint mu, uint nu, int side) {
    return follow(site, mu, nu, (Path){{side, ALONG, -side}});
}
