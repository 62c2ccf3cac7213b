// How far off a helix through three hits can be. In direction: an angle, and an offset over its
// chord. In curvature: a share of it, and a length over the chord's square.
#define ROUGH_ANGLE 0.02f
#define ROUGH_OFFSET 4
#define ROUGH_SHARE 0.1f
#define ROUGH_BEND 16

// A hit from the pad row `*pad_row` on, in steps of `step`. There must be one.
INLINE uint nearest_hit(global const uint *hits, int step, uint *pad_row) {
    while (hits[*pad_row] == NO_HIT) {
        *pad_row += step;
    }
    return hits[*pad_row];
}

INLINE float3 point_in(const Data *data, uint sector, uint hit, uint pad_row) {
    const float3 own = point_of(data, hit, pad_row);
    const float2 global_point = unturned(own.xy, axis_of(data, sector_of(data, hit)));
    return (float3)(turned(global_point, axis_of(data, sector)), own.z);
}

// The helix through a candidate's first, middle and last hit, at the last, and known only roughly.
INLINE State rough_state(const Data *data, const Candidate *candidate, global const uint *hits) {
    uint outer = candidate->outer, middle = (candidate->inner + outer) / 2,
         inner = candidate->inner;
    const uint sector = sector_of(data, hits[outer]), middle_hit = nearest_hit(hits, -1, &middle);
    const float3 end = point_of(data, hits[outer], outer);
    const float3 whole = end - point_in(data, sector, hits[inner], inner);
    const float2 last = (end - point_in(data, sector, middle_hit, middle)).xy,
                 first = whole.xy - last;
    const float lengths = length(first) * length(last), chord = length(whole.xy);
    const bool can_bend = data->chamber.bending != 0 && lengths > 0;
    // Half the angle that the track turns by.
    const float sin = can_bend ? limited_sin((first.x * last.y - first.y * last.x) / lengths) : 0;
    const float curvature = 2 * sin / chord,
                path = fabs(sin) < 1e-3f ? chord : 2 * asin(sin) / curvature;
    const float2 direction = unturned(whole.xy / chord, (float2)(cos_of(sin), sin));
    return (State){.sector = sector,
                   .x = end.x,
                   .y = end.y,
                   .z = end.z,
                   .sin = limited_sin(direction.y),
                   .slope = whole.z / path,
                   .curvature = curvature,
                   .yy = 1,
                   .ss = square(ROUGH_ANGLE + ROUGH_OFFSET / chord),
                   .zz = 1,
                   .tt = square(ROUGH_ANGLE + ROUGH_OFFSET / chord),
                   .cc = data->chamber.bending != 0
                             ? square(ROUGH_SHARE * curvature) + square(ROUGH_BEND / square(chord))
                             : 0};
}

// Takes the track to come from the beam line at the electrode, if its hits then lie in the chamber.
INLINE float likely_offset(const Data *data, const State *state, float other_z) {
    const float side = side_of(data, state->sector);
    const float2 depths = side * (float2)(state->z, other_z);
    const float at_beam = side * (state->z + state->slope * path_to_beam(state));
    return fmin(fmax(at_beam, fmax(depths.x, depths.y) - data->chamber.drift_length),
                fmin(depths.x, depths.y));
}

// Filters inwards, and passes over the hits that lie too far from the track.
INLINE void fit(const Data *data, const Cuts *cuts, bool is_frame, const Candidate *candidate,
                global const uint *hits, Piece *piece) {
    const Model model = {cuts->mass, 1, 0};
    State *state = &piece->state;
    float side = side_of(data, state->sector);
    for (uint pad_row = candidate->outer + 1; pad_row-- > candidate->inner;) {
        const uint hit = hits[pad_row], sector = state->sector;
        if (hit == NO_HIT) {
            continue;
        }
        const float2 position = hit_position(data, hit);
        const bool is_reached = reach_hit(data, &model, state, hit, pad_row);
        if (state->sector != sector && side_of(data, state->sector) != side) {
            side = -side;
            if (is_frame) {
                // The two sides seem shifted in opposite directions.
                piece->z_offset = side * (position.y - state->z) / 2;
                cross_electrode(state, position.y);
            }
        }
        if (!is_reached) {
            continue;
        }
        const float drift =
            1 - native_divide(side * position.y - piece->z_offset, data->chamber.drift_length);
        const float2 variance = cluster_variance(data, &model, state, data->pad_rows[pad_row].pitch,
                                                 clamp(drift, 0.0f, 1.0f));
        float2 weights = residual_weights(state, variance);
        const float chi2 = chi2_of(state, weights, position);
        // An outlier still pulls a little, so that a filter that has strayed comes back.
        update(state, weights * fmin(1, square(native_divide(cuts->outlier_chi2, chi2))), position);
        if (chi2 < cuts->outlier_chi2) {
            piece->chi2 += chi2, piece->measured++;
        }
    }
}

// Copies the hits of the pieces that continue `index` into its list, and takes theirs from them.
INLINE bool gather_pieces(const Data *data, global Candidate *candidates,
                          global uint *candidate_hits, global Piece *pieces, uint index,
                          Candidate *whole) {
    global uint *hits = hits_of(data, candidate_hits, index);
    const uint own_hits = whole->hits;
    for (uint outer = index, inner; (inner = pieces[outer].continuation) != NO_PIECE &&
                                    pieces[inner].best_bid == pieces[outer].bid;
         outer = inner) {
        const Candidate next = candidates[inner];
        for (; whole->inner > next.inner; whole->inner--) {
            const uint pad_row = whole->inner - 1;
            hits[pad_row] =
                pad_row > next.outer ? NO_HIT : hits_of(data, candidate_hits, inner)[pad_row];
            whole->hits += hits[pad_row] != NO_HIT;
        }
        candidates[inner].hits = 0;
    }
    return whole->hits > own_hits;
}

// Fits each piece; or, once they have bid for each other, those that others join.
KERNEL void track_fit(ARGUMENTS) {
    OPEN_DATA(data);
    if (own_item(data) >= count) {
        return;
    }
    const uint index = selected[own_item(data)];
    if (is_joining && pieces[index].best_bid != NO_BID) {
        return;
    }
    const Candidate own = candidates[index];
    Candidate whole = own;
    if (is_joining && !gather_pieces(data, candidates, candidate_hits, pieces, index, &whole)) {
        return;
    }
    global const uint *hits = hits_of(data, candidate_hits, index);
    Piece piece = {
        .state = rough_state(data, &own, hits), .continuation = NO_PIECE, .best_bid = NO_BID};
    const bool is_frame = is_in_frame(data, events, piece.state.sector);
    piece.outer_depth = side_of(data, piece.state.sector) * piece.state.z;
    piece.z_offset =
        is_frame ? likely_offset(data, &piece.state, hit_position(data, hits[own.inner]).y) : 0;
    fit(data, &cuts, is_frame, &whole, hits, &piece);
    pieces[index] = piece;
    candidates[index] = whole;
}
