// For each group, the sum of Re tr U and the largest squared deviation from SU(3).
KERNEL void gauge_links(Slice links, Slab slab, global Pair *results, uint first_result) {
    local Pair scratch[MAX_THREADS];
    Pair own = {widen(0), widen(0)};
    const ulong sites = (ulong)slice_work(&slab) * slab.size[TIME];
    for (ulong index = get_global_id(0); index < sites; index += get_global_size(0)) {
        const Slice slice = slice_at(links, &slab, slab.origin[TIME] + index / slice_work(&slab));
        const uint site = nth_site(&slab, index % slice_work(&slab));
        for (uint mu = 0; mu < DIRECTIONS; mu++) {
            const Link u = load_link(slice, site, mu);
            own.first = wide_sum(own.first, widen(trace(&u).x));
            own.second = wide_max(own.second, widen(squared_deviation(&u)));
        }
    }
    store_reduced(own, true, scratch, results + first_result);
}
