// A piece is a selected candidate with its fit. Joined pieces become the outermost one.
// Defines: PIECE_BYTES; FRAME_PARTS.

#define NO_PIECE UINT_MAX
// Worse than any bid.
#define NO_BID UINT_MAX

typedef struct {
    // At the innermost hit.
    State state;
    float chi2;
    // The hits that the fit has used.
    uint measured;
    // How much farther from the central electrode the hits seem than they were.
    float z_offset;
    // Where its outermost hit is, on that scale.
    float outer_depth;
    // The candidate that it would go on with inwards, and its bid for that one.
    uint continuation;
    uint bid;
    // The best bid for this one.
    uint best_bid;
    uint next_in_bucket;
    uint is_further_turn;
} Piece;
ASSERT_SIZE(Piece, PIECE_BYTES);

INLINE bool is_in_frame(const Data *data, global const EventCounts *events, uint sector) {
    global const EventCounts *event = &events[event_of(data, sector)];
    return event->out_of_time > event->candidates / FRAME_PARTS;
}

INLINE uint sector_of(const Data *data, uint hit) {
    return row_of(data, hit) / data->chamber.pad_rows;
}

// Follows the helix to a hit's pad row in the hit's own sector.
INLINE bool reach_hit(const Data *data, const Model *model, State *state, uint hit, uint pad_row) {
    const float x = data->pad_rows[pad_row].x;
    if (!row_holds(data, row_in(data, state->sector, pad_row), hit)) {
        const uint sectors = data->chamber.sectors, sector = sector_of(data, hit);
        State moved = *state;
        for (uint ahead; (ahead = (sector + sectors - moved.sector % sectors) % sectors) > 0;) {
            // The step can be long, and the turn must come where the track is near the boundary.
            propagate(data, model, &moved, (moved.x + x) / 2);
            if (!change_sector(data, &moved, 2 * ahead < sectors ? 1 : -1)) {
                return false;
            }
        }
        moved.sector = sector;
        *state = moved;
    }
    return propagate(data, model, state, x);
}

// In a time frame the two sides' z differ by an unknown amount, so z starts afresh.
INLINE void cross_electrode(State *state, float z) {
    state->z = z, state->zz = 1, state->zt = 0;
}

// The transverse path from the state to where its track is nearest to the beam line.
INLINE float path_to_beam(const State *state) {
    const float2 point =
        turned((float2)(state->x, state->y), (float2)(cos_of(state->sin), state->sin));
    const float bend = atan2(point.x * state->curvature, 1 + point.y * state->curvature);
    return fabs(bend) < 1e-4f ? -point.x : -bend / state->curvature;
}
