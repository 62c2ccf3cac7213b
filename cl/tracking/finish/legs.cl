// The legs of a looping particle are found as separate tracks, each a part of half a turn. They
// share a helix, which shrinks as the particle slows down. Defines: LEG_BYTES.

// The largest radius of a loop, as a share of the outermost pad row's x.
#define WIDEST_LOOP 0.7f
#define MOST_HALF_TURNS 3
// What matter does in half a turn: the spreads of the radius, the centre and z in shares of the
// radius, and that of the slope. All have long tails, as Student's distribution with these degrees
// of freedom.
#define RADIUS_SPREAD 0.045f
#define CENTRE_SPREAD 0.015f
#define Z_SPREAD 0.024f
#define TWIST_SPREAD 0.034f
#define TAIL_FREEDOM 8.0f
// What makes a link less likely, in chi-square: the logarithm of its half turns; a z that cannot be
// compared; a flight towards the electrode; and a later leg that may have come from a collision.
#define GAP_PENALTY 7.0f
#define UNKNOWN_Z_PENALTY 13.0f
#define HOMEWARD_PENALTY 4.0f
#define BEAM_PENALTY 8.0f
// Most particles fly away from the electrode. As evidence of being later, a depth of the outermost
// pad row's x counts like this loss in the logarithm of the momentum.
#define DEPTH_WEIGHT 1.4f
// A leg may come from the collision if it passes the beam line within this share of its radius, and
// in a triggered event within this share of the drift length from the electrode.
#define VERTEX_DISTANCE 0.19f
#define VERTEX_DEPTH 0.1f

typedef struct {
    float2 centre;
    float radius;
    // The variance of the radius, over its square.
    float variance;
    // The advance in z per angle anticlockwise, over the radius.
    float twist;
    // At the middle of its half turn, on the clusters' scale: the side, and how far from the
    // electrode.
    float side;
    float depth;
    // Greater for an earlier leg.
    float seniority;
    // 1 if it turns anticlockwise on its way outwards, or else -1. It is 0 for a track that is no
    // leg.
    int sense;
    // Whether it may have come from the collision: directly, or on its way back after half a turn.
    ushort is_from_beam;
    ushort is_returning;
    uint event;
    uint next_in_bucket;
} Leg;
ASSERT_SIZE(Leg, LEG_BYTES);

INLINE float outermost_x(const Data *data) {
    return data->pad_rows[data->chamber.pad_rows - 1].x;
}

INLINE bool can_loop(const Data *data, float curvature) {
    return fabs(curvature) * WIDEST_LOOP * outermost_x(data) > 1;
}

INLINE float2 centre_of(const Data *data, const State *state) {
    const float2 to_centre = (float2)(-state->sin, cos_of(state->sin)) / state->curvature;
    return unturned((float2)(state->x, state->y) + to_centre, axis_of(data, state->sector));
}

// The mean of the helices at its two ends.
INLINE Leg leg_of(const Data *data, global const Piece *piece, bool is_frame) {
    const State inner = piece->ends[INNER].state, outer = piece->ends[OUTER].state;
    const float2 curvatures = (float2)(inner.curvature, outer.curvature),
                 radii = 1 / fabs(curvatures);
    const float2 sides = (float2)(side_of(data, inner.sector), side_of(data, outer.sector));
    const float2 approach = closest_approach(&inner);
    const float apex_z = closest_approach(&outer).y + outer.slope * M_PI_F * radii.y;
    const float z_offset = piece->ends[INNER].z_offset,
                true_z = (approach.y + apex_z - (sides.x + sides.y) * z_offset) / 2;
    const bool meets_beam = fabs(approach.x) < VERTEX_DISTANCE * radii.x;
    const float vertex_depth = VERTEX_DEPTH * data->chamber.drift_length;
    Leg leg = {
        .centre = (centre_of(data, &inner) + centre_of(data, &outer)) / 2,
        .radius = (radii.x + radii.y) / 2,
        .variance = dot((float2)(inner.cc, outer.cc), radii * radii) / 2,
        .twist = dot((float2)(inner.slope, outer.slope), sign(curvatures)) / 2,
        .side = sides.x == sides.y ? sides.x : copysign(1.0f, true_z),
        .sense = sign(inner.curvature),
        .is_from_beam = meets_beam && (is_frame || fabs(approach.y) < vertex_depth),
        .is_returning = meets_beam && !is_frame && fabs(2 * apex_z - approach.y) < vertex_depth,
        .event = event_of(data, inner.sector),
    };
    leg.depth = leg.side * true_z + z_offset;
    leg.seniority =
        log(leg.radius * hypot(1, leg.twist)) - DEPTH_WEIGHT * leg.depth / outermost_x(data);
    return leg;
}

// How badly `later` fits that many half turns anticlockwise after `earlier`, as a chi-square.
INLINE float misfit_after(const Leg *earlier, const Leg *later, int half_turns, bool is_frame) {
    const float count = abs(half_turns), radius = (earlier->radius + later->radius) / 2,
                variance = earlier->variance + later->variance;
    const bool is_unknown_z = is_frame && earlier->side != later->side;
    const bool passes_beam = later->is_from_beam && half_turns != earlier->sense;
    // Two particles of opposite charge from one collision look like one that passes the beam line.
    if (passes_beam && (!is_frame || is_unknown_z)) {
        return INFINITY;
    }
    // A circle that shrinks still touches the one before.
    const float shift =
        fdim(distance(earlier->centre, later->centre), fabs(earlier->radius - later->radius));
    const float shrinkage = native_log(earlier->radius / later->radius);
    const float advance =
        M_PI_F / 2 * (earlier->radius * earlier->twist + later->radius * later->twist);
    const float z_miss =
        is_unknown_z
            ? fdim(fabs(later->depth - earlier->depth), later->side * half_turns * advance)
            : later->side * later->depth - earlier->side * earlier->depth - half_turns * advance;
    const float4 misses =
        (float4)(shift / radius, shrinkage, earlier->twist - later->twist, z_miss);
    const float4 variances =
        (float4)(square(CENTRE_SPREAD) * count + variance, square(RADIUS_SPREAD * count) + variance,
                 square(TWIST_SPREAD) * count * (1 + square(earlier->twist)),
                 square(Z_SPREAD * radius * count) * count + square(advance) * variance);
    const float4 terms = 1 + native_divide(misses * misses, TAIL_FREEDOM * variances);
    return TAIL_FREEDOM * native_log(terms.x * terms.y * terms.z * terms.w) +
           GAP_PENALTY * native_log(count) + UNKNOWN_Z_PENALTY * is_unknown_z +
           HOMEWARD_PENALTY * (later->depth < earlier->depth) + BEAM_PENALTY * passes_beam;
}

typedef struct {
    float misfit;
    // 1 if the particle turns anticlockwise, or else -1.
    int sense;
} Link;

INLINE Link best_link(const Leg *earlier, const Leg *later, bool is_frame) {
    Link best = {INFINITY, 0};
    for (int count = earlier->sense == later->sense ? 2 : 1; count <= MOST_HALF_TURNS; count += 2) {
        LOOP for (int sense = -1; sense <= 1; sense += 2) {
            const float misfit = misfit_after(earlier, later, sense * count, is_frame);
            best = misfit < best.misfit ? (Link){misfit, sense} : best;
        }
    }
    return best;
}
