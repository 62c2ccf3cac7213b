// Gives each site a pair of links for each direction: two rows of the one that brings a quark from
// the site behind it, and of the one that brings it from the site ahead.

#define ROW_PAIR (2 * SU3_COLOURS)
// No entry of a link is larger. With 16 bits, 1 itself is rounded down by one step.
#define LARGEST_ENTRY 0x1.fffp-1f

KERNEL void hopping_links(ARGUMENTS) {
    const Field from = FIELD(links), to = FIELD(pairs);
    if (get_global_id(0) >= box_volume(to.extents)) {
        return;
    }
    const uint4 site = field_site(&to, get_global_id(0)), own = from.border + site;
    LOOP for (uint mu = 0; mu < DIRECTIONS; mu++) {
        const uint behind = field_index(&from, field_neighbour(&from, own, mu, false));
        const Link arriving = gauge_load_su3(&from, behind, mu), backward = su3_adjoint(&arriving),
                   forward = gauge_load_su3(&from, field_index(&from, own), mu);
        Complex pair[2 * ROW_PAIR];
        UNROLL for (uint i = 0; i < ROW_PAIR; i++) {
            pair[i] = backward.at[i / SU3_COLOURS][i % SU3_COLOURS];
            pair[ROW_PAIR + i] = forward.at[i / SU3_COLOURS][i % SU3_COLOURS];
        }
        field_store_part(&to, field_at(&to, site, 0), mu * 2 * ROW_PAIR, 2 * ROW_PAIR, pair,
                         LARGEST_ENTRY);
    }
}
