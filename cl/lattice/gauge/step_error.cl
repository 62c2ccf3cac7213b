// The sum over the links of -tr(E E), for the errors E that `gauge_smooth` has left after the
// forces.
KERNEL void gauge_step_error(ARGUMENTS) {
    local ReduceScratch scratch;
    const Field field = FIELD(forces);
    const uint4 interior = field_interior(&field);
    Totals totals = reduce_start();
    for (ulong number = get_global_id(0); number < box_volume(interior);
         number += get_global_size(0)) {
        const FieldPlace place = field_at(&field, field.border + box_site(interior, number), 0);
        UNROLL for (uint mu = 0; mu < DIRECTIONS; mu++) {
            Algebra error;
            field_load(&field, place, (DIRECTIONS + mu) * ALGEBRA_ELEMENTS, ALGEBRA_ELEMENTS,
                       error.at);
            reduce_add(&totals, 0, widen(inner_product(&error, &error)));
        }
    }
    reduce_group(totals, &scratch, partials, get_group_id(0));
}
