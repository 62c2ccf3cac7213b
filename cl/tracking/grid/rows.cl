#define SMALLEST_CELL 1.0f
// A row wants at least the fourth root of this many times its cells as columns.
#define COLUMN_FLOOR 8.0f

// Lays a grid over each row, once the tally's counts have become running sums.
KERNEL void track_rows(ARGUMENTS) {
    OPEN_DATA(data);
    const uint row = get_global_id(0), rows = data->counts.rows;
    if (row >= rows) {
        return;
    }
    const uint first = ROW_HITS(scratch, row),
               hits = (row + 1 < rows ? ROW_HITS(scratch, row + 1) : data->counts.hits) - first;
    const float2 extent =
        (float2)(-z_of(LOWEST(data, scratch, row)), z_of(HIGHEST(data, scratch, row)));
    const bool is_empty = HIGHEST(data, scratch, row) == 0;
    const float width = 2 * pad_row_of(data, row).x * data->chamber.edge_slope;
    const float length = is_empty ? SMALLEST_CELL : extent.y - extent.x + SMALLEST_CELL;

    // Square cells, but several columns even if a stray cluster makes the row seem long and empty.
    const uint cells = CELLS_PER_HIT * hits + 1;
    const float wanted = fmax(sqrt(cells * width / length), sqrt(sqrt(COLUMN_FLOOR * cells)));
    const uint columns = clamp((uint)fmin(wanted, width / SMALLEST_CELL), 1u, cells);
    const uint lines = clamp((uint)(length / SMALLEST_CELL), 1u, cells / columns);
    data->rows[row] =
        (Row){first,           hits,           CELLS_PER_HIT * first + row, columns, lines,
              columns / width, lines / length, is_empty ? 0 : extent.x};

    global uint *rows_in_use = &events[event_of_row(data, row)].rows_in_use;
    if (!is_empty) {
        atomic_max(rows_in_use, row % data->chamber.pad_rows + 1);
    }
}
