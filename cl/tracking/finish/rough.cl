// Where a fit starts from.

// How far off a helix through three hits can be. In direction: an angle, and an offset over its
// chord. In curvature: a share of it, and a length over the chord's square.
#define ROUGH_ANGLE 0.02f
#define ROUGH_OFFSET 4
#define ROUGH_SHARE 0.1f
#define ROUGH_BEND 16

typedef struct {
    uint hit;
    uint pad_row;
    uint sector;
} Anchor;

// The first hit from `pad_row` on, in steps of `step`. There must be one.
INLINE Anchor anchor_from(const Data *data, global const uint *hits, uint pad_row, int step) {
    while (hits[pad_row] == NO_HIT) {
        pad_row += step;
    }
    return (Anchor){hits[pad_row], pad_row, sector_of(data, hits[pad_row])};
}

INLINE float3 point_in(const Data *data, const Maps *maps, uint sector, Anchor anchor,
                       float z_offset) {
    const float3 own = true_point(data, maps, anchor.sector, anchor.hit, anchor.pad_row, z_offset);
    const float2 global_point = unturned(own.xy, axis_of(data, anchor.sector));
    return (float3)(turned(global_point, axis_of(data, sector)), own.z);
}

// The helix through three hits, at the first, and known only roughly. The others lie farther out,
// or with a `step` of -1 farther in.
INLINE State rough_state(const Data *data, const Maps *maps, const Anchor anchors[3], int step,
                         float z_offset) {
    const uint sector = anchors[0].sector;
    const float3 start = point_in(data, maps, sector, anchors[0], z_offset);
    const float3 whole = step * (point_in(data, maps, sector, anchors[2], z_offset) - start);
    const float2 near = step * (point_in(data, maps, sector, anchors[1], z_offset) - start).xy,
                 far = whole.xy - near;
    const float lengths = length(near) * length(far), chord = length(whole.xy);
    const bool bends = data->chamber.bending != 0;
    // Half the angle that the track turns by, from the first hit to the last.
    const float sin =
        bends && lengths > 0 ? limited_sin((near.x * far.y - near.y * far.x) / lengths) : 0;
    const float curvature = step * 2 * sin / chord,
                path = fabs(sin) < 1e-3f ? chord : chord * asin(sin) / sin;
    const float2 direction = turned(whole.xy / chord, (float2)(cos_of(sin), sin));
    const float angle2 = square(ROUGH_ANGLE + ROUGH_OFFSET / chord),
                bend2 = square(ROUGH_SHARE * curvature) + square(ROUGH_BEND / square(chord));
    return (State){.sector = sector,
                   .x = start.x,
                   .y = start.y,
                   .z = start.z,
                   .sin = limited_sin(direction.y),
                   .slope = whole.z / path,
                   .curvature = curvature,
                   .yy = 1,
                   .ss = angle2,
                   .cc = bends ? bend2 : 0,
                   .zz = 1,
                   .tt = angle2};
}

// How far from the electrode a hit seems.
INLINE float depth_of(const Data *data, uint sector, uint hit) {
    return side_of(data, sector) * hit_position(data, hit).y;
}

// Takes the track to come from the beam line at the electrode, if its hits then lie in the chamber.
// The state has been made with `z_offset`.
INLINE float likely_offset(const Data *data, const State *state, const Anchor anchors[3],
                           float z_offset) {
    const float at_beam = z_offset + side_of(data, state->sector) * closest_approach(state).y;
    const float first = depth_of(data, state->sector, anchors[0].hit),
                last = depth_of(data, state->sector, anchors[2].hit);
    return fmin(fmax(at_beam, fmax(first, last) - data->chamber.drift_length), fmin(first, last));
}

// For a track that crosses the electrode: the depth of its hit that is nearest to that.
INLINE float least_depth(const Data *data, const Candidate *candidate, global const uint *hits,
                         uint sector) {
    float least = INFINITY;
    for (uint pad_row = candidate->inner; pad_row <= candidate->outer; pad_row++) {
        const uint hit = hits[pad_row];
        if (hit != NO_HIT) {
            sector =
                row_holds(data, row_in(data, sector, pad_row), hit) ? sector : sector_of(data, hit);
            least = fmin(least, depth_of(data, sector, hit));
        }
    }
    return least;
}

// At the end of a candidate from which `step` leads to its other hits. Its z is the true one.
INLINE Fit start_fit(const Data *data, const Maps *maps, global const EventCounts *events,
                     const Candidate *candidate, global const uint *hits, int step) {
    const uint first = step > 0 ? candidate->inner : candidate->outer,
               last = candidate->inner + candidate->outer - first;
    const Anchor anchors[3] = {anchor_from(data, hits, first, step),
                               anchor_from(data, hits, (first + last) / 2, step),
                               anchor_from(data, hits, last, -step)};
    const uint sector = anchors[0].sector;
    const bool crosses = side_of(data, sector) != side_of(data, anchors[2].sector);
    Fit fit = {.z_offset = 0};
    uint guesses = 0;
    if (is_in_frame(data, events, sector)) {
        fit.z_offset = crosses ? least_depth(data, candidate, hits, sector)
                               : depth_of(data, sector, anchors[0].hit);
        // The corrections depend on the offset, and the next guess of that on them.
        guesses = crosses ? 0 : has_distortions(maps) ? 3 : 1;
    }
    LOOP for (uint guess = 0; guess < max(guesses, 1u); guess++) {
        fit.state = rough_state(data, maps, anchors, step, fit.z_offset);
        if (guesses > 0) {
            const float better = likely_offset(data, &fit.state, anchors, fit.z_offset);
            fit.state.z += side_of(data, sector) * (fit.z_offset - better);
            fit.z_offset = better;
        }
    }
    return fit;
}
