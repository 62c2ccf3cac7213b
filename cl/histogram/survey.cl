// The usual size of the weights and values among a group's votes, which places its windows.
// Defines: WINDOW_EXPONENTS.

// The exponents of the smallest weight and value that the windows take.
typedef struct {
    uint weight;
    uint value;
} Scales;

// The sum of the exponents among a group's votes, and their number.
typedef struct {
    uint exponents;
    uint count;
} Exponents;

typedef struct {
    Exponents weights;
    Exponents values;
} Survey;

INLINE void note_exponent(POOL_SPACE Exponents *seen, Format format, Sample sample) {
    if (IS_FLOAT(format) && is_finite(format, sample) && !is_zero(format, sample)) {
        add_in_pool(&seen->exponents, factor_of(format, sample).exponent);
        increment(&seen->count);
    }
}

// A sample's weights are taken to be of one size, which spares loading the others.
INLINE void add_to_survey(POOL_SPACE Survey *survey, const Factors *factors) {
    note_exponent(&survey->weights, WEIGHT_FORMAT, factors->weights[0]);
    note_exponent(&survey->values, VALUE_FORMAT, factors->value);
}

INLINE uint scale_of(Exponents seen, Format format) {
    const int middle = seen.count > 0 ? seen.exponents / seen.count : top_exponent(format) / 2;
    return max(min(middle - WINDOW_EXPONENTS / 2, (int)top_exponent(format) - WINDOW_EXPONENTS), 1);
}

INLINE Scales scales_of(POOL_SPACE const Survey *survey) {
    return (Scales){scale_of(survey->weights, WEIGHT_FORMAT),
                    scale_of(survey->values, VALUE_FORMAT)};
}
