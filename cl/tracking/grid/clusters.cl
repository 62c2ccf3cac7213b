// The input, and what the kernels that sort it into rows share.
// Defines: FARTHEST, the limit of a coordinate; CELLS_PER_HIT.

// The tally has three numbers for each row, in three arrays: its hits, and keys of its greatest z
// and of its greatest -z.
#define ROW_HITS(tally, row) tally[row]
#define HIGHEST(data, tally, row) tally[data->counts.rows + (row)]
#define LOWEST(data, tally, row) tally[2 * data->counts.rows + (row)]

INLINE uint key_of(float z) {
    return as_uint(z) ^ (as_int(z) < 0 ? UINT_MAX : 1u << 31);
}

INLINE float z_of(uint key) {
    return as_float(key ^ (as_int(key) < 0 ? 1u << 31 : UINT_MAX));
}

#define NO_ROW UINT_MAX

INLINE uint row_of_cluster(const Data *data, Cluster cluster, uint index,
                           global const EventCounts *events) {
    const Chamber *chamber = &data->chamber;
    if (cluster.sector >= 2 * chamber->sectors || cluster.row >= chamber->pad_rows ||
        !(fabs(cluster.y) <= FARTHEST && fabs(cluster.z) <= FARTHEST)) {
        return NO_ROW;
    }
    uint event = 0;
    for (uint count = data->counts.events; count > 1; count -= count / 2) {
        event += events[event + count / 2 - 1].end <= index ? count / 2 : 0;
    }
    return (event * 2 * chamber->sectors + cluster.sector) * chamber->pad_rows + cluster.row;
}
