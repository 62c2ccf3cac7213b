// Extends each spatial site's product of time links through one slab. `lines` carries the products
// from slab to slab, and `results` gets each group's sum of their traces.
KERNEL void gauge_polyakov(Slice links, Slab slab, global Pair *results, global Link *lines,
                           uint is_first, uint keeps_lines) {
    local Pair scratch[MAX_THREADS];
    Pair own = {widen(0), widen(0)};
    const uint index = get_global_id(0);
    if (index < slice_work(&slab)) {
        const uint site = nth_site(&slab, index);
        Link line = load_link(slice_at(links, &slab, slab.origin[TIME]), site, TIME);
        if (!is_first) {
            const Link earlier = lines[index];
            line = product(&earlier, &line);
        }
        for (uint t = 1; t < slab.size[TIME]; t++) {
            const Link u = load_link(slice_at(links, &slab, slab.origin[TIME] + t), site, TIME);
            line = product(&line, &u);
        }
        if (keeps_lines) {
            lines[index] = line;
        }
        own = (Pair){widen(trace(&line).x), widen(trace(&line).y)};
    }
    store_reduced(own, false, scratch, results);
}
