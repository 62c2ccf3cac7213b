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

// Each slice has its own sums.
KERNEL void gauge_action(ARGUMENTS) {
    local ReduceScratch scratch;
    const Visit visit = columns_visit(columns, get_group_id(0));
    const uint number = visit.tile * MAX_THREADS + (uint)get_local_id(0);
    Real plaquettes = 0, rectangles = 0;
    if (number < slice_volume(sites)) {
        const Site site = site_in(FIELD(links), sites, number, visit.step);
        LOOP for (uint pair = 0; pair < DIRECTIONS * DIRECTIONS; pair++) {
            // A plane has one plaquette, and a rectangle along each of its directions.
            const uint mu = pair / DIRECTIONS, nu = pair % DIRECTIONS;
            plaquettes += mu < nu ? loop_deficit(&site, mu, nu, 1) : 0;
            rectangles += HAS_RECTANGLES && mu != nu ? loop_deficit(&site, mu, nu, 2) : 0;
        }
    }
    reduce_group((Totals){{widen(plaquettes), widen(rectangles)}}, &scratch, partials,
                 visit.step * columns.tiles_per_slice + visit.tile);
}
