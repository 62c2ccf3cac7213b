// The sums of Re tr P over the spatial and over the temporal planes, in one of two forms.
KERNEL void gauge_plaquette(ARGUMENTS) {
    local ReduceScratch scratch;
    const Field field = FIELD(links);
    const March march = own_march(&field, columns, tiling.march);
#if STAGED_X
    local Stage stage;
    const Totals totals = march_in_stages(&field, march, stage);
#else
    const Totals totals = march_directly(&field, tiling, march);
#endif
    reduce_group(totals, &scratch, partials, get_group_id(0));
}
