// `charges` may be null.
INLINE bool precedes(Cluster a, uint a_index, Cluster b, uint b_index, global const uint *charges) {
    if (a.z != b.z || a.y != b.y) {
        return a.z != b.z ? a.z < b.z : a.y < b.y;
    }
    return charges && charges[a_index] != charges[b_index] ? charges[a_index] < charges[b_index]
                                                           : a_index < b_index;
}

// Makes the hits. Their order within a cell keeps the order of the input out of the results; a
// crowded cell is never searched, and needs none.
KERNEL void track_sort(ARGUMENTS) {
    OPEN_DATA(data);
    const uint slot = get_global_id(0);
    if (slot >= data->counts.hits || events->first_bad) {
        return;
    }
    clusters += first_cluster;
    const uint index = scratch[slot];
    const Cluster cluster = clusters[index];
    const uint number = row_of_cluster(data, cluster, index, events);
    const Row row = data->rows[number];
    const uint cell = cell_of(&row, (float2)(cluster.y, cluster.z));
    const uint first = data->cells[cell], end = data->cells[cell + 1];
    const bool is_crowded = end - first > crowd_limit(&row);
    global const uint *charge_bits = has_charges ? (global const uint *)charges + first_charge : 0;
    uint hit = is_crowded ? slot : first;
    if (!is_crowded) {
        for (uint other = first; other < end; other++) {
            hit += other != slot &&
                   precedes(clusters[scratch[other]], scratch[other], cluster, index, charge_bits);
        }
    } else if (slot == first) {
        atomic_add(&events[event_of_row(data, number)].crowded, end - first);
    }
    data->positions[hit] = (float2)(cluster.y, cluster.z);
    data->ids[hit] = index;
    if (has_charges) {
        hit_charges[hit] = charges[first_charge + index];
    }
    set_up_link(data, hit, NO_HIT);
    set_down_link(data, hit, NO_HIT);
    set_hit_weight(data, hit, 0);
}
