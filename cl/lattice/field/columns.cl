typedef struct {
    // Within its slice.
    uint tile;
    uint step;
} Visit;

// The tile that comes at place `number` in the order of `Columns`.
INLINE Visit columns_visit(Columns columns, uint number) {
    const uint earlier =
        number / (columns.tiles_per_column * columns.steps) * columns.tiles_per_column;
    const uint width = min(columns.tiles_per_column, columns.tiles_per_slice - earlier),
               in_column = number - earlier * columns.steps;
    return (Visit){earlier + in_column % width, in_column / width};
}
