// A piece is a selected candidate with its fits. Joined pieces become the outermost one.
// Defines: PIECE_BYTES; FRAME_PARTS.

#define NO_PIECE UINT_MAX
// Worse than any bid.
#define NO_BID UINT_MAX

// A piece is filtered in both directions, to these ends.
enum { INNER, OUTER, ENDS };

typedef struct {
    // At the last hit. Its z is on the clusters' scale.
    State state;
    float chi2;
    // The hits that the fit has used.
    uint measured;
    // How much farther from the central electrode the hits seem than they were.
    float z_offset;
} Fit;

typedef struct {
    Fit ends[ENDS];
    float ionisation;
    // The candidate that it would go on with inwards, and its bid for that one.
    uint continuation;
    uint bid;
    // The best bid for this one.
    uint best_bid;
    // At its likeliest kink, the last pad row of the inner track and the first of the outer.
    uint kink_rows[ENDS];
    // How much better two tracks fit than one, in units of their chi-square for each hit.
    float kink_gain;
    // The `link_key` of its best link to another leg.
    uint best_link;
    uint is_further_turn;
    uint flies_inwards;
} Piece;
ASSERT_SIZE(Piece, PIECE_BYTES);

// What each hit has added to the chi-square of the fit to one end, by pad row. WORST_MISFIT stands
// for `outlier_chi2` or more.
#define WORST_MISFIT UCHAR_MAX

INLINE global uchar *misfits_of(const Data *data, global uchar *misfits, uint candidate, uint end) {
    return misfits + ((size_t)candidate * ENDS + end) * list_length(data);
}

INLINE bool is_in_frame(const Data *data, global const EventCounts *events, uint sector) {
    global const EventCounts *event = &events[event_of(data, sector)];
    return event->out_of_time > event->candidates / FRAME_PARTS;
}

INLINE uint sector_of(const Data *data, uint hit) {
    return row_of(data, hit) / data->chamber.pad_rows;
}

// Moves to the frame of a hit's sector.
INLINE bool enter_sector_of(const Data *data, const Maps *maps, const Model *model, State *state,
                            uint hit, uint pad_row) {
    if (row_holds(data, row_in(data, state->sector, pad_row), hit)) {
        return true;
    }
    const uint sectors = data->chamber.sectors, sector = sector_of(data, hit);
    State moved = *state;
    for (uint ahead; (ahead = (sector + sectors - moved.sector % sectors) % sectors) > 0;) {
        // The step can be long, and the turn must come where the track is near the boundary.
        advance(data, maps, model, &moved, (moved.x + point_of(data, hit, pad_row).x) / 2);
        if (!change_sector(data, &moved, 2 * ahead < sectors ? 1 : -1)) {
            return false;
        }
    }
    moved.sector = sector;
    *state = moved;
    return true;
}

// Where a hit's charge was freed, in its own sector's frame.
INLINE float3 true_point(const Data *data, const Maps *maps, uint sector, uint hit, uint pad_row,
                         float z_offset) {
    float3 point = point_of(data, hit, pad_row);
    point.z -= side_of(data, sector) * z_offset;
    return corrected(data, maps, sector, point);
}

// In a time frame the two sides' z differ by an unknown amount, so z starts afresh.
INLINE void cross_electrode(State *state, float z) {
    state->z = z, state->zz = 1, state->zt = 0;
}

// The transverse path from the state to where its track is nearest to the beam line.
INLINE float path_to_beam(const State *state) {
    const float2 point = from_beam(state);
    const float bend = atan2(point.x * state->curvature, 1 + point.y * state->curvature);
    return fabs(bend) < 1e-4f ? -point.x : -bend / state->curvature;
}

// How far the track passes to the left of the beam line, and its z there.
INLINE float2 closest_approach(const State *state) {
    const float2 point = from_beam(state);
    const float power = 2 * point.y + state->curvature * dot(point, point);
    return (float2)(power / (1 + sqrt(fmax(1 + state->curvature * power, 0))),
                    state->z + state->slope * path_to_beam(state));
}
