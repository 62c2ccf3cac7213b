// The hopping term onto the sites of one parity. SITE_THREADS of a group share a site, and each
// takes OWN_MEMBERS of the batch in turn. The groups for the other members come next, and find the
// links in the cache. With SHARES_LINKS, a group prepares its sites' links once, in local memory.

#define GROUP_SITES (MAX_THREADS / SITE_THREADS)
#define GROUP_MEMBERS (OWN_MEMBERS * SITE_THREADS)
#define ROW_PAIR (2 * SU3_COLOURS)

// The padding spreads neighbouring sites over the banks.
typedef struct __attribute__((aligned(16))) {
    Link at[DIRECTIONS][2];
    float4 padding;
} SiteLinks;

// What a thread hops to.
typedef struct {
    Field links, quarks;
    global const Complex *halo;
    uint4 site;
    uint parity;
    // Of the hops backward and forward across the ends of time.
    int2 signs;
    local SiteLinks *shared;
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
    Complex pair[2 * ROW_PAIR], rows[ROW_PAIR];
    field_load(links, field_place(links, field_index(links, hops->site), hops->parity, 0),
               mu * 2 * ROW_PAIR, 2 * ROW_PAIR, pair);
    UNROLL for (uint i = 0; i < ROW_PAIR; i++) {
        rows[i] = is_forward ? pair[ROW_PAIR + i] : pair[i];
    }
    Link u = su3_from_rows(rows, 2);
    if (mu == TIME) {
        su3_scale(&u, !is_at_end(hops, TIME, is_forward) ? 1
                      : is_forward                       ? hops->signs.y
                                                         : hops->signs.x);
    }
    return u;
}

INLINE void add_neighbour(Spinor *sum, const Hops *hops, uint member, uint mu, bool is_forward) {
    const HalfSpinor upper = neighbour(hops, member, mu, is_forward);
    const Link u = SHARES_LINKS ? hops->shared->at[mu][is_forward] : hop_link(hops, mu, is_forward);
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

KERNEL void hopping(ARGUMENTS) {
    local SiteLinks shared[SHARES_LINKS ? GROUP_SITES : 1];
    const Field to = FIELD(output);
    const GroupIndex slot = (uint)get_local_id(0) % GROUP_SITES,
                     lane = SITE_THREADS > 1 ? (uint)get_local_id(0) / GROUP_SITES : 0;
    const uint shares = to.batch / GROUP_MEMBERS;
    const uint number = (uint)get_group_id(0) / shares * GROUP_SITES + slot,
               first = (uint)get_group_id(0) % shares * GROUP_MEMBERS + lane;
    const uint4 site = tiles_site(&to, parity, number);
    const Hops hops = {FIELD(pairs),
                       FIELD(input),
                       halo,
                       site,
                       parity,
                       (int2)(backward_sign, forward_sign),
                       shared + SHARES_LINKS * slot};
    const bool is_active = number < box_volume(to.extents) / 2 && lane < SITE_THREADS &&
                           needs_halo(&to, site) == is_outer;
    if (SHARES_LINKS && is_active) {
        for (uint mu = lane; mu < DIRECTIONS; mu += SITE_THREADS) {
            hops.shared->at[mu][0] = hop_link(&hops, mu, false);
            hops.shared->at[mu][1] = hop_link(&hops, mu, true);
        }
    }
    LOOP for (uint own = 0; own < OWN_MEMBERS; own++) {
#if SHARES_LINKS
        // Inside the loop, it also keeps compilers from loading all the links into registers.
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
        if (is_active) {
            const uint member = first + own * SITE_THREADS;
            const Spinor sum = sum_hops(&hops, member);
            field_store(&to, field_place(&to, field_index(&to, site), parity, member), 0,
                        SPINOR_NUMBERS, sum.at);
        }
    }
}
