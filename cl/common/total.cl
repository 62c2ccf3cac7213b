// A group merges one of the `count` totals of a run of `groups` groups. The first `sums` are sums.
KERNEL void total(ARGUMENTS) {
    local ReduceScratch scratch;
    const uint run = (uint)get_group_id(0) / count, own = (uint)get_group_id(0) % count;
    // It is compiled for one sum and one maximum.
    const int kind = own >= sums;
    Wide merged = reduce_neutral(kind);
    FOR_GROUP(group, groups) {
        merged = reduce_merge(kind, merged, partials[((size_t)run * groups + group) * count + own]);
    }
    reduce_total(kind, merged, &scratch, results + get_group_id(0));
}
