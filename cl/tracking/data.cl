// The tracking data, for the built-in kernels and for yours. Lengths are in cm.
//
// A row is one pad row of one sector of one event, numbered in that order with the pad row fastest.
// A hit is a cluster in its place: row by row, in a row cell by cell with y fastest, and in a cell
// by z and y. `Row`, `PadRow`, `Chamber` and `Counts` are the Rust structures of those names. A
// kernel with the data among its arguments starts like this:
//
//     KERNEL void mine(ARGUMENTS) {
//         OPEN_DATA(data);

#define NO_HIT UINT_MAX
// A search passes over a stretch of cells with more hits than these, which bounds its time. No
// chamber resolves as many in cells of less than SMALL_CELL square centimetres.
#define CROWD 1024
#define SMALL_CROWD 128
#define SMALL_CELL 16.0f

// Does not compile unless the type has that size.
#define ASSERT_SIZE(type, bytes) typedef char type##HasAnotherSize[sizeof(type) == (bytes) ? 1 : -1]

typedef struct {
    Chamber chamber;
    Counts counts;
    global const PadRow *pad_rows;
    global Row *rows;
    // The first hit in each cell.
    global uint *cells;
    global float2 *positions;
    // All up links, then all down links.
    global uint *links;
    global uint *weights;
    global uint *ids;
} Data;

// What the data expands to among the arguments.
#define DATA_ARGUMENTS                                                                             \
    Chamber chamber_, Counts counts_, global const PadRow *pad_rows_, global Row *rows_,           \
        global uint *cells_, global float2 *positions_, global uint *links_,                       \
        global uint *weights_, global uint *ids_
// Declares a `const Data *` of that name.
#define OPEN_DATA(name)                                                                            \
    const Data opened_ = {chamber_,   counts_, pad_rows_, rows_, cells_,                           \
                          positions_, links_,  weights_,  ids_},                                   \
               *name = &opened_

// A thread's seed or track, or UINT_MAX. Threads in lock step wait for each other's branches, so a
// few tracks are done sooner if each has a run of threads to itself.
INLINE uint own_item(const Data *data) {
    const uint thread = get_global_id(0), item = thread >> data->counts.spread;
    return item << data->counts.spread == thread ? item : UINT_MAX;
}

// As (y, z).
INLINE float2 hit_position(const Data *data, uint hit) {
    return data->positions[hit];
}

INLINE uint cluster_id(const Data *data, uint index) {
    return index + data->counts.id_offset;
}

// The index of its cluster in the input, plus the id offset.
INLINE uint hit_id(const Data *data, uint hit) {
    return cluster_id(data, data->ids[hit]);
}

// The next hit outwards, or NO_HIT. It must be in a higher pad row of the same sector.
INLINE uint up_link(const Data *data, uint hit) {
    return data->links[hit];
}

INLINE uint down_link(const Data *data, uint hit) {
    return data->links[data->counts.hits + hit];
}

INLINE void set_up_link(const Data *data, uint hit, uint link) {
    data->links[hit] = link;
}

INLINE void set_down_link(const Data *data, uint hit, uint link) {
    data->links[data->counts.hits + hit] = link;
}

// The greatest claim on a hit; zero while it is free.
INLINE uint hit_weight(const Data *data, uint hit) {
    return data->weights[hit];
}

INLINE void set_hit_weight(const Data *data, uint hit, uint weight) {
    data->weights[hit] = weight;
}

INLINE void raise_hit_weight(const Data *data, uint hit, uint weight) {
    atomic_max(&data->weights[hit], weight);
}

INLINE bool row_holds(const Data *data, uint row, uint hit) {
    return hit - data->rows[row].first_hit < data->rows[row].hits;
}

INLINE uint row_of(const Data *data, uint hit) {
    uint first = 0;
    for (uint count = data->counts.rows; count > 1; count -= count / 2) {
        first += data->rows[first + count / 2].first_hit <= hit ? count / 2 : 0;
    }
    return first;
}

INLINE PadRow pad_row_of(const Data *data, uint row) {
    return data->pad_rows[row % data->chamber.pad_rows];
}

// The column and the line of the cell that is nearest to `position`.
INLINE uint2 cell_at(const Row *row, float2 position) {
    const float column = fma(position.x, row->columns_per_cm, row->columns * 0.5f);
    const float line = (position.y - row->least_z) * row->lines_per_cm;
    return (uint2)(fmin(fmax(column, 0), row->columns - 1), fmin(fmax(line, 0), row->lines - 1));
}

INLINE uint cell_index(const Row *row, uint2 cell) {
    return row->first_cell + cell.y * row->columns + cell.x;
}

INLINE uint cell_of(const Row *row, float2 position) {
    return cell_index(row, cell_at(row, position));
}

INLINE uint crowd_limit(const Row *row) {
    return row->columns_per_cm * row->lines_per_cm * SMALL_CELL > 1 ? SMALL_CROWD : CROWD;
}

// The hits in the cells that a box touches. Take them with `next_hit`.
typedef struct {
    uint cell;
    uint columns;
    uint stride;
    uint lines_left;
    uint crowd;
    uint hit;
    uint end;
} Search;

INLINE Search search_box(const Row *row, float2 centre, float2 reach) {
    const uint2 low = cell_at(row, centre - reach), high = cell_at(row, centre + reach);
    return (Search){cell_index(row, low),
                    high.x - low.x + 1,
                    row->columns,
                    high.y - low.y + 1,
                    crowd_limit(row),
                    0,
                    0};
}

// NO_HIT after the last.
INLINE uint next_hit(const Data *data, Search *search) {
    for (; search->hit == search->end; search->lines_left--, search->cell += search->stride) {
        if (search->lines_left == 0) {
            return NO_HIT;
        }
        search->end = data->cells[search->cell + search->columns];
        search->hit = data->cells[search->cell];
        search->hit = search->end - search->hit > search->crowd ? search->end : search->hit;
    }
    return search->hit++;
}

#define FOR_HITS(hit, data, search) for (uint hit; (hit = next_hit(data, &search)) != NO_HIT;)
