// A particle's legs meet in a hash table of boxes in their centres, twists and depths.
// Defines: BOXES, which a search takes; the passes ENTER, COMPARE and MARK.

// Entries count places from 1.
#define END_OF_BUCKET 0
#define TWIST_TOLERANCE 0.16f
// The largest misfit of two legs. It falls with the logarithms of the number of tracks, among which
// chance fits better; and of the radius, because few small loops are a particle's first.
#define LINK_MISFIT 31.5f
#define CROWDING_WEIGHT 4.0f
#define RADIUS_WEIGHT 8.5f
// In shares of the outermost pad row's x.
#define USUAL_RADIUS 0.4f
#define SMALL_RADIUS 0.2f

INLINE float4 place_of(const Leg *leg) {
    return (float4)(leg->centre, leg->twist, leg->depth);
}

// How far apart the places of two legs can be. A box is twice as large.
INLINE float4 reach_of(const Data *data, const Cuts *cuts) {
    return (float4)((float2)cuts->loop_distance, TWIST_TOLERANCE, data->chamber.drift_length);
}

INLINE uint bucket_of(float4 box, uint event, uint buckets) {
    const uint4 parts =
        as_uint4(convert_int4_sat(floor(box))) * (uint4)(73856093, 19349663, 83492791, 49979687);
    return (parts.x + parts.y + parts.z + parts.w + event * 2654435761u) % buckets;
}

// For a leg that starts in that row, whose hits stand for the sector's tracks.
INLINE float misfit_limit(const Data *data, Row row, float radius) {
    const float tracks =
        row.hits * fmin(data->chamber.drift_length * row.lines_per_cm / row.lines, 1);
    return LINK_MISFIT - CROWDING_WEIGHT * native_log(1 + tracks) -
           RADIUS_WEIGHT *
               native_log(fmax(radius / outermost_x(data), SMALL_RADIUS) / USUAL_RADIUS);
}

// Sorts as the misfits do. The last bit says whether the leg flies inwards.
INLINE uint link_key(float misfit, bool flies_inwards) {
    return (as_uint(fmax(misfit, 0)) & ~1u) | flies_inwards;
}

INLINE bool is_track(const Data *data, const Cuts *cuts, uint hits, global const Piece *piece) {
    // One that has been absorbed, or cut too short, has no hits left, and perhaps no fit.
    if (hits < cuts->least_hits) {
        return false;
    }
    const State state = piece->ends[INNER].state;
    return (can_loop(data, state.curvature) || hits >= cuts->least_stiff_hits) &&
           piece->ends[INNER].measured >= cuts->least_hits / 2 &&
           isfinite(state.yy + state.zz + state.slope + state.curvature);
}

INLINE Leg entered_leg(const Data *data, const Cuts *cuts, global const EventCounts *events,
                       global const Piece *piece, uint place, global uint *table, uint buckets) {
    Leg leg = leg_of(data, piece, is_in_frame(data, events, piece->ends[INNER].state.sector));
    const float4 box = place_of(&leg) / (2 * reach_of(data, cuts));
    leg.next_in_bucket = atomic_xchg(&table[bucket_of(box, leg.event, buckets)], place + 1);
    return leg;
}

// Compares a leg with those in one of the boxes around it.
INLINE void compare(const Data *data, const Cuts *cuts, global const Leg *legs, uint place,
                    uint box, global Piece *piece, global const uint *table, uint buckets,
                    bool is_frame, float limit) {
    const Leg own = legs[place];
    const float4 reach = reach_of(data, cuts),
                 corner = floor((place_of(&own) - reach) / (2 * reach));
    const float4 step = convert_float4((uint4)box >> (uint4)(0, 1, 2, 3) & 1);
    for (uint entry = table[bucket_of(corner + step, own.event, buckets)];
         entry != END_OF_BUCKET;) {
        const uint index = entry - 1;
        const Leg other = legs[index];
        const bool is_near = index != place && other.event == own.event &&
                             all(fabs(place_of(&other) - place_of(&own)) < reach) &&
                             distance(other.centre, own.centre) < cuts->loop_distance;
        entry = other.next_in_bucket;
        if (!is_near) {
            continue;
        }
        const bool is_later = own.seniority < other.seniority;
        const Leg earlier = legs[is_later ? index : place], later = legs[is_later ? place : index];
        const Link link = best_link(&earlier, &later, is_frame);
        if (link.misfit < limit) {
            atomic_min(&piece->best_link, link_key(link.misfit, link.sense != own.sense));
            atomic_or(&piece->is_further_turn, is_later);
        }
    }
}

// In three passes. ENTER puts the tracks that can loop into `table`, which has a bucket for each
// piece. COMPARE has a thread for each piece and box. MARK marks the tracks to report, and leaves
// their numbers of hits in `lengths`.
KERNEL void track_loops(ARGUMENTS) {
    OPEN_DATA(data);
    if (own_item(data) >= count) {
        return;
    }
    const uint threads = pass == COMPARE ? BOXES : 1, place = own_item(data) / threads;
    const uint index = selected[place];
    const Candidate candidate = candidates[index];
    global Piece *piece = &pieces[index];
    if (pass == ENTER) {
        marks[place] = is_track(data, &cuts, candidate.hits, piece);
        legs[place].sense = 0, legs[place].is_returning = false;
        if (marks[place] && can_loop(data, piece->ends[INNER].state.curvature)) {
            legs[place] = entered_leg(data, &cuts, events, piece, place, table, count);
        }
        piece->best_link = link_key(INFINITY, legs[place].is_returning),
        piece->is_further_turn = false;
    } else if (pass == COMPARE && legs[place].sense != 0) {
        const uint sector = piece->ends[INNER].state.sector;
        const Row row = data->rows[row_in(data, sector, candidate.inner)];
        compare(data, &cuts, legs, place, own_item(data) % BOXES, piece, table, count / BOXES,
                is_in_frame(data, events, sector), misfit_limit(data, row, legs[place].radius));
    } else if (pass == MARK) {
        piece->flies_inwards =
            piece->best_link & 1 && (piece->is_further_turn || !legs[place].is_from_beam);
        marks[place] &= keeps_turns || !piece->is_further_turn;
        lengths[place] = marks[place] ? candidate.hits : 0;
    }
}
