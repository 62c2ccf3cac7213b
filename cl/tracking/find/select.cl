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

// Whether a hit is over `margin` outside the half of the chamber that `row` is in.
INLINE bool is_out_of_time(const Data *data, uint row, uint hit, float margin) {
    const bool is_at_negative_z = row / (data->chamber.pad_rows * data->chamber.sectors) % 2;
    const float z = hit_position(data, hit).y, depth = is_at_negative_z ? -z : z;
    return depth < -margin || depth > data->chamber.drift_length + margin;
}

// Tracks tell a time frame from a triggered event, as stray clusters make none.
INLINE void count_candidate(const Data *data, uint inner, uint outer, uint hits, float margin,
                            global EventCounts *events) {
    const uint row = row_of(data, inner);
    global EventCounts *event = &events[event_of_row(data, row)];
    atomic_inc(&event->candidates);
    atomic_add(&event->candidate_hits, hits);
    if (is_out_of_time(data, row, inner, margin) || is_out_of_time(data, row, outer, margin)) {
        atomic_inc(&event->out_of_time);
    }
}

// Cuts each candidate down to the stretch in which its own hits most outweigh those that a better
// one has claimed, and marks it if enough is left. It keeps the shared hits within that stretch.
KERNEL void track_select(ARGUMENTS) {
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
    if (is_kept) {
        count_candidate(data, hits[best.range.inner], hits[best.range.outer], best.range.hits,
                        margin, events);
    }
}
