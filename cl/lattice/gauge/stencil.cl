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
    // Not an array, which Intel's compiler would keep in memory.
    Slice second_before, before, own, after, second_after;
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

// `near` is the slice just beyond the slab's end that way, and `far` the one after it.
INLINE Slice slice_near(const Slab *slab, Slice links, int t, Slice near, Slice far) {
    const int outside = t < 0 ? -t : t + 1 - (int)slab->slices;
    return outside == 1 ? near : outside == 2 ? far : slice_at(links, slab, t);
}

INLINE Site site_of(const Slab *slab, uint index, uint number, Slice links, Slice second_before,
                    Slice before, Slice after, Slice second_after, uint4 beyond) {
    const int t = slab->origin[TIME] + number;
    second_before = slice_at(second_before, slab, beyond.s0),
    before = slice_at(before, slab, beyond.s1);
    after = slice_at(after, slab, beyond.s2),
    second_after = slice_at(second_after, slab, beyond.s3);
    return (Site){
        .at = (uint4)(nth_coordinates(slab, index), t),
        .extents = (uint4)(slab->extents[0], slab->extents[1], slab->extents[2], 1),
        .second_before = slice_near(slab, links, t - 2, before, second_before),
        .before = slice_near(slab, links, t - 1, before, second_before),
        .own = slice_at(links, slab, t),
        .after = slice_near(slab, links, t + 1, after, second_after),
        .second_after = slice_near(slab, links, t + 2, after, second_after),
    };
}

INLINE Slice slice_from(Site site, int steps) {
    return steps == -2   ? site.second_before
           : steps == -1 ? site.before
           : steps == 1  ? site.after
           : steps == 2  ? site.second_after
                         : site.own;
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
    const Slice if_along = slice_from(*site, along), if_across = slice_from(*site, across),
                own = site->own;
    return load_su3(mu == TIME   ? if_along
                    : nu == TIME ? if_across
                                 : own,
                    place_of_index(index), direction);
}

// The steps of a path. Their signs are their senses.
#define ALONG 1
#define ACROSS 2

// The link of one step from `*place`, which counts steps along mu and nu, and moves on.
INLINE Link take_step(const Site *site, uint mu, uint nu, int2 *place, int step) {
    const bool is_along = step == ALONG || step == -ALONG;
    const int2 from = *place,
               to = *place += is_along ? (int2)(step / ALONG, 0) : (int2)(0, step / ACROSS);
    // A link belongs to its lower end.
    const int2 owner = step < 0 ? to : from;
    Link u = link_at(site, mu, nu, owner.x, owner.y, is_along ? mu : nu);
    if (step < 0) {
        u = adjoint(&u);
    }
    return u;
}

// Only the first two rows of a path are ever read, so the compiler drops the last of these
// products.
INLINE void extend(Link *path, const Site *site, uint mu, uint nu, int2 *place, int step) {
    const Link next = take_step(site, mu, nu, place, step);
    *path = product(path, &next);
}

// The three links that lead round to the next site along mu, through `side`, which is ACROSS or
// -ACROSS.
INLINE Link staple(const Site *site, uint mu, uint nu, int side) {
    int2 place = 0;
    Link path = take_step(site, mu, nu, &place, side);
    extend(&path, site, mu, nu, &place, ALONG);
    extend(&path, site, mu, nu, &place, -side);
    complete(&path);
    return path;
}
