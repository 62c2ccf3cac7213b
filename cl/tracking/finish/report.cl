INLINE Track track_of(const Data *data, global const Piece *piece, uint first_cluster,
                      uint clusters) {
    const State s = piece->state;
    const bool bends = data->chamber.bending != 0;
    const float q = bends ? 1 / data->chamber.bending : 0;
    const float2 direction = unturned((float2)(cos_of(s.sin), s.sin), axis_of(data, s.sector));
    const float phi = atan2(direction.y, direction.x);
    return (Track){
        .event = event_of(data, s.sector),
        .sector = s.sector % (2 * data->chamber.sectors),
        .x = s.x,
        .parameters = {s.y, s.z, s.sin, s.slope, q * s.curvature},
        .covariance = {s.yy, 0, s.zz, s.ys, 0, s.ss, 0, s.zt, 0, s.tt, q * s.yc, 0, q * s.sc, 0,
                       q * q * s.cc},
        .chi2 = piece->chi2,
        .degrees_of_freedom = sub_sat(2 * piece->measured, 4u + bends),
        .z_offset = piece->z_offset,
        .phi = phi < 0 ? phi + 2 * M_PI_F : phi,
        .is_further_turn = piece->is_further_turn,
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
