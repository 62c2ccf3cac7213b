// The hopping term at one site. Defines: SHARES_LINKS and SHARES_TERM, if the site's links and its
// term are in local memory.

// The padding spreads neighbouring sites over the banks.
typedef struct __attribute__((aligned(16))) {
    Link links[DIRECTIONS][2];
#if SHARES_TERM
    Block term[CHIRALITIES];
#endif
    float4 padding;
} SiteMatrices;

// What a thread hops to.
typedef struct {
    Field links, quarks;
    global const Complex *halo;
    uint4 site;
    uint parity;
    // Of the hops backward and forward across the ends of time.
    int2 signs;
    local SiteMatrices *shared;
} Hops;

// Whether a step that way leaves the rank's box.
INLINE bool is_at_end(const Hops *hops, uint mu, bool is_forward) {
    return site_coordinate(hops->site, mu) ==
           (is_forward ? site_coordinate(hops->links.extents, mu) - 1 : 0);
}

INLINE bool needs_halo(const Field *field, uint4 site) {
    return any(CUTS != 0 && (site == 0 || site == field->extents - 1));
}

INLINE HalfSpinor neighbour(const Hops *hops, uint member, uint mu, bool is_forward) {
    const Field *field = &hops->quarks;
    if (site_coordinate(CUTS, mu) && is_at_end(hops, mu, is_forward)) {
        global const Complex *halo =
            hops->halo + halo_place(field, mu, is_forward, member, hops->site);
        HalfSpinor upper;
        UNROLL for (uint i = 0; i < HALF_SPINOR_NUMBERS; i++) {
            upper.at[i] = halo[i * face_sites(field, mu)];
        }
        return upper;
    }
    const uint from = site_coordinate(hops->site, mu), to = field_next(field, mu, from, is_forward);
    const uint index = field_index(field, hops->site) + field_shift(field, mu, from, to);
    return project(field, field_place(field, index, 1 - hops->parity, member), mu, is_forward);
}

// The link that brings a quark to the site.
INLINE Link hop_link(const Hops *hops, uint mu, bool is_forward) {
    const Field *links = &hops->links;
    const FieldPlace place = field_place(links, field_index(links, hops->site), hops->parity, 0);
    Link u = pairs_load(links, place, mu, is_forward);
    if (mu == TIME) {
        su3_scale(&u, !is_at_end(hops, TIME, is_forward) ? 1
                      : is_forward                       ? hops->signs.y
                                                         : hops->signs.x);
    }
    return u;
}

INLINE void add_neighbour(Spinor *sum, const Hops *hops, uint member, uint mu, bool is_forward) {
    LOAD_NO_EARLIER();
    const HalfSpinor upper = neighbour(hops, member, mu, is_forward);
    const Link u =
        SHARES_LINKS ? hops->shared->links[mu][is_forward] : hop_link(hops, mu, is_forward);
    add_hop(sum, &u, &upper, mu, is_forward);
}

INLINE void add_direction(Spinor *sum, const Hops *hops, uint member, uint mu) {
    add_neighbour(sum, hops, member, mu, false);
    add_neighbour(sum, hops, member, mu, true);
    UNROLL for (uint i = 0; i < SPINOR_NUMBERS; i++) {
        COMPUTE_NOW(sum->at[i]);
    }
}

// Not a loop: Intel's compiler would not unroll one so long, and would keep the sum in memory.
INLINE Spinor sum_hops(const Hops *hops, uint member) {
    Spinor sum = {0};
    add_direction(&sum, hops, member, 0);
    add_direction(&sum, hops, member, 1);
    add_direction(&sum, hops, member, 2);
    add_direction(&sum, hops, member, TIME);
    return sum;
}
