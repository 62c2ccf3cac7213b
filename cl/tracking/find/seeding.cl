// What the kernels that turn start hits into candidates share.
// Defines: SEED_BYTES.

// The mark of a hit in a chain that has given a seed is this, plus the seed's index.
#define SEEDED 2

typedef struct {
    State state;
    uint pad_row;
} Start;

typedef struct {
    // At the outer end of its chain, and as far outwards as it has been followed from there.
    Start chain;
    Start farthest;
} Seed;
ASSERT_SIZE(Seed, SEED_BYTES);

// The most that a hit adds to a track's score.
#define BEST_GAIN 4.0f
// Hits lie this much denser where tracks are than over their whole row.
#define CLUMPING 2.0f
// A row with no more hits than this says nothing of their density.
#define SPARSE_ROW_HITS 2
// Only cells this near to the prediction are searched; a hit in them can be farther.
#define WIDEST_WINDOW 3.0f

// The outcome in one pad row. The gain is the logarithm of the odds that it is not chance.
typedef struct {
    uint hit;
    float gain;
} Step;

// Takes the likeliest hit in the row that the state has reached.
INLINE Step take_hit(const Data *data, const Cuts *cuts, State *state, PadRow pads, Row row) {
    const Model model = finding_model(cuts);
    const float2 weights = finding_weights(data, &model, state, pads.pitch),
                 widths = native_rsqrt(weights);

    const float density = CLUMPING / CELLS_PER_HIT * row.columns_per_cm * row.lines_per_cm;
    const float chance = 2 * M_PI_F * widths.x * widths.y * density;
    const float odds =
        row.hits > SPARSE_ROW_HITS ? fmin(-native_log(chance), BEST_GAIN) : BEST_GAIN;
    // A row without hits may be dead.
    const bool is_blind = fabs(state->y) + widths.x > pads.half_width || row.hits == 0;
    Step step = {NO_HIT, is_blind ? 0 : -cuts->miss_penalty};

    float least = fmin(cuts->hit_chi2, 2 * (odds + cuts->miss_penalty));
    const float2 reach = fmin(widths * native_sqrt(fmax(least, 0)), WIDEST_WINDOW);
    Search search = search_box(&row, (float2)(state->y, state->z), reach);
    float2 nearest = 0;
    FOR_HITS(hit, data, search) {
        const float2 position = hit_position(data, hit);
        const float chi2 = chi2_of(state, weights, position);
        if (chi2 < least) {
            least = chi2, nearest = position, step.hit = hit;
        }
    }
    if (step.hit != NO_HIT) {
        update(state, weights, nearest);
        step.gain = odds - least / 2;
    }
    return step;
}

// Goes on to a pad row, unless the track turns away before it.
INLINE bool follow_to(const Data *data, const Cuts *cuts, State *state, uint pad_row, Step *step) {
    const Model model = finding_model(cuts);
    const PadRow pads = data->pad_rows[pad_row];
    // The row is on its way while the helix is worked out.
    const uint sector = state->sector;
    Row row = data->rows[row_in(data, sector, pad_row)];
    if (!reach_pad_row(data, &model, state, pads.x)) {
        return false;
    }
    if (state->sector != sector) {
        row = data->rows[row_in(data, state->sector, pad_row)];
    }
    *step = take_hit(data, cuts, state, pads, row);
    return true;
}
