// One stage of the gradient flow, or one step of stout smearing, with a thread for each link:
//     X <- memory X + step Z(U),    U <- exp(weight X) U.
// Defines: HAS_RECTANGLES.

#define TILE_SITES (MAX_THREADS / DIRECTIONS)
#define OTHER_DIRECTIONS (DIRECTIONS - 1)
#define RECTANGLE_SHAPES 3
#define RECTANGLE_WEIGHT (-1 / (Real)12)

typedef struct {
    Real memory;
    Real step;
    Real weight;
} Stage;

INLINE void add_staple(Link *sum, const Site *site, uint mu, uint nu, int side) {
    const Link short_way = staple(site, mu, nu, side);
    add_su3(sum, HAS_RECTANGLES ? 1 - 8 * RECTANGLE_WEIGHT : 1, &short_way);
}

// All paths share one piece of code. Written out, they would take more registers than there are.
INLINE void add_rectangles(Link *sum, const Site *site, uint mu) {
    LOOP for (uint turn = 0; turn < OTHER_DIRECTIONS * 2 * RECTANGLE_SHAPES; turn++) {
        const uint nu = mu ^ (1 + turn / (2 * RECTANGLE_SHAPES)), shape = turn % RECTANGLE_SHAPES;
        const int side = turn / RECTANGLE_SHAPES % 2 ? ACROSS : -ACROSS;
        // Two steps to the side; or one, and a step too far ahead, or a step back first.
        const bool overshoots = shape == 1, starts_back = shape == 2;
        int2 place = 0;
        Link path = take_step(site, mu, nu, &place, starts_back ? -ALONG : side);
        extend(&path, site, mu, nu, &place, overshoots ? ALONG : side);
        extend(&path, site, mu, nu, &place, ALONG);
        extend(&path, site, mu, nu, &place, starts_back ? ALONG : -side);
        extend(&path, site, mu, nu, &place, overshoots ? -ALONG : -side);
        add_su3(sum, RECTANGLE_WEIGHT, &path);
    }
}

INLINE Link staple_sum(const Site *site, uint mu) {
    Link sum = {0};
    LOOP for (uint turn = 1; turn <= OTHER_DIRECTIONS; turn++) {
        // Two directions take their common plane at the same time.
        add_staple(&sum, site, mu, mu ^ turn, ACROSS);
        add_staple(&sum, site, mu, mu ^ turn, -ACROSS);
    }
#if HAS_RECTANGLES
    add_rectangles(&sum, site, mu);
#endif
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
