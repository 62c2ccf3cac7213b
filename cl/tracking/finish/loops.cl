// The legs of a looping particle are found as separate tracks, which share a helix. They meet in a
// hash table of their circles' centres and their depths.

// Entries count candidates from 1.
#define END_OF_BUCKET 0
// The largest radius of a loop, as a share of the outermost pad row's x. No wider one comes back.
#define WIDEST_LOOP 0.55f
// How much the radius and the slope can differ between legs.
#define RADIUS_TOLERANCE 0.15f
#define SLOPE_TOLERANCE 0.06f
#define MOST_TURNS 2

typedef struct {
    float2 centre;
    float radius;
    // The advance in z per angle anticlockwise, over the radius.
    float twist;
    bool is_clockwise;
    // Where it is farthest from the beam line.
    float apex_z;
    // How far the leg's middle is from the central electrode.
    float depth;
    // Counted through all events.
    uint side;
} Helix;

INLINE bool can_loop(const Data *data, const State *state) {
    return fabs(state->curvature) * WIDEST_LOOP * data->pad_rows[data->chamber.pad_rows - 1].x > 1;
}

INLINE Helix helix_of(const Data *data, global const Piece *piece) {
    const State state = piece->state;
    const float radius = 1 / state.curvature;
    const float2 centre =
        (float2)(state.x - state.sin * radius, state.y + cos_of(state.sin) * radius);
    return (Helix){
        .centre = unturned(centre, axis_of(data, state.sector)),
        .radius = fabs(radius),
        .twist = radius < 0 ? -state.slope : state.slope,
        .is_clockwise = radius < 0,
        .apex_z = state.z + state.slope * (path_to_beam(&state) + M_PI_F * fabs(radius)),
        .depth = (side_of(data, state.sector) * state.z + piece->outer_depth) / 2,
        .side = state.sector / data->chamber.sectors,
    };
}

INLINE int3 box_of(const Data *data, const Cuts *cuts, float2 centre, float depth) {
    const float2 across = floor(centre / (2 * cuts->loop_distance));
    return convert_int3_sat((float3)(across, floor(depth / data->chamber.drift_length)));
}

INLINE uint bucket_of(int3 box, uint side, uint buckets) {
    const uint3 parts = as_uint3(box) * (uint3)(73856093, 19349663, 83492791);
    return (parts.x + parts.y + parts.z + side * 2654435761u) % buckets;
}

// Particles drift away from the central electrode as they loop, and slow down.
INLINE bool follows(const Cuts *cuts, const Helix *later, const Helix *earlier) {
    const float pitch =
        M_PI_F * fabs(later->radius * later->twist + earlier->radius * earlier->twist);
    const float advance = fabs(later->apex_z - earlier->apex_z),
                turns = rint(advance / fmax(pitch, 1));
    const float shrinkage = 1 - later->radius / earlier->radius;
    return later->side == earlier->side && later->depth > earlier->depth &&
           distance(later->centre, earlier->centre) < cuts->loop_distance &&
           shrinkage < RADIUS_TOLERANCE && shrinkage > -RADIUS_TOLERANCE / 3 &&
           fabs(later->twist - earlier->twist) < SLOPE_TOLERANCE &&
           (turns > 0 || later->is_clockwise != earlier->is_clockwise) && turns <= MOST_TURNS &&
           fabs(advance - turns * pitch) < cuts->loop_distance + RADIUS_TOLERANCE * turns * pitch;
}

INLINE bool is_further_turn(const Data *data, const Cuts *cuts, global const Piece *pieces,
                            uint index, global const uint *table, uint buckets) {
    const Helix own = helix_of(data, &pieces[index]);
    const int3 corner = box_of(data, cuts, own.centre - cuts->loop_distance,
                               own.depth - data->chamber.drift_length);
    for (int box = 0; box < 8; box++) {
        uint entry =
            table[bucket_of(corner + (int3)(box & 1, box >> 1 & 1, box >> 2), own.side, buckets)];
        for (; entry != END_OF_BUCKET; entry = pieces[entry - 1].next_in_bucket) {
            const Helix other = helix_of(data, &pieces[entry - 1]);
            if (entry - 1 != index && follows(cuts, &own, &other)) {
                return true;
            }
        }
    }
    return false;
}

// First enters the tracks that can loop into `table`, which has a bucket for each piece. Then marks
// the tracks to report, and leaves their numbers of hits in `lengths`.
KERNEL void track_loops(ARGUMENTS) {
    OPEN_DATA(data);
    if (own_item(data) >= count) {
        return;
    }
    const uint index = selected[own_item(data)], hits = candidates[index].hits;
    const State state = pieces[index].state;
    const bool is_curled = can_loop(data, &state);
    // A piece that another has absorbed has no hits left.
    const bool is_track = hits >= cuts.least_hits && (is_curled || hits >= cuts.least_stiff_hits) &&
                          pieces[index].measured >= cuts.least_hits / 2 &&
                          isfinite(state.yy + state.zz + state.slope + state.curvature);
    if (is_entering) {
        if (is_track && is_curled) {
            const Helix own = helix_of(data, &pieces[index]);
            const uint bucket =
                bucket_of(box_of(data, &cuts, own.centre, own.depth), own.side, count);
            pieces[index].next_in_bucket = atomic_xchg(&table[bucket], index + 1);
        }
        return;
    }
    const bool is_turn =
        is_track && is_curled && is_further_turn(data, &cuts, pieces, index, table, count);
    const bool is_reported = is_track && (keeps_turns || !is_turn);
    pieces[index].is_further_turn = is_turn;
    marks[own_item(data)] = is_reported;
    lengths[own_item(data)] = is_reported ? hits : 0;
}
