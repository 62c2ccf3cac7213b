// Paths of SU(3) links in a plane around a site. A group takes a tile: a run of the sites that
// `sites` has in one slice.

// The most steps that a path goes from its site.
#define REACH 2

typedef struct {
    Field links;
    uint4 at;
    uint index;
} Site;

INLINE uint slice_volume(BoxArgument sites) {
    return sites.size.x * sites.size.y * sites.size.z;
}

// Site number `number` of those that `sites` has in its slice number `t`.
INLINE Site site_in(Field links, BoxArgument sites, uint number, uint t) {
    const uint4 at = sites.origin + site_with(box_site(sites.size, number), TIME, t);
    return (Site){links, at, field_index(&links, at)};
}

// What that many steps along `mu` add to a site's index.
INLINE uint shift(const Site *site, uint mu, int steps) {
    const uint from = site_coordinate(site->at, mu);
    uint to = from;
    UNROLL for (int step = 0; step < REACH; step++) {
        to = step < steps    ? field_next(&site->links, mu, to, true)
             : step < -steps ? field_next(&site->links, mu, to, false)
                             : to;
    }
    return field_shift(&site->links, mu, from, to);
}

INLINE void step_back(Site *site, uint mu) {
    site->index += shift(site, mu, -1);
    site->at = field_neighbour(&site->links, site->at, mu, false);
}

// The link that leaves the site `along` steps along mu and `across` steps along nu.
INLINE Link link_at(const Site *site, uint mu, uint nu, int along, int across, uint direction) {
    const uint index = site->index + shift(site, mu, along) + shift(site, nu, across);
    return gauge_load_su3(&site->links, index, direction);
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
        u = su3_adjoint(&u);
    }
    return u;
}

// Only the first two rows of a path are ever read, so the compiler drops the last of these
// products.
INLINE void extend(Link *path, const Site *site, uint mu, uint nu, int2 *place, int step) {
    const Link next = take_step(site, mu, nu, place, step);
    *path = su3_product(path, &next);
}

// The three links that lead round to the next site along mu, through `side`, which is ACROSS or
// -ACROSS.
INLINE Link staple(const Site *site, uint mu, uint nu, int side) {
    int2 place = 0;
    Link path = take_step(site, mu, nu, &place, side);
    extend(&path, site, mu, nu, &place, ALONG);
    extend(&path, site, mu, nu, &place, -side);
    su3_complete(&path);
    return path;
}
