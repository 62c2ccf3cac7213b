// Defines: EDGE_TOLERANCE, for clusters beyond their sector's edge.

typedef struct {
    uint row;
    uint hits;
    uint highest;
    uint lowest;
} Run;

INLINE void add_run(const Data *data, Run run, global uint *tally) {
    if (run.row != NO_ROW) {
        atomic_add(&ROW_HITS(tally, run.row), run.hits);
        atomic_max(&HIGHEST(data, tally, run.row), run.highest);
        atomic_max(&LOWEST(data, tally, run.row), run.lowest);
    }
}

// Counts each row's clusters and finds their extent. A thread takes RUN_LENGTH clusters, which are
// often in one row.
KERNEL void track_tally(ARGUMENTS) {
    OPEN_DATA(data);
    const uint first = get_global_id(0) * RUN_LENGTH;
    Run run = {NO_ROW, 0, 0, 0};
    for (uint index = first; index < min(first + RUN_LENGTH, data->counts.hits); index++) {
        const Cluster cluster = clusters[first_cluster + index];
        const uint row = row_of_cluster(data, cluster, index, events);
        if (row == NO_ROW) {
            atomic_max(&events->first_bad, ~index);
        } else if (fabs(cluster.y) >
                   data->pad_rows[cluster.row].x * data->chamber.edge_slope + EDGE_TOLERANCE) {
            atomic_inc(&events[event_of_row(data, row)].off_pads);
        }
        if (row != run.row) {
            add_run(data, run, scratch);
            run = (Run){row, 0, 0, 0};
        }
        run.hits++;
        run.highest = max(run.highest, key_of(cluster.z));
        run.lowest = max(run.lowest, key_of(-cluster.z));
    }
    add_run(data, run, scratch);
}
