// The seed's hits are taken again on the way back, so its state must not count them in full.
#define LOOSENING 4.0f

typedef struct {
    State state;
    // The pad rows that are left.
    uint rows;
    uint taken;
    float score;
    // The stretch that has scored best.
    Candidate best;
    float best_score;
} Walk;

INLINE Walk walk_from(Start start) {
    loosen(&start.state, LOOSENING);
    return (Walk){start.state, start.pad_row + 1, 0, 0, {start.pad_row, start.pad_row, 0}, 0};
}

// Takes the next pad row, and returns whether to go on.
INLINE bool step_inwards(const Data *data, const Cuts *cuts, Walk *walk, global uint *hits) {
    const uint pad_row = --walk->rows;
    Step step;
    if (!follow_to(data, cuts, &walk->state, pad_row, &step)) {
        return false;
    }
    hits[pad_row] = step.hit;
    walk->taken += step.hit != NO_HIT;
    walk->score += step.gain;
    if (walk->score > walk->best_score) {
        walk->best_score = walk->score;
        walk->best.inner = pad_row, walk->best.hits = walk->taken;
    }
    return pad_row > 0 && walk->score > walk->best_score - cuts->give_up;
}

// Follows each surviving seed inwards, and claims the hits of the stretch that scores best.
KERNEL void track_follow(ARGUMENTS) {
    OPEN_DATA(data);
    if (own_item(data) >= count) {
        return;
    }
    const uint index = first + own_item(data);
    global uint *hits = hits_of(data, candidate_hits, index);
    global const Seed *seed = &seeds[survivors[own_item(data)]];
    const uint chain_row = seed->chain.pad_row;
    Walk walk = walk_from(seed->farthest);
    for (bool goes_on = true; goes_on;) {
        goes_on = step_inwards(data, &cuts, &walk, hits);
        // A seed can pass a kink that the better known track does not pass on the way back. What
        // lies beyond is left to the next round.
        if (!goes_on && walk.best.inner >= chain_row && walk.best.outer > chain_row) {
            walk = walk_from(seed->chain), goes_on = true;
        }
    }
    Candidate best = walk.best;
    best.hits = best.hits < cuts.least_hits ? 0 : best.hits;
    candidates[index] = best;

    const float share = walk.best_score / (BEST_GAIN * data->chamber.pad_rows);
    const uint weight = clamp((uint)(share * BEST_QUALITY), 1u, BEST_QUALITY) << INDEX_BITS | index;
    FOR_BUNDLES(start, best) {
        const Bundle bundle = bundle_at(hits, &best, start);
        UNROLL for (uint i = 0; i < BUNDLE; i++) {
            if (bundle.at[i] != NO_HIT) {
                raise_hit_weight(data, bundle.at[i], weight);
            }
        }
    }
}
