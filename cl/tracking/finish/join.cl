// The pad rows that a piece is extended by in search of its continuation, where they have pads.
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

typedef struct {
    uint candidate;
    float chi2;
} Match;

// The mean chi-square of the other piece's outermost hits below the pad row `inner`.
INLINE float mismatch(const Data *data, const Cuts *cuts, State state, uint inner,
                      const Candidate *other, global const uint *hits, bool crosses_in_frame) {
    const Model model = finding_model(cuts);
    float chi2 = 0;
    uint tested = 0;
    for (uint pad_row = min(inner, other->outer + 1);
         pad_row-- > other->inner && tested < TESTED_HITS;) {
        if (hits[pad_row] == NO_HIT) {
            continue;
        }
        if (!reach_hit(data, &model, &state, hits[pad_row], pad_row)) {
            return INFINITY;
        }
        const float2 position = hit_position(data, hits[pad_row]);
        if (crosses_in_frame && tested == 0) {
            cross_electrode(&state, position.y);
        }
        const float pitch = data->pad_rows[pad_row].pitch;
        const float2 weights =
            residual_weights(&state, cluster_variance(data, &model, &state, pitch, LONGEST_DRIFT));
        chi2 += chi2_of(&state, weights, position), tested++;
        update(&state, weights, position);
        if (chi2 > cuts->join_chi2 * TESTED_HITS) {
            break;
        }
    }
    return tested < min((uint)TESTED_HITS, cuts->least_hits) / 2 ? INFINITY : chi2 / tested;
}

// Each piece is extended inwards, on its own side and across the central electrode. It bids for the
// best of the pieces that own hits near it and end about there.
KERNEL void track_join(DATA_ARGUMENTS, PIECE_ARGUMENTS, uint candidate_count) {
    OPEN_DATA(data);
    if (own_item(data) >= count) {
        return;
    }
    const uint index = selected[own_item(data)], inner = candidates[index].inner;
    const Model model = finding_model(&cuts);
    State start = pieces[index].state;
    loosen(&start, LOOSENING);
    const bool is_frame = is_in_frame(data, events, start.sector);
    const float side = side_of(data, start.sector);

    State state = start;
    Match best = {NO_PIECE, cuts.join_chi2};
    uint last_tried = NO_PIECE;
    for (uint pad_row = inner, searched = 0; pad_row-- > 0 && searched < SEARCHED_ROWS;) {
        if (!reach_pad_row(data, &model, &state, data->pad_rows[pad_row].x)) {
            break;
        }
        searched += fabs(state.y) < data->pad_rows[pad_row].half_width;
        // In a frame the electrode could be anywhere, and mirrors z there.
        const float drop = side * (start.z - state.z);
        const bool can_cross =
            is_frame ? drop > -ELECTRODE_MARGIN : side * state.z < ELECTRODE_MARGIN;
        for (uint crosses = 0; crosses <= can_cross; crosses++) {
            const uint sector = state.sector + crosses * (int)side * data->chamber.sectors;
            const Row row = data->rows[row_in(data, sector, pad_row)];
            const bool is_mirrored = crosses && is_frame;
            const float2 centre = (float2)(state.y, is_mirrored ? -start.z : state.z);
            const float2 reach = (float2)(WINDOW, WINDOW + is_mirrored * fabs(drop));
            Search search = search_box(&row, centre, reach);
            FOR_HITS(hit, data, search) {
                const uint owner = owner_of(hit_weight(data, hit));
                if (hit_weight(data, hit) == 0 || owner >= candidate_count || owner == last_tried ||
                    any(fabs(hit_position(data, hit) - centre) > reach)) {
                    continue;
                }
                const Candidate other = candidates[owner];
                if (other.hits == 0 || other.outer > inner + OVERLAP || other.inner >= inner ||
                    other.outer < pad_row || other.outer > pad_row + 2 * OVERLAP) {
                    continue;
                }
                const float chi2 = mismatch(data, &cuts, start, inner, &other,
                                            hits_of(data, candidate_hits, owner), is_mirrored);
                best = chi2 < best.chi2 ? (Match){owner, chi2} : best;
                last_tried = owner;
            }
        }
    }
    if (best.candidate != NO_PIECE) {
        const uint bid =
            (uint)(best.chi2 / cuts.join_chi2 * (BEST_QUALITY - 1)) << INDEX_BITS | index;
        pieces[index].inner = best.candidate, pieces[index].bid = bid;
        atomic_min(&pieces[best.candidate].best_bid, bid);
    }
}
