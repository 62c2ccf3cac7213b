// A track's state in the frame of a sector, and its Kalman filter. The state always points
// outwards. y measures (y, sin, curvature) and z measures (z, slope), so the covariance has two
// blocks.

#define TURN (2 * M_PI_F)
#define STEEPEST_SIN 0.985f
// Beyond this slope a cluster gets no wider.
#define WIDEST_SLOPE 3.0f
// For the scattering where there is no field to measure it, in GeV/c.
#define USUAL_PT 0.5f
#define LEAST_PT 0.02f
// The gas is thin enough to be taken this much at a time.
#define GAS_STEP 6.0f
// Added to |q/pT|, in c/GeV, so that a straight track's momentum is finite.
#define LEAST_Q_OVER_PT 0.01f
// Highland's, in GeV.
#define SCATTERING_SCALE 0.0136f
// In the Bethe formula: K Z / A in GeV cm2/g; twice the electron's mass over the excitation energy;
// and where the rise of the loss ends.
#define LOSS_SCALE 1.535e-4f
#define EXCITATION_RATIO 7570
#define PLATEAU_BETA_GAMMA 100
// The share of the momentum that one step through the gas can change.
#define LARGEST_LOSS 0.1f
#define LONGEST_DRIFT 1.0f

typedef struct {
    // Counted through both sides of all events.
    uint sector;
    float x, y, z;
    // The sine of the direction in the transverse plane; dz/ds along the path in it; d(phi)/ds.
    float sin, slope, curvature;
    float yy, ys, yc, ss, sc, cc;
    float zz, zt, tt;
    // The path whose gas has not been allowed for yet.
    float pending_path;
} State;

// How a filter allows for what it does not know.
typedef struct {
    float mass;
    // Multiplies the variance of the scattering.
    float scattering;
    float added_variance;
} Model;

INLINE float square(float value) {
    return value * value;
}

// Keeps a direction within those that can be propagated.
INLINE float limited_sin(float sin) {
    return clamp(sin, -STEEPEST_SIN, STEEPEST_SIN);
}

INLINE float cos_of(float sin) {
    return native_sqrt(1 - sin * sin);
}

INLINE uint row_in(const Data *data, uint sector, uint pad_row) {
    return sector * data->chamber.pad_rows + pad_row;
}

// A hit's x, y and z in its own sector's frame.
INLINE float3 point_of(const Data *data, uint hit, uint pad_row) {
    const float2 position = hit_position(data, hit);
    const float x = data->pad_rows[pad_row].x;
    return (float3)(data->chamber.has_arcs ? sqrt(fmax(x * x - square(position.x), 0)) : x,
                    position);
}

// 1 at positive z, -1 at negative.
INLINE float side_of(const Data *data, uint sector) {
    return sector / data->chamber.sectors % 2 ? -1 : 1;
}

INLINE uint event_of(const Data *data, uint sector) {
    return sector / (2 * data->chamber.sectors);
}

// The angle of a sector's centre line.
INLINE float turns_of(const Data *data, uint sector) {
    return (sector % data->chamber.sectors + 0.5f) / data->chamber.sectors;
}

// Its cosine and sine.
INLINE float2 axis_of(const Data *data, uint sector) {
    const float turns = turns_of(data, sector);
    return (float2)(cospi(2 * turns), sinpi(2 * turns));
}

// The point in a frame that is turned by the angle with that cosine and sine.
INLINE float2 turned(float2 point, float2 turn) {
    return (float2)(point.x * turn.x + point.y * turn.y, point.y * turn.x - point.x * turn.y);
}

INLINE float2 unturned(float2 point, float2 turn) {
    return turned(point, (float2)(turn.x, -turn.y));
}

// Moves to the frame of the next sector, or with -1 of the one before. Fails if the track does not
// point outwards there.
INLINE bool change_sector(const Data *data, State *state, int step) {
    const uint sectors = data->chamber.sectors, own = state->sector % sectors;
    const float2 turn = (float2)(data->chamber.sector_cos, step * data->chamber.sector_sin);
    const float cos = cos_of(state->sin);
    const float2 direction = turned((float2)(cos, state->sin), turn);
    if (!(direction.x > cos_of(STEEPEST_SIN))) {
        return false;
    }
    const float2 point = turned((float2)(state->x, state->y), turn);
    const float wider = native_divide(cos, direction.x), narrower = native_recip(wider);
    state->sector += (own + sectors + step) % sectors - own;
    state->x = point.x, state->y = point.y, state->sin = direction.y;
    state->yy *= wider * wider, state->yc *= wider;
    state->ss *= narrower * narrower, state->sc *= narrower;
    return true;
}

INLINE float transverse_momentum(const Data *data, const State *state) {
    const float bending = fabs(data->chamber.bending);
    const float pt = native_divide(bending, fabs(state->curvature) + bending * LEAST_Q_OVER_PT);
    return bending == 0 ? USUAL_PT : fmax(pt, LEAST_PT);
}

// The Bethe formula for a light gas, in GeV per g/cm2.
INLINE float stopping_power(float momentum, float mass, float beta2) {
    const float beta_gamma = fmin(native_divide(momentum, mass), PLATEAU_BETA_GAMMA);
    return native_divide(LOSS_SCALE, beta2) *
           (native_log(EXCITATION_RATIO * square(beta_gamma)) - beta2);
}

// Scattering and energy loss along a transverse `path`, which is negative inwards.
INLINE void cross_gas(const Data *data, const Model *model, State *state, float path) {
    const float stretch2 = 1 + square(state->slope), length = path * native_sqrt(stretch2);
    const float p2 = square(transverse_momentum(data, state)) * stretch2;
    const float beta2 = native_divide(p2, p2 + square(model->mass));
    const float angle2 =
        model->scattering * native_divide(square(SCATTERING_SCALE) * fabs(length),
                                          beta2 * p2 * data->chamber.radiation_length);
    state->ss += angle2 * stretch2 * (1 - square(state->sin));
    state->tt += angle2 * square(stretch2);
    state->cc += angle2 * square(state->slope * state->curvature);

    const float loss =
        stopping_power(native_sqrt(p2), model->mass, beta2) * data->chamber.gas_density * length;
    const float change =
        clamp(loss * native_rsqrt(beta2 * p2), -LARGEST_LOSS, LARGEST_LOSS) * state->curvature;
    state->curvature += change;
    // The mass is a guess, and a heavier particle loses more.
    state->cc += model->scattering * square(change);
}

// Follows the helix to `x`. Fails, and changes nothing, if the track turns away before.
INLINE bool propagate(const Data *data, const Model *model, State *state, float x) {
    const float dx = x - state->x, sin = state->sin + state->curvature * dx;
    if (!(fabs(sin) <= STEEPEST_SIN)) {
        return false;
    }
    const float old_cos = cos_of(state->sin), cos = cos_of(sin);
    const float dy_dx = native_divide(state->sin + sin, old_cos + cos);
    const float chord = dx * native_sqrt(1 + dy_dx * dy_dx),
                bend2 = square(state->curvature * chord);
    const float path = chord * (1 + bend2 * (1 / 24.0f + bend2 * (3 / 640.0f)));
    state->x = x, state->y += dx * dy_dx, state->z += path * state->slope, state->sin = sin;

    // The derivatives of y by the sine and by the curvature; that of the sine is dx.
    const float a = native_divide(chord, old_cos * cos), b = native_divide(chord * chord, 2 * cos);
    const float ys = state->ys + a * state->ss + b * state->sc;
    const float yc = state->yc + a * state->sc + b * state->cc;
    const float sc = state->sc + dx * state->cc;
    state->yy += a * (state->ys + ys) + b * (state->yc + yc);
    state->ys = ys + dx * yc, state->yc = yc;
    state->ss += dx * (state->sc + sc), state->sc = sc;
    const float zt = state->zt + path * state->tt;
    state->zz += path * (state->zt + zt), state->zt = zt;
    state->pending_path += path;
    if (fabs(state->pending_path) > GAS_STEP) {
        cross_gas(data, model, state, state->pending_path);
        state->pending_path = 0;
    }
    return true;
}

// The state's place along its direction and to the left of that, from the beam line.
INLINE float2 from_beam(const State *state) {
    return turned((float2)(state->x, state->y), (float2)(cos_of(state->sin), state->sin));
}

// The cosine and the sine of the angle between the track and the pads.
INLINE float2 incidence(const Data *data, const State *state) {
    float sin = state->sin;
    if (data->chamber.has_arcs) {
        const float2 point = from_beam(state);
        sin = limited_sin(-point.y * native_rsqrt(dot(point, point)));
    }
    return (float2)(cos_of(sin), sin);
}

// The variances in y and z of a cluster that has drifted that share of the longest way.
INLINE float2 cluster_variance(const Data *data, const Model *model, const State *state,
                               float pitch, float drift) {
    const Chamber *chamber = &data->chamber;
    const float sin2 = square(incidence(data, state).y);
    const float2 slopes2 = (float2)(sin2, square(state->slope)) * native_recip(1 - sin2);
    const float2 diffusion = (float2)(chamber->y_diffusion, chamber->z_diffusion);
    float2 variance = chamber->base_variance + model->added_variance +
                      chamber->angular_variance * pitch * fmin(slopes2, square(WIDEST_SLOPE)) +
                      diffusion * native_divide(drift, pitch);
    if (chamber->has_arcs) {
        // From along the arc to along y.
        variance.x *= native_divide(1 - sin2, 1 - square(state->sin));
    }
    return variance;
}

// The inverse variances of a cluster's distance from the state.
INLINE float2 residual_weights(const State *state, float2 variance) {
    return native_recip(variance + (float2)(state->yy, state->zz));
}

INLINE float chi2_of(const State *state, float2 weights, float2 position) {
    const float2 residual = position - (float2)(state->y, state->z);
    return dot(residual * residual, weights);
}

INLINE void update(State *state, float2 weights, float2 position) {
    const float dy = position.x - state->y, dz = position.y - state->z;
    const float3 by_y = (float3)(state->yy, state->ys, state->yc), y_gain = by_y * weights.x;
    state->y += y_gain.x * dy;
    state->sin = limited_sin(state->sin + y_gain.y * dy);
    state->curvature += y_gain.z * dy;
    state->yy -= y_gain.x * by_y.x, state->ys -= y_gain.x * by_y.y, state->yc -= y_gain.x * by_y.z;
    state->ss -= y_gain.y * by_y.y, state->sc -= y_gain.y * by_y.z, state->cc -= y_gain.z * by_y.z;

    const float2 by_z = (float2)(state->zz, state->zt), z_gain = by_z * weights.y;
    state->z += z_gain.x * dz, state->slope += z_gain.y * dz;
    state->zz -= z_gain.x * by_z.x, state->zt -= z_gain.x * by_z.y, state->tt -= z_gain.y * by_z.y;
}

// Makes the state that many times less certain, in variance.
INLINE void loosen(State *state, float factor) {
    state->yy *= factor, state->ys *= factor, state->yc *= factor;
    state->ss *= factor, state->sc *= factor, state->cc *= factor;
    state->zz *= factor, state->zt *= factor, state->tt *= factor;
}

// The x at which the helix meets the pad row at `x`. Infinite if it misses an arc.
INLINE float meeting_x(const Data *data, const State *state, float x) {
    if (!data->chamber.has_arcs) {
        return x;
    }
    const float2 point = from_beam(state);
    const float bend = state->curvature / 2, gain = x * x - dot(point, point);
    const float root2 = square(point.x) + gain * (1 + bend * (2 * point.y - bend * gain));
    // The tangents at the arc's two ends meet after half of this.
    const float length = native_divide(gain, point.x + native_sqrt(fmax(root2, 0)));
    const float dx = native_divide(length * (cos_of(state->sin) - state->sin * bend * length),
                                   1 + square(bend * length));
    return root2 > 0 ? state->x + dx : INFINITY;
}

// Follows the helix to the pad row at `x`, into a neighbouring sector if it leaves its own.
INLINE bool reach_pad_row(const Data *data, const Model *model, State *state, float x) {
    if (!propagate(data, model, state, meeting_x(data, state, x))) {
        return false;
    }
    return fabs(state->y) <= state->x * data->chamber.edge_slope ||
           (change_sector(data, state, state->y > 0 ? 1 : -1) &&
            propagate(data, model, state, meeting_x(data, state, x)));
}

// What finding assumes, which suits any drift, and so events and time frames alike.
INLINE Model finding_model(const Cuts *cuts) {
    return (Model){cuts->mass, square(cuts->scattering), square(cuts->tolerance)};
}

INLINE float2 finding_weights(const Data *data, const Model *model, const State *state,
                              float pitch) {
    return residual_weights(state, cluster_variance(data, model, state, pitch, LONGEST_DRIFT));
}
