// The hopping term and a statement, on the sites of one parity and in the members that meet
// CONDITION. SITE_THREADS of a group share a site, and each takes OWN_MEMBERS of the batch in turn.
// The groups for the other members come next, and find the links in the cache.

#define GROUP_SITES (MAX_THREADS / SITE_THREADS)
#define GROUP_MEMBERS (OWN_MEMBERS * SITE_THREADS)

// The terms of one sum and member, at each of a group's sites. The padding spreads them over the
// banks.
typedef Real SiteTerms[GROUP_SITES + 1];

// Adds up the terms of the SITE_THREADS members from `first` on. `partials` has `places` sets of
// sums for each member. Shuffles would cost every thread more than these few spend.
INLINE void sum_sites(local const SiteTerms *terms, uint first, global Wide *partials,
                      uint places) {
    FOR_GROUP(row, SITE_THREADS * SUMS) {
        Real sum = 0;
        for (uint slot = 0; slot < GROUP_SITES; slot++) {
            sum += terms[row][slot];
        }
        partials[(size_t)(first + row / ROOM(SUMS)) * places * SUMS + row % ROOM(SUMS)] =
            widen(sum);
    }
}

KERNEL void hopping(ARGUMENTS) {
    local SiteMatrices shared[SHARES_LINKS ? GROUP_SITES : 1];
    local SiteTerms terms[ROOM(SITE_THREADS * SUMS)];
    const Field quarks = FIELD(input);
    const GroupIndex slot = (uint)get_local_id(0) % GROUP_SITES,
                     lane = SITE_THREADS > 1 ? (uint)get_local_id(0) / GROUP_SITES : 0;
    const uint shares = quarks.batch / GROUP_MEMBERS, tile = (uint)get_group_id(0) / shares,
               number = tile * GROUP_SITES + slot;
    const uint4 site = tiles_site(&quarks, parity, number);
    const Hops hops = {FIELD(pairs),
                       quarks,
                       halo,
                       site,
                       parity,
                       (int2)(backward_sign, forward_sign),
                       shared + SHARES_LINKS * slot};
    StatementSite statement = {
        .shared = hops.shared, .kappa = kappa, .hash = site_hash(origin + site)};
    Field *fields = statement.operands;
    OPEN_OPERANDS;
#if HAS_TERM
    statement.term = FIELD(terms0);
#endif
    const bool is_active = number < box_volume(quarks.extents) / 2 && lane < SITE_THREADS &&
                           needs_halo(&quarks, site) == is_outer;
    if (SHARES_LINKS && is_active) {
        for (uint mu = lane; mu < DIRECTIONS; mu += SITE_THREADS) {
            hops.shared->links[mu][0] = hop_link(&hops, mu, false);
            hops.shared->links[mu][1] = hop_link(&hops, mu, true);
        }
#if SHARES_TERM
        UNROLL for (uint chirality = 0; chirality < CHIRALITIES; chirality++) {
            if (lane == chirality % SITE_THREADS) {
                hops.shared->term[chirality] =
                    block_load(&statement.term, field_at(&statement.term, site, 0), chirality);
            }
        }
#endif
    }
    LOOP for (uint turn = 0; turn < OWN_MEMBERS; turn++) {
#if SHARES_LINKS || SUMS && OWN_MEMBERS > 1
        // Inside the loop, it also keeps compilers from loading all the links into registers.
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
        const uint first = (uint)get_group_id(0) % shares * GROUP_MEMBERS + turn * SITE_THREADS,
                   member = first + min((uint)lane, SITE_THREADS - 1u);
        const MemberScalars own = load_scalars(scalars, member);
        Real sums[ROOM(SUMS)] = {0};
        if (is_active && (CONDITION)) {
            const OperandPlace at = {field_index(&quarks, site), parity, member, 0, quarks.batch};
            const Spinor sum = sum_hops(&hops, member);
            do_statement(&statement, at, &sum, own, sums);
        }
#if SUMS
        UNROLL for (uint k = 0; k < SUMS; k++) {
            if (lane < SITE_THREADS) {
                terms[lane * SUMS + k][slot] = sums[k];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        // The inner and the outer sites each have their own partial sums.
        const uint tiles = (uint)get_num_groups(0) / shares;
        sum_sites(terms, first, partials + (is_outer * tiles + tile) * SUMS,
                  tiles * (1 + any(CUTS != 0)));
#endif
    }
}
