// The seed's hits are taken again on the way back, so its state must not count them in full.
#define LOOSENING 4.0f

// Follows each surviving seed inwards, and claims the hits of the stretch that scores best.
KERNEL void track_follow(ARGUMENTS) {
    OPEN_DATA(data);
    if (own_item(data) >= count) {
        return;
    }
    const uint index = first + own_item(data);
    global uint *hits = hits_of(data, candidate_hits, index);
    Seed seed = seeds[survivors[own_item(data)]];
    loosen(&seed.state, LOOSENING);

    Candidate best = {seed.pad_row, seed.pad_row, 0};
    float score = 0, best_score = 0;
    for (uint pad_row = seed.pad_row + 1, taken = 0;
         pad_row-- > 0 && score > best_score - cuts.give_up;) {
        Step step;
        if (!follow_to(data, &cuts, &seed.state, pad_row, &step)) {
            break;
        }
        hits[pad_row] = step.hit;
        taken += step.hit != NO_HIT;
        score += step.gain;
        if (score > best_score) {
            best_score = score;
            best.inner = pad_row, best.hits = taken;
        }
    }
    best.hits = best.hits < cuts.least_hits ? 0 : best.hits;
    candidates[index] = best;

    const float share = best_score / (BEST_GAIN * data->chamber.pad_rows);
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
