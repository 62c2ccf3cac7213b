// One stage of the gradient flow, or one step of stout smearing, with a thread for each link:
//     X <- memory X + step Z(U),    U <- exp(weight X) U.
// Defines: HAS_RECTANGLES.

#define TILE_SITES (MAX_THREADS / DIRECTIONS)
#define RECTANGLE_WEIGHT ((Real) - 1 / 12)

typedef struct {
    Real memory;
    Real step;
    Real weight;
} Stage;

INLINE void add_staples(Link *sum, const Site *site, uint mu, uint nu, int side) {
    const Link short_way = staple(site, mu, nu, side);
    add_multiple(sum, HAS_RECTANGLES ? 1 - 8 * RECTANGLE_WEIGHT : 1, &short_way);
#if HAS_RECTANGLES
    const Path rectangles[] = {{{side, side, ALONG, -side, -side}},
                               {{side, ALONG, ALONG, -side, -ALONG}},
                               {{-ALONG, side, ALONG, ALONG, -side}}};
    UNROLL for (uint i = 0; i < 3; i++) {
        const Link long_way = follow(site, mu, nu, rectangles[i]);
        add_multiple(sum, RECTANGLE_WEIGHT, &long_way);
    }
#endif
}

INLINE Link staple_sum(const Site *site, uint mu) {
    Link sum = {0};
    LOOP for (uint turn = 1; turn < DIRECTIONS; turn++) {
        // Two directions take their common plane at the same time.
        const uint nu = mu ^ turn;
        add_staples(&sum, site, mu, nu, ACROSS);
        add_staples(&sum, site, mu, nu, -ACROSS);
    }
    return sum;
}

INLINE void smooth_link(const Site *site, const Slab *slab, uint mu, Stage stage, bool is_last,
                        Slice smoothed, Slice forces) {
    const Link staples = staple_sum(site, mu), u = link_at(site, mu, mu, 0, 0, mu),
               inverse = adjoint(&u);
    const Link loops = product(&staples, &inverse);
    const uint place = site_at(slab, site->at.x, site->at.y, site->at.z);

    Algebra x = algebra_part(&loops, stage.step);
    UNROLL for (uint i = 0; i < ALGEBRA_ELEMENTS; i++) {
        if (stage.memory != 0) {
            x.at[i] += stage.memory * *force_at(forces, slab, site->at, mu, i);
        }
    }
    UNROLL for (uint i = 0; i < ALGEBRA_ELEMENTS; i++) {
        if (!is_last) {
            *force_at(forces, slab, site->at, mu, i) = x.at[i];
        }
    }
    const Link turn = exponential(scaled(x, stage.weight));
    Link result = product(&turn, &u);
    if (is_last) {
        restore(&result);
    }
    store_rows(slice_at(smoothed, slab, site->at.w), place, mu, &result, is_last ? ROWS : 2);
}

// After the last stage of a step, X is not needed, and the links are for others to read.
KERNEL void gauge_smooth(STENCIL_ARGUMENTS, Slice smoothed, Slice forces, Stage stage,
                         uint is_last) {
    const Tile tile = own_tile(&slab, tiles);
    const uint index = tile.number * TILE_SITES + (uint)get_local_id(0) % TILE_SITES,
               mu = (uint)get_local_id(0) / TILE_SITES;
    if (index < slice_work(&slab) && mu < DIRECTIONS) {
        const Site site = SITE_AT(index, tile.slice);
        smooth_link(&site, &slab, mu, stage, is_last, smoothed, forces);
    }
}
