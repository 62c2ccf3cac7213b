// The hopping term onto the sites of one parity. A thread takes OWN_MEMBERS of the batch at one
// site, and SITE_THREADS of a group share a site. The groups for the other members come next, and
// find the links in the cache. Sites go brick by brick through a TILE, and tiles in the order of
// COLUMNS.

#define GROUP_SITES (MAX_THREADS / SITE_THREADS)
#define ROW_PAIR (2 * SU3_COLOURS)

// Site number `number` of those with that parity, in the order of the visits.
INLINE uint4 visited_site(const Field *field, uint parity, uint number) {
    const uint tile_sites = box_volume(TILE) / 2;
    const Visit visit = columns_visit(COLUMNS, number / tile_sites);
    const uint4 corner =
        site_with(box_site(field->extents / TILE, visit.tile), TIME, visit.step) * TILE;
    uint4 site = corner + box_tiled_site(TILE, field->brick, number % tile_sites * 2);
    site.x += site_parity(site) != parity;
    return site;
}

// Whether a step that way leaves the rank's box.
INLINE bool is_at_end(const Field *field, uint4 site, uint mu, bool is_forward) {
    return site_coordinate(site, mu) == (is_forward ? site_coordinate(field->extents, mu) - 1 : 0);
}

INLINE bool needs_halo(const Field *field, uint4 site) {
    return any(CUTS != 0 && (site == 0 || site == field->extents - 1));
}

INLINE HalfSpinor neighbour(const Field *field, global const Complex *halo, uint4 site, uint parity,
                            uint member, uint mu, bool is_forward) {
    if (site_coordinate(CUTS, mu) && is_at_end(field, site, mu, is_forward)) {
        halo += halo_place(field, mu, is_forward, member, site);
        HalfSpinor upper;
        UNROLL for (uint i = 0; i < HALF_SPINOR_NUMBERS; i++) {
            upper.at[i] = halo[i * face_sites(field, mu)];
        }
        return upper;
    }
    const uint from = site_coordinate(site, mu), to = field_next(field, mu, from, is_forward);
    const uint index = field_index(field, site) + field_shift(field, mu, from, to);
    return project(field, field_place(field, index, 1 - parity, member), mu, is_forward);
}

KERNEL void hopping(ARGUMENTS) {
    const Field links = FIELD(pairs), from = FIELD(input), to = FIELD(output);
    const uint shares = to.batch / (OWN_MEMBERS * SITE_THREADS),
               lane = SITE_THREADS > 1 ? (uint)get_local_id(0) / GROUP_SITES : 0;
    const uint number = (uint)get_group_id(0) / shares * GROUP_SITES +
                        (uint)get_local_id(0) % GROUP_SITES,
               first = ((uint)get_group_id(0) % shares * SITE_THREADS + lane) * OWN_MEMBERS;
    if (number >= box_volume(to.extents) / 2 || lane >= SITE_THREADS) {
        return;
    }
    const uint4 site = visited_site(&to, parity, number);
    if (needs_halo(&to, site) != is_outer) {
        return;
    }
    const uint index = field_index(&to, site);
    Spinor sums[OWN_MEMBERS] = {0};
    UNROLL for (uint mu = 0; mu < DIRECTIONS; mu++) {
        Complex pair[2 * ROW_PAIR];
        field_load(&links, field_place(&links, index, parity, 0), mu * 2 * ROW_PAIR, 2 * ROW_PAIR,
                   pair);
        UNROLL for (uint is_forward = 0; is_forward < 2; is_forward++) {
            Link u = su3_from_rows(pair + is_forward * ROW_PAIR, 2);
            if (mu == TIME) {
                const int sign = is_forward ? forward_sign : backward_sign;
                su3_scale(&u, is_at_end(&to, site, TIME, is_forward) ? sign : 1);
            }
            UNROLL for (uint own = 0; own < OWN_MEMBERS; own++) {
                const HalfSpinor upper =
                    neighbour(&from, halo, site, parity, first + own, mu, is_forward);
                add_hop(&sums[own], &u, &upper, mu, is_forward);
            }
        }
    }
    UNROLL for (uint own = 0; own < OWN_MEMBERS; own++) {
        field_store(&to, field_place(&to, index, parity, first + own), 0, SPINOR_NUMBERS,
                    sums[own].at);
    }
}
