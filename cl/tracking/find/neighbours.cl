// Bounds the time that a hit in a clump takes.
#define MOST_TRIED 64
// How much a cluster's variance grows with the square of a track's slope.
#define WIDENING 1.0f
// Among equally straight triplets, those that run across the rows are likelier.
#define SLOPE_PENALTY 0.1f

typedef struct {
    uint up;
    uint down;
    float cost;
} Triplet;

// Looks for a free hit below, on the line from `up` through the middle hit at `position`.
INLINE void try_upper_hit(const Data *data, const Row *below, float2 position, uint up,
                          float2 slopes, float distance, Triplet *best) {
    const float2 expected = position - slopes * distance, widths2 = 1 + WIDENING * slopes * slopes;
    const float2 weights = native_recip(widths2);
    const float penalty = SLOPE_PENALTY * slopes.x * slopes.x;
    Search search =
        search_box(below, expected, native_sqrt(fmax(best->cost - penalty, 0) * widths2));
    FOR_HITS(down, data, search) {
        const float2 residual = hit_position(data, down) - expected;
        const float cost = dot(residual * residual, weights) + penalty;
        if (cost < best->cost && hit_weight(data, down) == 0) {
            *best = (Triplet){up, down, cost};
        }
    }
}

// The pad rows from `row` to the next of the round, or to the one after if that has no hits and may
// be dead. Zero beyond the sector's end.
INLINE int distance_to_next(const Data *data, uint row, uint pad_row, int step) {
    const uint rows = data->chamber.pad_rows;
    if (pad_row + step >= rows) {
        return 0;
    }
    return data->rows[row + step].hits == 0 && pad_row + 2 * step < rows ? 2 * step : step;
}

INLINE Triplet straightest(const Data *data, const Round *round, float residual, uint hit) {
    Triplet best = {NO_HIT, NO_HIT, residual * residual};
    const uint row = row_of(data, hit), pad_row = row % data->chamber.pad_rows,
               step = round->row_step;
    if (pad_row % step != round->first_row) {
        return best;
    }
    const int ahead = distance_to_next(data, row, pad_row, step),
              back = distance_to_next(data, row, pad_row, -step);
    if (ahead == 0 || back == 0) {
        return best;
    }
    const Row own = data->rows[row], above = data->rows[row + ahead],
              below = data->rows[row + back];
    const float2 position = hit_position(data, hit);
    const uint cell = cell_of(&own, position);
    if (data->cells[cell + 1] - data->cells[cell] > crowd_limit(&own)) {
        return best;
    }
    const float x = data->pad_rows[pad_row].x;
    const float rise = data->pad_rows[pad_row + ahead].x - x,
                fall = x - data->pad_rows[pad_row + back].x;
    const float2 reach = (float2)(round->y_slope, round->z_slope) * rise;
    Search search = search_box(&above, position, reach);
    uint tried = 0;
    FOR_HITS(up, data, search) {
        const float2 offset = hit_position(data, up) - position;
        if (all(fabs(offset) <= reach) && hit_weight(data, up) == 0 && tried++ < MOST_TRIED) {
            try_upper_hit(data, &below, position, up, offset * native_recip(rise), fall, &best);
        }
    }
    return best;
}

// Links each free hit in the round's rows to the free hits above and below that lie straightest.
KERNEL void track_neighbours(ARGUMENTS) {
    OPEN_DATA(data);
    const uint hit = get_global_id(0);
    if (hit >= data->counts.hits) {
        return;
    }
    Triplet best = {NO_HIT, NO_HIT, 0};
    if (hit_weight(data, hit) == 0) {
        best = straightest(data, &round, cuts.link_residual, hit);
    }
    set_up_link(data, hit, best.up);
    set_down_link(data, hit, best.down);
}
