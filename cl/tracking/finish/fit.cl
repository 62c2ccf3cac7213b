// Highland's logarithm makes the scattering's variance this much smaller in a chamber's gas.
#define THIN_LAYER 0.8f

// What a fit notes of each hit.
typedef struct {
    global uchar *misfits;
    // Null unless it is to note their charges for each cm of path, of which it has `count`.
    global const float *charges;
    global const float *pad_lengths;
    global float *samples;
    uint count;
} Notes;

INLINE void note_charge(const Data *data, const State *state, uint hit, uint pad_row,
                        Notes *notes) {
    const float stretch = native_sqrt(1 + square(state->slope)) / incidence(data, state).x;
    const float sample = notes->charges[hit] / (notes->pad_lengths[pad_row] * stretch);
    if (sample > 0 && isfinite(sample)) {
        notes->samples[notes->count++] = sample;
    }
}

// Filters outwards, or with a `step` of -1 inwards.
INLINE void filter(const Data *data, const Maps *maps, const Cuts *cuts, bool is_frame,
                   const Candidate *candidate, global const uint *hits, int step, Fit *fit,
                   Notes *notes) {
    const Model model = {cuts->mass, THIN_LAYER, 0};
    State *state = &fit->state;
    Scale scale = {PRIOR_HITS, PRIOR_HITS};
    uint pad_row = step > 0 ? candidate->inner : candidate->outer;
    for (uint rows = candidate->outer - candidate->inner + 1; rows-- > 0; pad_row += step) {
        const uint hit = hits[pad_row], sector = state->sector;
        notes->misfits[pad_row] = hit == NO_HIT ? 0 : WORST_MISFIT;
        if (hit == NO_HIT || !enter_sector_of(data, maps, &model, state, hit, pad_row)) {
            continue;
        }
        float3 point = true_point(data, maps, state->sector, hit, pad_row, fit->z_offset);
        if (!advance(data, maps, &model, state, point.x)) {
            continue;
        }
        if (is_frame && state->sector != sector &&
            side_of(data, state->sector) != side_of(data, sector)) {
            // An error of the offset moves the two sides in opposite directions.
            const float error = (point.z - state->z) / 2;
            fit->z_offset += side_of(data, state->sector) * error;
            cross_electrode(state, point.z -= error);
        }
        const PadRow pads = data->pad_rows[pad_row];
        const bool is_cut_off = is_at_edge(pads, hit_position(data, hit).x);
        const float chi2 = measure(state, &scale, point.yz,
                                   stated_variance(data, &model, state, pads, point.z, is_cut_off));
        if (chi2 < cuts->outlier_chi2) {
            fit->chi2 += chi2, fit->measured++;
            notes->misfits[pad_row] = WORST_MISFIT * native_divide(chi2, cuts->outlier_chi2);
            if (notes->charges && !is_cut_off) {
                note_charge(data, state, hit, pad_row, notes);
            }
        }
    }
    state->z += side_of(data, state->sector) * fit->z_offset;
}

// Fits selected candidates to both their ends, with a thread for each end: the `listed` ones in
// `places`, and then those from `first_place` on.
KERNEL void track_fit(ARGUMENTS) {
    OPEN_DATA(data);
    OPEN_MAPS(maps);
    if (own_item(data) >= count) {
        return;
    }
    const uint item = own_item(data) / ENDS, end = own_item(data) % ENDS;
    const uint index = selected[item < listed ? places[item] : first_place + item - listed];
    const Candidate candidate = candidates[index];
    if (candidate.hits == 0) {
        return;
    }
    global const uint *hits = hits_of(data, candidate_hits, index);
    const int step = end == OUTER ? 1 : -1;
    Fit fit = start_fit(data, maps, events, &candidate, hits, step);
    Notes notes = {misfits_of(data, misfits, index, end), 0, pad_lengths, 0, 0};
    if (has_charges && end == INNER) {
        notes.charges = charges, notes.samples = samples + (size_t)index * list_length(data);
    }
    filter(data, maps, &cuts, is_in_frame(data, events, fit.state.sector), &candidate, hits, step,
           &fit, &notes);
    pieces[index].ends[end] = fit;
    if (end == INNER) {
        pieces[index].ionisation = truncated_mean(notes.samples, notes.count);
        pieces[index].continuation = NO_PIECE, pieces[index].best_bid = NO_BID;
    }
}
