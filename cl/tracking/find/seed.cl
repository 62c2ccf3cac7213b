// The hits at a chain's outer end that a seed is fitted to.
#define MOST_SEED_HITS 12
// The parts of a chain that are tried, and the fewest hits of a later one.
#define MOST_TRIES 2
#define LEAST_SEED_HITS 4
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

INLINE bool fit_chain(const Data *data, const Cuts *cuts, uint top, Start *seed) {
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
    while (propagate(data, &model, state, point_of(data, hit, pad_row).x)) {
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

// The hit that many links inwards, or NO_HIT.
INLINE uint hit_below(const Data *data, uint hit, uint links) {
    for (; links > 0 && hit != NO_HIT; links--) {
        hit = down_link(data, hit);
    }
    return hit;
}

// Fits the outer end of each start hit's chain, and marks the chain if that succeeds. If not, there
// may be a kink, so it tries the next part.
KERNEL void track_seed(ARGUMENTS) {
    OPEN_DATA(data);
    const uint index = own_item(data);
    if (index >= count) {
        return;
    }
    Start seed;
    uint hit = starts[index];
    bool is_fitted;
    LOOP for (uint tries = MOST_TRIES;
              !(is_fitted = fit_chain(data, &cuts, hit, &seed)) && --tries > 0;) {
        hit = hit_below(data, hit, MOST_SEED_HITS - 1);
        if (hit_below(data, hit, LEAST_SEED_HITS - 1) == NO_HIT) {
            break;
        }
    }
    is_alive[index] = is_fitted;
    if (is_fitted) {
        seeds[index].chain = seed;
        for (uint hits = 0; hit != NO_HIT && hits < data->chamber.pad_rows; hits++) {
            marks[hit] = SEEDED + index;
            hit = down_link(data, hit);
        }
    }
}
