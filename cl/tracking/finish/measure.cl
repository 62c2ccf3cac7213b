// How the fit weighs a cluster.

// Within this many pad widths of the last pad, some of a cluster's charge is missing, and its y is
// off by about as many again.
#define EDGE_PADS 1.0f
#define EDGE_ERROR 0.5f
// Clusters that overlap have long tails: those of Student's distribution, with these degrees of
// freedom.
#define TAIL_FREEDOM 8.0f
// The geometry's variances count like this many hits, and are scaled within these bounds.
#define PRIOR_HITS 4.0f
#define LEAST_SCALE 0.25f
#define MOST_SCALE 2.0f
// Squared pulls are cut off here, which leaves that mean for a Gaussian.
#define CLIPPED_PULL2 4.0f
#define CLIPPED_MEAN 0.92f

// How a track's clusters scatter in y and z, over the geometry's variances. The filter learns it as
// it goes, because those are averages over all charges and gains.
typedef struct {
    float2 sum;
    float2 weight;
} Scale;

INLINE bool is_at_edge(PadRow pads, float y) {
    return fabs(y) > pads.half_width - EDGE_PADS * pads.pad_width;
}

INLINE float2 stated_variance(const Data *data, const Model *model, const State *state, PadRow pads,
                              float true_z, bool is_cut_off) {
    const float drift =
        1 - native_divide(side_of(data, state->sector) * true_z, data->chamber.drift_length);
    return cluster_variance(data, model, state, pads.pitch, clamp(drift, 0.0f, 1.0f)) +
           (float2)(is_cut_off ? square(EDGE_ERROR * pads.pad_width) : 0, 0);
}

// Takes a cluster in the pad row that the state has reached, and returns its chi-square for the
// stated `variance`. An outlier still pulls a little, so that a filter that has strayed comes back.
INLINE float measure(State *state, Scale *scale, float2 position, float2 variance) {
    const float chi2 = chi2_of(state, residual_weights(state, variance), position);
    const float2 factor = clamp(native_divide(scale->sum, scale->weight), LEAST_SCALE, MOST_SCALE);
    variance *= factor;
    const float2 weights = residual_weights(state, variance), share = variance * weights;
    const float2 residual = position - (float2)(state->y, state->z),
                 pulls2 = residual * residual * weights;
    // While the track is less certain than the cluster, a residual says little of the cluster.
    scale->sum += share * share * factor * fmin(pulls2, CLIPPED_PULL2) * (1 / CLIPPED_MEAN);
    scale->weight += share * share;
    const float tail = (TAIL_FREEDOM + pulls2.x + pulls2.y) * (1 / (TAIL_FREEDOM + 2));
    update(state, residual_weights(state, variance * tail), position);
    return chi2;
}
