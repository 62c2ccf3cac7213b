// Fills the pairs of links from a gauge field or, with IS_FROM_PAIRS, from other pairs.

// No entry of a link is larger. With 16 bits, 1 itself is rounded down by one step.
#define LARGEST_ENTRY 0x1.fffp-1f

// The link that brings a quark to a site, without a sign that is folded into it. It is
// zero if either end lies on an open boundary.
INLINE Link arriving_link(const Field *links, uint4 site, uint mu, bool is_forward,
                          QuarkTime time) {
    const uint4 own = links->border + site,
                start = is_forward ? own : field_neighbour(links, own, mu, false);
    const uint first = time_slice(time, site.w + (mu == TIME && !is_forward ? time.slices - 1 : 0)),
               second = (first + (mu == TIME)) % time.slices;
    Link u = gauge_load(links, field_index(links, start), mu);
    su3_scale(&u, is_open_boundary(time, first) || is_open_boundary(time, second) ? 0
                  : time.is_folded && second < first                              ? -1
                                                                                  : 1);
    const Link adjoint = su3_adjoint(&u);
    return is_forward ? u : adjoint;
}

KERNEL void hopping_links(ARGUMENTS) {
    const Field from = FIELD(links), to = FIELD(pairs);
    if (get_global_id(0) >= box_volume(to.extents)) {
        return;
    }
    const uint4 site = field_site(&to, get_global_id(0));
    const uint count = pairs_rows(&to) * SU3_COLOURS;
    LOOP for (uint mu = 0; mu < DIRECTIONS; mu++) {
        Complex pair[2 * SU3_NUMBERS];
        UNROLL for (uint is_forward = 0; is_forward < 2; is_forward++) {
#if IS_FROM_PAIRS
            const Link u = pairs_load(&from, field_at(&from, site, 0), mu, is_forward);
#else
            const Link u = arriving_link(&from, site, mu, is_forward, time);
#endif
            UNROLL for (uint i = 0; i < count; i++) {
                const Complex entry = u.at[i / SU3_COLOURS][i % SU3_COLOURS];
                // Beyond -1, 16 bits would wrap round.
                pair[is_forward * count + i] = to.bits == 16 ? fmax(entry, -1) : entry;
            }
        }
        field_store_part(&to, field_at(&to, site, 0), mu * 2 * count, 2 * count, pair,
                         LARGEST_ENTRY);
    }
}
