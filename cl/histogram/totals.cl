// A histogram's contents in global memory: each slot's count, and a total for each of its terms,
// whose error does not grow with the number of samples. totals.rs reads them.
// Defines: SET_WORDS, and TOTAL_START(term) within a set, in words of 32 bits.

// Above every slot. It is that of a sample that the mask leaves out.
#define NO_SLOT UINT_MAX

typedef struct {
    global ulong *counts;
    global uint *totals;
    // The sets of a slot, and the first of this launch. Only the launch with set 0 counts.
    uint sets;
    uint first_set;
} Tallies;

#define TALLIES_ARGUMENTS {counts, (global uint *)totals, sets, first_set}

INLINE void add_count(const Tallies *tallies, uint slot, uint count) {
    if (!WEIGHT_FORMAT || tallies->first_set == 0) {
        add_to_count(&tallies->counts[slot], count);
    }
}

INLINE global uint *total_of(const Tallies *tallies, uint slot, uint set, uint term) {
    const size_t index = (size_t)slot * tallies->sets + tallies->first_set + set;
    return tallies->totals + index * SET_WORDS + TOTAL_START(term);
}

// The addition of a long integer to a total, from its lowest digit on.
typedef struct {
    global uint *total;
    uint term;
    // Of the lowest digit.
    int exponent;
    uint digits;
    long carry;
#if HAS_DOUBLE_ATOMICS
    // The digits so far, in units of the next.
    double sum;
    double error;
#endif
} Addition;

#if HAS_DOUBLE_ATOMICS

// A total is a double. The errors of their additions follow those of a set.

// A fused product would spoil the two-sum.
#pragma OPENCL FP_CONTRACT OFF

// A total's error is folded back once it is this large a part of the total.
#define FOLD_RATIO 0x1p-46

// Knuth's two-sum: what rounding took from a + b.
INLINE double rounding_error(double a, double b) {
    const double sum = a + b;
    const double b_part = sum - a;
    return (a - (sum - b_part)) + (b - b_part);
}

// `rest` is small beside `amount`. Returns what has been taken from the error, to be added in turn.
INLINE double add_once(global ulong *value, double amount, double rest, bool may_fold) {
    global ulong *error = value + TERMS;
    const double old = add_double(value, amount), lost = rounding_error(old, amount) + rest;
    if (lost == 0 || !isfinite(lost)) {
        return 0;
    }
    const double errors = add_double(error, lost);
    return may_fold && fabs(errors) > FOLD_RATIO * fabs(old) ? take_double(error) : 0;
}

INLINE void add_compensated(global uint *total, double amount, double rest) {
    const double folded = amount != 0 ? add_once((global ulong *)total, amount, rest, true) : 0;
    if (folded != 0) {
        add_once((global ulong *)total, folded, 0, false);
    }
}

INLINE void add_digit(Addition *addition, int digit) {
    addition->error = (addition->error + rounding_error(addition->sum, digit)) * 0x1p-32;
    addition->sum = (addition->sum + digit) * 0x1p-32;
}

INLINE void end_addition(const Addition *addition) {
    const double sum = addition->sum + addition->error;
    const double rest = rounding_error(addition->sum, addition->error);
    const int exponent = addition->exponent + 32 * addition->digits;
    add_compensated(addition->total, ldexp(sum, exponent), ldexp(rest, exponent));
}

INLINE void add_not_finite(global uint *total, float amount) {
    add_double((global ulong *)total, amount);
}

#else

// Without doubles, a total is a word of flags and then a two's-complement integer so long that
// every term fits. It needs only 32-bit atomics, and never rounds.
// Defines: LEAST_EXPONENT, that of the smallest factor.

#define SEEN_PLUS_INFINITY 1
#define SEEN_MINUS_INFINITY 2
#define SEEN_NAN 4

INLINE void add_digit(Addition *addition, int digit) {
    const uint term = addition->term, length = TOTAL_START(term + 1) - TOTAL_START(term);
    const uint bit = addition->exponent - term_exponent(term, LEAST_EXPONENT, LEAST_EXPONENT);
    long carry = digit * (1L << bit % 32);
    for (uint word = 1 + bit / 32 + addition->digits; carry != 0 && word < length; word++) {
        carry = (carry + atomic_add(&addition->total[word], (uint)carry)) >> 32;
    }
}

#define end_addition(addition)

INLINE void add_not_finite(global uint *total, float amount) {
    atomic_or(total, isnan(amount) ? SEEN_NAN
                     : amount < 0  ? SEEN_MINUS_INFINITY
                                   : SEEN_PLUS_INFINITY);
}

#endif

// Takes the next word of a two's-complement integer, or the sum of several integers' words. Its
// digits are signed, so that those of a small negative number are small.
INLINE void add_word(Addition *addition, ulong word) {
    addition->carry += word;
    const int digit = addition->carry;
    add_digit(addition, digit);
    addition->carry = (addition->carry - digit) >> 32;
    addition->digits++;
}

// A float that multiplies with infinities and NaN as the factor does.
INLINE float kind_of(Format format, Sample sample) {
    const float sign = normal_factor(format, sample, 0).is_negative ? -1 : 1;
    return is_nan(format, sample)       ? NAN
           : !is_finite(format, sample) ? sign * INFINITY
           : is_zero(format, sample)    ? 0
                                        : sign;
}

// Adds a set's terms, or only those that have the value as a factor.
RARE void add_terms(global uint *totals, Sample weight_bits, Sample value_bits, bool are_all) {
    const Factor weight = factor_of(WEIGHT_FORMAT, weight_bits),
                 value = factor_of(VALUE_FORMAT, value_bits);
    UNROLL for (uint term = 0; term < TERMS; term++) {
        if (!are_all && VALUE_POWER(term) == 0) {
            continue;
        }
        global uint *total = totals + TOTAL_START(term);
        float kind = 1;
        UNROLL for (uint power = 0; power < 2; power++) {
            kind *= power < WEIGHT_POWER(term) ? kind_of(WEIGHT_FORMAT, weight_bits) : 1;
            kind *= power < VALUE_POWER(term) ? kind_of(VALUE_FORMAT, value_bits) : 1;
        }
        if (!isfinite(kind)) {
            add_not_finite(total, kind);
            continue;
        }
        const Product product = product_of(term, weight, value);
        Addition addition = {total, term, product_exponent(term, weight.exponent, value.exponent)};
        UNROLL for (uint word = 0; word < TERM_WORDS; word++) {
            // Two spare bits keep the sign of the highest digit.
            if (32 * word < TERM_BITS(term) + 2) {
                add_word(&addition, product.words[word]);
            }
        }
        end_addition(&addition);
    }
}

INLINE void add_to_slot(const Tallies *tallies, uint slot, const Factors *factors) {
    add_count(tallies, slot, 1);
    UNROLL for (uint set = 0; TERMS && set < SETS; set++) {
        add_terms(total_of(tallies, slot, set, 0), factors->weights[set], factors->value, true);
    }
}
