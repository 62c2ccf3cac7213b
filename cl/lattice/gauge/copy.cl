// Copies `count` sites, from number `first` of those to work on, between a slab and an array of
// whole matrices in lexicographic order.
KERNEL void gauge_copy(Slice links, Slab slab, global Link *array, uint array_start, uint first,
                       uint count, uint is_import) {
    if (get_global_id(0) >= count) {
        return;
    }
    const uint index = first + get_global_id(0);
    const Slice slice = slice_at(links, &slab, slab.origin[TIME] + index / slice_work(&slab));
    const uint site = nth_site(&slab, index % slice_work(&slab));
    global Link *own = array + (array_start + get_global_id(0)) * DIRECTIONS;
    for (uint mu = 0; mu < DIRECTIONS; mu++) {
        if (is_import) {
            const Link u = own[mu];
            store_rows(slice, site, mu, &u, ROWS);
        } else {
            own[mu] = load_link(slice, site, mu);
        }
    }
}
