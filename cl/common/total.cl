// A group merges the partial totals of each run of `groups` groups.
KERNEL void total(ARGUMENTS) {
    local ReduceScratch scratch;
    Totals totals = reduce_start();
    FOR_GROUP(group, groups) {
        UNROLL for (uint k = 0; k < TOTALS; k++) {
            reduce_add(&totals, k, partials[(get_group_id(0) * groups + group) * TOTALS + k]);
        }
    }
    reduce_group(totals, &scratch, results, get_group_id(0));
}
