// The pad rows that a piece is extended by in search of its continuation, where they have pads
// and hits.
#define SEARCHED_ROWS 16
#define WINDOW 2.0f
// The pad rows that two pieces can have in common.
#define OVERLAP 4
// The hits of the other piece that must fit.
#define TESTED_HITS 12
// Pieces that a kink or a wrong hit has parted fit worse than their covariance says.
#define LOOSENING 9.0f
// How far from the central electrode a piece can seem to cross it.
#define ELECTRODE_MARGIN 1.5f

// A piece in search of its continuation.
typedef struct {
    // At its innermost hit, which is in the pad row `inner`. Its z is the true one.
    State start;
    float z_offset;
    uint inner;
    uint last_tried;
    uint best;
    float best_chi2;
} Suitor;

typedef struct {
    global const Candidate *candidates;
    global uint *hits;
    uint count;
} Others;

// Where to look in one pad row.
typedef struct {
    uint sector;
    uint pad_row;
    float2 centre;
    float2 reach;
    uint crosses_in_frame;
} Window;

// The mean chi-square of the other piece's outermost hits below the suitor's.
INLINE float mismatch(const Data *data, const Maps *maps, const Cuts *cuts, const Suitor *suitor,
                      const Candidate *other, global const uint *hits, bool crosses_in_frame) {
    const Model model = finding_model(cuts);
    State state = suitor->start;
    float chi2 = 0;
    uint tested = 0;
    for (uint pad_row = min(suitor->inner, other->outer + 1);
         pad_row-- > other->inner && tested < TESTED_HITS;) {
        if (hits[pad_row] == NO_HIT) {
            continue;
        }
        if (!enter_sector_of(data, maps, &model, &state, hits[pad_row], pad_row)) {
            return INFINITY;
        }
        const float3 point =
            true_point(data, maps, state.sector, hits[pad_row], pad_row, suitor->z_offset);
        if (!advance(data, maps, &model, &state, point.x)) {
            return INFINITY;
        }
        const float2 position = point.yz;
        if (crosses_in_frame && tested == 0) {
            cross_electrode(&state, position.y);
        }
        const float2 weights = finding_weights(data, &model, &state, data->pad_rows[pad_row].pitch);
        chi2 += chi2_of(&state, weights, position), tested++;
        update(&state, weights, position);
        if (chi2 > cuts->join_chi2 * TESTED_HITS) {
            break;
        }
    }
    return tested < min((uint)TESTED_HITS, cuts->least_hits) / 2 ? INFINITY : chi2 / tested;
}

INLINE bool ends_about_here(const Candidate *other, uint pad_row, uint inner) {
    return other->hits > 0 && other->inner < inner && other->outer >= pad_row &&
           other->outer <= min(inner + OVERLAP, pad_row + 2 * OVERLAP);
}

// Tries the owners of the hits in a window.
INLINE void try_owners(const Data *data, const Maps *maps, const Cuts *cuts, Others others,
                       Window window, Suitor *suitor) {
    const Row row = data->rows[row_in(data, window.sector, window.pad_row)];
    Search search = search_box(&row, window.centre, window.reach);
    FOR_HITS(hit, data, search) {
        const uint weight = hit_weight(data, hit), owner = owner_of(weight);
        const bool is_new = weight > 0 && owner < others.count && owner != suitor->last_tried;
        if (!is_new || any(fabs(hit_position(data, hit) - window.centre) > window.reach)) {
            continue;
        }
        const Candidate other = others.candidates[owner];
        if (ends_about_here(&other, window.pad_row, suitor->inner)) {
            const float chi2 = mismatch(data, maps, cuts, suitor, &other,
                                        hits_of(data, others.hits, owner), window.crosses_in_frame);
            suitor->best = chi2 < suitor->best_chi2 ? owner : suitor->best;
            suitor->best_chi2 = fmin(chi2, suitor->best_chi2), suitor->last_tried = owner;
        }
    }
}

// In a frame the electrode could be anywhere on the way, and mirrors z there.
INLINE Window across_electrode(const Data *data, Window window, float start_z, bool is_frame) {
    window.sector += (int)side_of(data, window.sector) * data->chamber.sectors;
    if (is_frame) {
        window.reach.y += fabs(start_z - window.centre.y);
        window.centre.y = -start_z, window.crosses_in_frame = true;
    }
    return window;
}

// The y and z at which the track is measured, in the pad row that the state has reached.
INLINE float2 seen_position(const Data *data, const Maps *maps, const State *state) {
    const float3 point = (float3)(state->x, state->y, state->z);
    if (!has_distortions(maps)) {
        return point.yz;
    }
    const float3 back = corrected(data, maps, state->sector, point) - point;
    return point.yz - back.yz + back.x * (float2)(state->sin, state->slope) / cos_of(state->sin);
}

// Extends a piece inwards, on its own side and across the central electrode.
INLINE void search_inwards(const Data *data, const Maps *maps, const Cuts *cuts, Others others,
                           bool is_frame, Suitor *suitor) {
    const Model model = finding_model(cuts);
    State state = suitor->start;
    const float side = side_of(data, state.sector), electrode_z = is_frame ? state.z : 0,
                shift = side * suitor->z_offset;
    for (uint pad_row = suitor->inner, searched = 0; pad_row-- > 0 && searched < SEARCHED_ROWS;) {
        if (!reach_pad_row(data, &model, &state, data->pad_rows[pad_row].x)) {
            break;
        }
        searched += fabs(state.y) < data->pad_rows[pad_row].half_width &&
                    data->rows[row_in(data, state.sector, pad_row)].hits > 0;
        const bool can_cross = side * (state.z - electrode_z) < ELECTRODE_MARGIN;
        Window window = {state.sector, pad_row,
                         seen_position(data, maps, &state) + (float2)(0, shift), (float2)WINDOW,
                         false};
        for (uint sides = 1 + can_cross; sides > 0; sides--) {
            try_owners(data, maps, cuts, others, window, suitor);
            window = across_electrode(data, window, suitor->start.z + shift, is_frame);
        }
    }
}

// Each piece bids for the best of those that it could go on with.
KERNEL void track_join(ARGUMENTS) {
    OPEN_DATA(data);
    OPEN_MAPS(maps);
    if (own_item(data) >= count) {
        return;
    }
    const uint index = selected[own_item(data)];
    const Fit fit = pieces[index].ends[INNER];
    Suitor suitor = {fit.state, fit.z_offset, candidates[index].inner,
                     NO_PIECE,  NO_PIECE,     cuts.join_chi2};
    suitor.start.z -= side_of(data, fit.state.sector) * fit.z_offset;
    loosen(&suitor.start, LOOSENING);
    const Others others = {candidates, candidate_hits, candidate_count};
    search_inwards(data, maps, &cuts, others, is_in_frame(data, events, suitor.start.sector),
                   &suitor);
    if (suitor.best != NO_PIECE) {
        const uint bid =
            (uint)(suitor.best_chi2 / cuts.join_chi2 * (BEST_QUALITY - 1)) << INDEX_BITS | index;
        pieces[index].continuation = suitor.best, pieces[index].bid = bid;
        atomic_min(&pieces[suitor.best].best_bid, bid);
    }
}
