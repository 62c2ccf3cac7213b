// One stage of the gradient flow, or one step of stout smearing, with a thread for each link:
//     X <- memory X + step Z(U),    U <- exp(weight X) U.
// Defines: HAS_RECTANGLES, and then the fields `products` are those of `gauge_rectangles`.

#define RECTANGLE_WEIGHT (-1 / (Real)12)
#define PLAQUETTE_WEIGHT (1 - 8 * RECTANGLE_WEIGHT)

// The staple that goes two steps along nu, in that sense, and one along mu.
INLINE Link tall_staple(const Site *site, const Field *double_links, uint mu, uint nu, int sense) {
    const uint lower = site->index + shift(site, nu, sense < 0 ? -2 : 0);
    Link out = gauge_load(double_links, lower, nu);
    if (sense < 0) {
        out = su3_adjoint(&out);
    }
    const Link top = link_at(site, mu, nu, 0, 2 * sense, mu), corner = su3_product(&out, &top);
    Link back = gauge_load(double_links, lower + shift(site, mu, 1), nu);
    if (sense > 0) {
        back = su3_adjoint(&back);
    }
    return su3_product(&corner, &back);
}

// Adds the 18 rectangles, relative to the plaquettes.
INLINE void add_rectangles(Link *sum, const Site *site, const Field *double_links,
                           const Field *long_staples, uint mu) {
    const Real weight = RECTANGLE_WEIGHT / PLAQUETTE_WEIGHT;
    LOOP for (uint turn = 1; turn < DIRECTIONS; turn++) {
        const Link above = tall_staple(site, double_links, mu, mu ^ turn, 1);
        su3_add(sum, weight, &above);
        const Link below = tall_staple(site, double_links, mu, mu ^ turn, -1);
        su3_add(sum, weight, &below);
    }
    // Six go a step too far and come back, and six start with a step back.
    const Link too_far = gauge_load(long_staples, site->index, mu),
               ahead = link_at(site, mu, mu, 1, 0, mu);
    Link back = su3_adjoint(&ahead);
    su3_scale(&back, weight);
    su3_add_product(sum, &too_far, &back);

    const Link behind = link_at(site, mu, mu, -1, 0, mu),
               from_behind = gauge_load(long_staples, site->index + shift(site, mu, -1), mu);
    back = su3_adjoint(&behind);
    su3_scale(&back, weight);
    su3_add_product(sum, &back, &from_behind);
}

// Adds `factor` times element number `slot` of a site's forces.
INLINE Algebra plus_stored(Algebra x, Real factor, const Field *forces, FieldPlace place,
                           uint slot) {
    Algebra stored;
    field_load(forces, place, slot * ALGEBRA_ELEMENTS, ALGEBRA_ELEMENTS, stored.at);
    UNROLL for (uint i = 0; i < ALGEBRA_ELEMENTS; i++) {
        x.at[i] += factor * stored.at[i];
    }
    return x;
}

// After the last stage of a step, X is not needed, and the links are for others to read. If
// `forces` has room after X, the step's error is summed there.
KERNEL void gauge_smooth(ARGUMENTS) {
    const Task task = OWN_TASK(DIRECTIONS);
    if (!task.is_inside) {
        return;
    }
    const Site site = task.site;
    const uint mu = task.share;
    Link staples = staple_sum(&site, mu, 1);
#if HAS_RECTANGLES
    const Field double_links = FIELD(products0), long_staples = FIELD(products1);
    add_rectangles(&staples, &site, &double_links, &long_staples, mu);
    step *= PLAQUETTE_WEIGHT;
#endif
    const Link u = link_at(&site, mu, mu, 0, 0, mu), inverse = su3_adjoint(&u),
               loops = su3_product(&staples, &inverse);
    Algebra x = algebra_part(&loops, step);

    const Field all_x = FIELD(forces), output = FIELD(smoothed);
    const FieldPlace place = field_place(&all_x, site.index, 0, 0);
    if (all_x.numbers > DIRECTIONS * ALGEBRA_ELEMENTS) {
        Algebra error = scaled(x, error_weight);
        if (memory != 0) {
            error = plus_stored(error, 1, &all_x, place, DIRECTIONS + mu);
        }
        field_store(&all_x, place, (DIRECTIONS + mu) * ALGEBRA_ELEMENTS, ALGEBRA_ELEMENTS,
                    error.at);
    }
    if (memory != 0) {
        x = plus_stored(x, memory, &all_x, place, mu);
    }
    if (!is_last) {
        field_store(&all_x, place, mu * ALGEBRA_ELEMENTS, ALGEBRA_ELEMENTS, x.at);
    }

    const Link turn = exponential(scaled(x, weight));
    Link result = su3_product(&turn, &u);
    if (is_last) {
        su3_restore(&result);
        su3_scale(&result, folded_sign(&site, 0, mu));
        gauge_store(&output, site.index, mu, &result);
    } else {
        su3_scale(&result, folded_sign(&site, 0, mu));
        gauge_store_rows(&output, field_place(&output, site.index, 0, 0), mu, 2, &result);
    }
}
