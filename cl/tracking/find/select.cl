typedef struct {
    Candidate range;
    float score;
} Stretch;

INLINE void extend(Stretch *stretch, Stretch *best, uint pad_row, float gain) {
    if (stretch->score <= 0) {
        *stretch = (Stretch){{pad_row, pad_row, 0}, 0};
    }
    stretch->range.outer = pad_row, stretch->range.hits++, stretch->score += gain;
    if (stretch->score > best->score) {
        *best = *stretch;
    }
}

// Cuts each candidate down to the stretch in which its own hits most outweigh those that a better
// one has claimed, and marks it if enough is left. It keeps the shared hits within that stretch.
KERNEL void track_select(DATA_ARGUMENTS, CANDIDATE_ARGUMENTS, global uint *marks, uint count) {
    OPEN_DATA(data);
    const uint index = own_item(data);
    if (index >= count) {
        return;
    }
    const Candidate whole = candidates[index];
    global const uint *hits = hits_of(data, candidate_hits, index);
    Stretch best = {0}, stretch = {0};
    FOR_BUNDLES(first, whole) {
        const Bundle bundle = bundle_at(hits, &whole, first),
                     weights = look_up(data->weights, &bundle);
        UNROLL for (uint i = 0; i < BUNDLE; i++) {
            if (bundle.at[i] != NO_HIT) {
                extend(&stretch, &best, first + i,
                       owner_of(weights.at[i]) == index ? 1 : -cuts.foreign_penalty);
            }
        }
    }
    const bool is_kept = best.score >= cuts.least_hits;
    marks[index] = is_kept;
    best.range.hits *= is_kept;
    candidates[index] = best.range;
}
