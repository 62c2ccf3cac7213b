// The maps of the distortions and of the field. Their z is the true one, without a frame's offset.

typedef struct {
    MapShape correction_shape;
    // From a measured (r, phi, z) to the true one.
    global const float4 *corrections;
    MapShape field_shape;
    // The parts along r and z at (r, z), over the nominal field.
    global const float4 *fields;
} Maps;

#define OPEN_MAPS(name)                                                                            \
    const Maps opened_maps_ = {correction_shape, (global const float4 *)corrections, field_shape,  \
                               (global const float4 *)fields},                                     \
               *name = &opened_maps_

// A place between two nodes. Beyond the outermost, the map goes on in a straight line for one step.
typedef struct {
    uint node;
    float share;
} Between;

INLINE Between between(const MapShape *shape, uint axis, float place) {
    const float steps = (place - shape->first[axis]) * shape->inverse_step[axis];
    const float node = fmin(fmax(floor(steps), 0), shape->nodes[axis] - 2);
    return (Between){node, clamp(steps - node, -1.0f, 2.0f)};
}

INLINE float4 blend(float4 low, float4 high, float share) {
    return low + share * (high - low);
}

// In a plane of nodes whose lines have `length` of them.
INLINE float4 bilinear(global const float4 *plane, uint length, Between line, Between column) {
    plane += line.node * length + column.node;
    return blend(blend(plane[0], plane[1], column.share),
                 blend(plane[length], plane[length + 1], column.share), line.share);
}

INLINE bool has_distortions(const Maps *maps) {
    return maps->correction_shape.nodes[0] > 0;
}

// Where the charge was freed that is measured at `point` in a sector.
INLINE float3 corrected(const Data *data, const Maps *maps, uint sector, float3 point) {
    if (!has_distortions(maps)) {
        return point;
    }
    const MapShape *shape = &maps->correction_shape;
    const float radius = native_sqrt(dot(point.xy, point.xy));
    const float turns =
        turns_of(data, sector) + (atan(native_divide(point.y, point.x)) - shape->first[1]) / TURN;
    const Between r = between(shape, 0, radius), z = between(shape, 2, point.z),
                  phi = between(shape, 1, shape->first[1] + TURN * (turns - floor(turns)));
    const uint length = shape->nodes[2], area = shape->nodes[1] * length;
    global const float4 *plane = maps->corrections + (size_t)r.node * area;
    const float4 shift =
        blend(bilinear(plane, length, phi, z), bilinear(plane + area, length, phi, z), r.share);
    const float2 turn = (float2)(1 - square(shift.y) / 2, shift.y);
    return (float3)(unturned(point.xy, turn) * (1 + native_divide(shift.x, radius)),
                    point.z + shift.z);
}

// The state has come from `start` in the nominal field. This adds what the true field does beyond
// that.
INLINE void follow_field(const Maps *maps, State *state, float3 start) {
    const MapShape *shape = &maps->field_shape;
    if (shape->nodes[0] == 0) {
        return;
    }
    const float3 step = (float3)(state->x, state->y, state->z) - start, middle = start + step / 2;
    const float radius = native_sqrt(dot(middle.xy, middle.xy)), cos = cos_of(state->sin);
    const float4 field = bilinear(maps->fields, shape->nodes[1], between(shape, 0, radius),
                                  between(shape, 1, middle.z));
    // The radial field's parts along the track and to its left.
    const float2 radial =
        turned(middle.xy, (float2)(cos, state->sin)) * native_divide(field.x, radius);
    const float path = copysign(native_sqrt(dot(step.xy, step.xy)), step.x),
                turn = state->curvature * path;
    const float bend = turn * (field.y - 1 - state->slope * radial.x),
                tilt = -turn * radial.y * (1 + square(state->slope));
    state->y += native_divide(bend * path, 2 * cos), state->z += tilt * path / 2;
    state->curvature *= 1 - turn * state->slope * radial.y;
    state->sin = limited_sin(state->sin + bend * cos), state->slope += tilt;
}

// As `propagate`, in the true field.
INLINE bool advance(const Data *data, const Maps *maps, const Model *model, State *state, float x) {
    const float3 start = (float3)(state->x, state->y, state->z);
    if (!propagate(data, model, state, x)) {
        return false;
    }
    follow_field(maps, state, start);
    return true;
}
