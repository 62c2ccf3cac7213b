// The hits at a chain's outer end that a seed is fitted to.
#define MOST_SEED_HITS 12
// The spread of the curvature before anything is measured, as that of q/pT in c/GeV.
#define USUAL_Q_OVER_PT 6.0f
// The variance of a track's direction about the straight line through its ends.
#define SIN_VARIANCE 0.04f
#define SLOPE_VARIANCE 0.25f

// A straight line from `bottom` to `top`, at `bottom`.
INLINE State straight_state(const Data *data, uint sector, float3 bottom, float3 top) {
    const float3 line = top - bottom;
    const float path = length(line.xy);
    return (State){.sector = sector,
                   .x = bottom.x,
                   .y = bottom.y,
                   .z = bottom.z,
                   .sin = limited_sin(line.y / path),
                   .slope = line.z / path,
                   .yy = 1,
                   .ss = SIN_VARIANCE,
                   .cc = square(USUAL_Q_OVER_PT * data->chamber.bending),
                   .zz = 1,
                   .tt = SLOPE_VARIANCE};
}

// Links are not trusted to stay in their sector, so this fails on one that leaves it.
INLINE bool find_pad_row(const Data *data, uint sector, uint hit, int step, uint *pad_row) {
    do {
        *pad_row += step;
    } while (*pad_row < data->chamber.pad_rows &&
             !row_holds(data, row_in(data, sector, *pad_row), hit));
    return *pad_row < data->chamber.pad_rows;
}

INLINE bool fit_chain(const Data *data, const Cuts *cuts, uint top, Seed *seed) {
    const uint row = row_of(data, top), sector = row / data->chamber.pad_rows;
    uint hit = top, pad_row = seed->pad_row = row % data->chamber.pad_rows, hits = 1;
    for (; hits < MOST_SEED_HITS && down_link(data, hit) != NO_HIT; hits++) {
        if (!find_pad_row(data, sector, hit = down_link(data, hit), -1, &pad_row)) {
            return false;
        }
    }
    const Model model = finding_model(cuts);
    State *state = &seed->state;
    *state = straight_state(data, sector, point_of(data, hit, pad_row),
                            point_of(data, top, seed->pad_row));
    float chi2 = 0;
    while (propagate(data, &model, state, data->pad_rows[pad_row].x)) {
        const float2 weights = finding_weights(data, &model, state, data->pad_rows[pad_row].pitch);
        chi2 += chi2_of(state, weights, hit_position(data, hit));
        update(state, weights, hit_position(data, hit));
        if (hit == top) {
            return chi2 < cuts->seed_chi2 * (2 * hits - 4);
        }
        if (!find_pad_row(data, sector, hit = up_link(data, hit), 1, &pad_row)) {
            break;
        }
    }
    return false;
}

// Fits the outer end of each start hit's chain, and marks the chain if that succeeds.
KERNEL void track_seed(ARGUMENTS) {
    OPEN_DATA(data);
    const uint index = own_item(data);
    if (index >= count) {
        return;
    }
    Seed seed;
    if ((is_alive[index] = fit_chain(data, &cuts, starts[index], &seed))) {
        seeds[index] = seed;
        uint hit = starts[index];
        for (uint hits = 0; hit != NO_HIT && hits < data->chamber.pad_rows; hits++) {
            marks[hit] = SEEDED;
            hit = down_link(data, hit);
        }
    }
}
