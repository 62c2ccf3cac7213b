// Paths of SU(3) links in a plane around a site. Defines: IS_OPEN or IS_ANTIPERIODIC, for time.

// The most steps that a path goes from its site.
#define REACH 2

typedef struct {
    Field links;
    uint4 at;
    uint index;
    // Bit `REACH + n` tells whether the slice n steps ahead is the whole lattice's last.
    uint last_slices;
} Site;

INLINE bool is_last_slice(const Site *site, int steps) {
    return site->last_slices >> (REACH + steps) & 1;
}

INLINE bool is_on_open_boundary(const Site *site) {
    return IS_OPEN && (is_last_slice(site, 0) || is_last_slice(site, -1));
}

// -1 if the link along `direction`, that many slices ahead, has the quarks' sign folded into it.
INLINE Real folded_sign(const Site *site, int steps, uint direction) {
    return IS_ANTIPERIODIC && direction == TIME && is_last_slice(site, steps) ? -1 : 1;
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
    site->last_slices <<= mu == TIME;
}

// The link that leaves the site `along` steps along mu and `across` steps along nu, without any
// sign.
INLINE Link link_at(const Site *site, uint mu, uint nu, int along, int across, uint direction) {
    const uint index = site->index + shift(site, mu, along) + shift(site, nu, across);
    const uint parity = site_parity(site->at) ^ (along + across & 1);
    Link u =
        gauge_load_rows(&site->links, field_place(&site->links, index, parity, 0), direction, 2);
    if (IS_ANTIPERIODIC) {
        su3_scale(&u, folded_sign(site, (mu == TIME) * along + (nu == TIME) * across, direction));
        su3_complete(&u);
    }
    return u;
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

// The links that lead round to the site `length` steps along mu, through `side`, which is ACROSS or
// -ACROSS.
INLINE Link staple(const Site *site, uint mu, uint nu, int side, uint length) {
    int2 place = 0;
    Link path = take_step(site, mu, nu, &place, side);
    UNROLL for (uint step = 0; step < length; step++) {
        extend(&path, site, mu, nu, &place, ALONG);
    }
    extend(&path, site, mu, nu, &place, -side);
    su3_complete(&path);
    return path;
}

// The sum of the six such staples. On an open boundary the one that leads out is zero, and the one
// that leads in counts twice.
INLINE Link staple_sum(const Site *site, uint mu, uint length) {
    Link sum = {0};
    LOOP for (uint turn = 1; turn < DIRECTIONS; turn++) {
        // Two directions take their common plane at the same time.
        const uint nu = mu ^ turn;
        const Real weight = nu == TIME && is_on_open_boundary(site) ? 2 : 1;
        const Link below = staple(site, mu, nu, -ACROSS, length);
        su3_add(&sum, weight, &below);
        const Link above = staple(site, mu, nu, ACROSS, length);
        su3_add(&sum, weight, &above);
    }
    return sum;
}
