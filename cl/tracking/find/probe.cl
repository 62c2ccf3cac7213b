// A seed that takes this many hits of other tracks has met them.
#define MEETING_HITS 3
// How much the slopes of one track's seeds can differ beyond their errors, and their curvatures as
// a share; and the largest chi-square of that.
#define SLOPE_SPREAD 0.015f
#define CURVATURE_SPREAD 0.1f
#define SAME_CHI2 20.0f

INLINE bool are_alike(global const State *own, global const State *other) {
    const float2 misses = (float2)(own->slope - other->slope, own->curvature - other->curvature);
    const float2 spreads =
        (float2)(SLOPE_SPREAD * (1 + square(own->slope)), CURVATURE_SPREAD * own->curvature);
    const float2 variances = (float2)(own->tt + other->tt, own->cc + other->cc) + spreads * spreads;
    return dot(misses, native_divide(misses, variances + FLT_MIN)) < SAME_CHI2;
}

// Follows each seed outwards to its track's end. A track has several chains, and only the seed of
// the outermost gets there without running into another. A seed also ends at a kink: before an
// unlike seed's chain, or an earlier round's track, which has not come this way inwards.
KERNEL void track_probe(ARGUMENTS) {
    OPEN_DATA(data);
    const uint index = own_item(data);
    if (index >= count || !is_alive[index]) {
        return;
    }
    Start best = seeds[index].chain;
    State state = best.state;
    float deficit = 0;
    uint alike = 0, foreign = 0;
    for (uint pad_row = best.pad_row + 1; pad_row < data->chamber.pad_rows; pad_row++) {
        Step step;
        if (!follow_to(data, &cuts, &state, pad_row, &step)) {
            break;
        }
        deficit = fmax(deficit - step.gain, 0);
        if (step.hit != NO_HIT) {
            const uint mark = marks[step.hit];
            const bool is_claimed = hit_weight(data, step.hit) > 0, is_seeded = mark >= SEEDED;
            const bool is_alike = is_seeded && are_alike(&seeds[index].chain.state,
                                                         &seeds[mark - SEEDED].chain.state);
            alike += is_alike;
            foreign = is_claimed || (is_seeded && !is_alike) ? foreign + 1 : 0;
            best = deficit == 0 && foreign == 0 ? (Start){state, pad_row} : best;
        }
        if (deficit > cuts.give_up || max(alike, foreign) == MEETING_HITS) {
            break;
        }
    }
    seeds[index].farthest = best;
    is_alive[index] = alike < MEETING_HITS;
}
