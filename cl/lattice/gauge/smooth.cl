// One stage of the gradient flow, or one step of stout smearing, with a thread for each link:
//     X <- memory X + step Z(U),    U <- exp(weight X) U.
// Defines: HAS_RECTANGLES.

#define TILE_SITES (MAX_THREADS / DIRECTIONS)
#define OTHER_DIRECTIONS (DIRECTIONS - 1)
#define RECTANGLE_SHAPES 3
#define RECTANGLE_WEIGHT (-1 / (Real)12)

INLINE void add_staple(Link *sum, const Site *site, uint mu, uint nu, int side) {
    const Link short_way = staple(site, mu, nu, side);
    su3_add(sum, HAS_RECTANGLES ? 1 - 8 * RECTANGLE_WEIGHT : 1, &short_way);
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
        su3_add(sum, RECTANGLE_WEIGHT, &path);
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

// `step` times the force on the link `u`, which leaves the site along mu.
INLINE Algebra force_on(const Site *site, uint mu, Real step, Link *u) {
    const Link staples = staple_sum(site, mu);
    *u = link_at(site, mu, mu, 0, 0, mu);
    const Link inverse = su3_adjoint(u), loops = su3_product(&staples, &inverse);
    return algebra_part(&loops, step);
}

// After the last stage of a step, X is not needed, and the links are for others to read.
KERNEL void gauge_smooth(ARGUMENTS) {
    const Visit visit = columns_visit(columns, get_group_id(0));
    const uint number = visit.tile * TILE_SITES + (uint)get_local_id(0) % TILE_SITES,
               mu = (uint)get_local_id(0) / TILE_SITES;
    if (number >= slice_volume(sites) || mu >= DIRECTIONS) {
        return;
    }
    const Site site = site_in(FIELD(links), sites, number, visit.step);
    Link u;
    Algebra x = force_on(&site, mu, step, &u);

    const Field all_x = FIELD(forces), output = FIELD(smoothed);
    const FieldPlace place = field_place(&all_x, site.index, 0, 0);
    if (memory != 0) {
        Algebra earlier;
        field_load(&all_x, place, mu * ALGEBRA_ELEMENTS, ALGEBRA_ELEMENTS, earlier.at);
        UNROLL for (uint i = 0; i < ALGEBRA_ELEMENTS; i++) {
            x.at[i] += memory * earlier.at[i];
        }
    }
    if (!is_last) {
        field_store(&all_x, place, mu * ALGEBRA_ELEMENTS, ALGEBRA_ELEMENTS, x.at);
    }

    const Link turn = exponential(scaled(x, weight));
    Link result = su3_product(&turn, &u);
    if (is_last) {
        su3_restore(&result);
        gauge_store(&output, site.index, mu, &result);
    } else {
        gauge_store_su3(&output, site.index, mu, &result);
    }
}
