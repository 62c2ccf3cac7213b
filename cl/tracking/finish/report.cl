// As (y, z, sin, slope, q/pT), and the nine terms of their covariance that are not zero.
INLINE PackedState packed(const Data *data, State s) {
    const float q = data->chamber.bending != 0 ? 1 / data->chamber.bending : 0;
    return (PackedState){s.sector % (2 * data->chamber.sectors),
                         s.x,
                         {s.y, s.z, s.sin, s.slope, q * s.curvature},
                         {s.yy, s.zz, s.ys, s.ss, s.zt, s.tt, q * s.yc, q * s.sc, q * q * s.cc}};
}

INLINE Track track_of(const Data *data, global const Piece *piece, uint first_cluster,
                      uint clusters) {
    const Fit fit = piece->ends[INNER];
    const State state = fit.state;
    const PackedState inner = packed(data, state);
    const float *p = inner.parameters, *c = inner.covariance;
    const float2 direction =
        unturned((float2)(cos_of(state.sin), state.sin), axis_of(data, state.sector));
    const float phi = atan2(direction.y, direction.x);
    const float2 approach = closest_approach(&state);
    return (Track){
        .event = event_of(data, state.sector),
        .sector = inner.sector,
        .x = inner.x,
        .parameters = {p[0], p[1], p[2], p[3], p[4]},
        .covariance = {c[0], 0, c[1], c[2], 0, c[3], 0, c[4], 0, c[5], c[6], 0, c[7], 0, c[8]},
        .chi2 = fit.chi2,
        .degrees_of_freedom = sub_sat(2 * fit.measured, 4u + (data->chamber.bending != 0)),
        .z_offset = fit.z_offset,
        .closest_approach = {approach.x, approach.y},
        .outer = packed(data, piece->ends[OUTER].state),
        .ionisation = piece->ionisation,
        .phi = phi < 0 ? phi + TURN : phi,
        .is_further_turn = piece->is_further_turn,
        .flies_inwards = piece->flies_inwards,
        .first_cluster = first_cluster,
        .clusters = clusters,
    };
}

// Writes the tracks that `reported` lists, and their clusters from the places in `firsts` on.
KERNEL void track_report(ARGUMENTS) {
    OPEN_DATA(data);
    if (own_item(data) >= count) {
        return;
    }
    const uint place = reported[own_item(data)], index = selected[place];
    const Candidate candidate = candidates[index];
    tracks[own_item(data)] = track_of(data, &pieces[index], firsts[place], candidate.hits);
    global const uint *hits = hits_of(data, candidate_hits, index);
    clusters += firsts[place];
    FOR_BUNDLES(first, candidate) {
        const Bundle bundle = bundle_at(hits, &candidate, first), ids = look_up(data->ids, &bundle);
        UNROLL for (uint i = 0; i < BUNDLE; i++) {
            if (bundle.at[i] != NO_HIT) {
                *clusters++ = cluster_id(data, ids.at[i]);
            }
        }
    }
}
