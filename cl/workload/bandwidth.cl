// Reads every vector once and leaves each group's sum of words, so that no read can be skipped.
KERNEL void read_bandwidth(ARGUMENTS) {
    const uint share = (count + get_num_groups(0) - 1) / get_num_groups(0);
    const uint begin = min(count, (uint)get_group_id(0) * share);
    const uint end = min(count, begin + share);

    uint4 own = 0;
    uint index = begin + get_local_id(0);
    for (; index + (LOADS - 1) * MAX_THREADS < end; index += LOADS * MAX_THREADS) {
        UNROLL for (uint load = 0; load < LOADS; load++) {
            own += vectors[index + load * MAX_THREADS];
        }
    }
    for (; index < end; index += MAX_THREADS) {
        own += vectors[index];
    }

    local uint group_sum;
    if (get_local_id(0) == 0) {
        group_sum = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&group_sum, own.x + own.y + own.z + own.w);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        sum[get_group_id(0)] = group_sum;
    }
}
