// The sums of 3 - Re tr over the plaquettes and over the rectangles, with a thread for each site.
// Defines: HAS_RECTANGLES.

// 3 - Re tr of the loop that goes `length` steps along mu and one along nu.
INLINE Real loop_deficit(const Site *site, uint mu, uint nu, uint length) {
    int2 place = 0;
    Link path = take_step(site, mu, nu, &place, ALONG);
    LOOP for (uint step = 1; step < 2 * (length + 1); step++) {
        const bool is_across = step % (length + 1) == length, is_back = step > length;
        extend(&path, site, mu, nu, &place, (is_across ? ACROSS : ALONG) * (is_back ? -1 : 1));
    }
    su3_complete(&path);
    return SU3_COLOURS - su3_trace(&path).x;
}

// An open boundary has half its spatial plaquettes, and none lead on from the last slice.
INLINE Real plaquette_weight(const Site *site, uint nu) {
    return nu == TIME ? !(IS_OPEN && is_last_slice(site, 0)) : is_on_open_boundary(site) ? 0.5f : 1;
}

// Each slice has its own sums.
KERNEL void gauge_action(ARGUMENTS) {
    local ReduceScratch scratch;
    const Task task = OWN_TASK(1);
    Real plaquettes = 0, rectangles = 0;
    if (task.is_inside) {
        LOOP for (uint pair = 0; pair < DIRECTIONS * DIRECTIONS; pair++) {
            // A plane has one plaquette, and a rectangle along each of its directions.
            const uint mu = pair / DIRECTIONS, nu = pair % DIRECTIONS;
            plaquettes +=
                mu < nu ? plaquette_weight(&task.site, nu) * loop_deficit(&task.site, mu, nu, 1)
                        : 0;
            rectangles += HAS_RECTANGLES && mu != nu ? loop_deficit(&task.site, mu, nu, 2) : 0;
        }
    }
    reduce_group((Totals){{widen(plaquettes), widen(rectangles)}}, &scratch, partials, task.tile);
}
