// The sums of 3 - Re tr over the plaquettes and over the rectangles, with a thread for each site.
// Defines: HAS_RECTANGLES.

// Of the loop that goes `length` steps along mu and one along nu.
INLINE Real loop_deficit(const Site *site, uint mu, uint nu, uint length) {
    int2 place = 0;
    Link path = take_step(site, mu, nu, &place, ALONG);
    LOOP for (uint step = 1; step < 2 * (length + 1); step++) {
        const bool is_across = step % (length + 1) == length, is_back = step > length;
        extend(&path, site, mu, nu, &place, (is_across ? ACROSS : ALONG) * (is_back ? -1 : 1));
    }
    complete(&path);
    return COLOURS - trace(&path).x;
}

// Leaves a pair of sums for each slice and each tile in it.
KERNEL void gauge_action(STENCIL_ARGUMENTS, global Pair *results, uint first_result) {
    local Pair scratch[MAX_THREADS];
    const Tile tile = own_tile(&slab, tiles);
    const uint index = tile.number * MAX_THREADS + (uint)get_local_id(0);
    Real plaquettes = 0, rectangles = 0;
    if (index < slice_work(&slab)) {
        const Site site = SITE_AT(index, tile.slice);
        LOOP for (uint pair = 0; pair < DIRECTIONS * DIRECTIONS; pair++) {
            // A plane has one plaquette, and a rectangle along each of its directions.
            const uint mu = pair / DIRECTIONS, nu = pair % DIRECTIONS;
            plaquettes += mu < nu ? loop_deficit(&site, mu, nu, 1) : 0;
            rectangles += HAS_RECTANGLES && mu != nu ? loop_deficit(&site, mu, nu, 2) : 0;
        }
    }
    const Pair sums = reduce_group((Pair){widen(plaquettes), widen(rectangles)}, false, scratch);
    if (get_local_id(0) == 0) {
        results[first_result + tile.slice * tiles.per_slice + tile.number] = sums;
    }
}
