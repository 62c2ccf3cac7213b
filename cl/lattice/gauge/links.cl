// The sum of Re tr U, and the largest squared deviation from SU(3). It may omit the links that
// leave the interior.
KERNEL void gauge_links(ARGUMENTS) {
    local ReduceScratch scratch;
    const Field field = FIELD(links);
    const uint4 interior = field_interior(&field);
    Totals totals = reduce_start();
    for (ulong number = get_global_id(0); number < box_volume(interior);
         number += get_global_size(0)) {
        const uint4 site = box_site(interior, number);
        const uint index = field_index(&field, field.border + site);
        for (uint mu = 0; mu < DIRECTIONS; mu++) {
            if (site_coordinate(site, mu) + omits_leaving < site_coordinate(interior, mu)) {
                const Link u = gauge_load(&field, index, mu);
                reduce_add(&totals, 0, widen(su3_trace(&u).x));
                reduce_add(&totals, 1, widen(su3_squared_deviation(&u)));
            }
        }
    }
    reduce_group(totals, &scratch, partials, get_group_id(0));
}
