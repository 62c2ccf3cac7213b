// Counts the clusters of each cell in the entry after the cell's. Run again on the running sums of
// those, it puts the clusters' indices cell by cell into `scratch`, and completes the table.
KERNEL void track_bin(ARGUMENTS) {
    OPEN_DATA(data);
    const uint index = get_global_id(0);
    if (index >= data->counts.hits) {
        return;
    }
    const Cluster cluster = clusters[first_cluster + index];
    const uint number = row_of_cluster(data, cluster, index, events);
    if (number == NO_ROW) {
        return;
    }
    const Row row = data->rows[number];
    const uint cell = cell_of(&row, (float2)(cluster.y, cluster.z));
    if (is_placing) {
        scratch[atomic_inc(&data->cells[cell + 1])] = index;
    } else {
        atomic_inc(&data->cells[cell + 1]);
    }
}
