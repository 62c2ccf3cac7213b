// The product of the time links at each site of space, and the sum of their traces. The products go
// to `lines`, unless that is null.
KERNEL void gauge_polyakov(ARGUMENTS) {
    local ReduceScratch scratch;
    const Field field = FIELD(links);
    const uint4 interior = field_interior(&field);
    Totals totals = reduce_start();
    const uint number = get_global_id(0);
    if (number < box_volume(interior) / interior.w) {
        const uint first = field_index(&field, field.border + box_site(interior, number));
        Link line = gauge_load(&field, first, TIME);
        for (uint t = 1; t < interior.w; t++) {
            const Link u = gauge_load(&field, first + field_shift(&field, TIME, 0, t), TIME);
            line = su3_product(&line, &u);
        }
        if (lines) {
            ((global Link *)lines)[number] = line;
        }
        totals = (Totals){{widen(su3_trace(&line).x), widen(su3_trace(&line).y)}};
    }
    reduce_group(totals, &scratch, partials, get_group_id(0));
}
