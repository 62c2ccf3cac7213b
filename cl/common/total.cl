// A group adds up each run of `length` pairs.
KERNEL void total(global const Pair *pairs, uint length, global Pair *totals) {
    local Pair scratch[MAX_THREADS];
    Pair own = {widen(0), widen(0)};
    FOR_GROUP(index, length) {
        const Pair next = pairs[get_group_id(0) * length + index];
        own = (Pair){wide_sum(own.first, next.first), wide_sum(own.second, next.second)};
    }
    store_reduced(own, false, scratch, totals);
}
