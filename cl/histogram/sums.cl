// The sum of a slot's weights and of their squares, with an error that does not grow with their
// number. A group adds to a Partial in local memory, and now and then drains it into the Total.
// Both start as zero bits. sums.rs reads the totals.

#if WEIGHT_BITS == 0

typedef uint Partial;
typedef uint Total;
#define add_to_partial(partial, weight)
#define add_to_total(total, weight)
#define drain(partial, total)

#elif HAS_DOUBLE_ATOMICS

// A fused square would spoil the two-sum.
#pragma OPENCL FP_CONTRACT OFF

// A Partial is drained after this many additions, which keeps its error under 2e-13.
#define DRAIN_PERIOD 1024
// A total's error term is folded back once it is this large a part of the total.
#define FOLD_RATIO 0x1p-40

typedef struct {
    ulong sum;
    ulong squares;
} Partial;

typedef struct {
    ulong value;
    ulong error;
} Compensated;

typedef struct {
    Compensated sum;
    Compensated squares;
} Total;

// Knuth's two-sum: what rounding took from a + b.
INLINE double rounding_error(double a, double b) {
    const double sum = a + b;
    const double b_part = sum - a;
    return (a - (sum - b_part)) + (b - b_part);
}

RARE void add_compensated(global Compensated *total, double amount) {
    for (bool may_fold = true; amount != 0; may_fold = false) {
        const double old = add_double_global(&total->value, amount);
        const double lost = rounding_error(old, amount);
        if (lost == 0 || !isfinite(lost)) {
            return;
        }
        const double error = add_double_global(&total->error, lost);
        const bool fold = may_fold && fabs(error) > FOLD_RATIO * fabs(old);
        amount = fold ? take_double(&total->error) : 0;
    }
}

INLINE double value_of(Weight weight) {
#if WEIGHT_BITS == 64
    return as_double(weight);
#else
    return as_float(weight);
#endif
}

INLINE void add_to_total(global Total *total, Weight weight) {
    add_compensated(&total->sum, value_of(weight));
    add_compensated(&total->squares, value_of(weight) * value_of(weight));
}

INLINE void add_to_partial(local Partial *partial, Weight weight) {
    add_double_local(&partial->sum, value_of(weight));
    add_double_local(&partial->squares, value_of(weight) * value_of(weight));
}

INLINE void drain(local Partial *partial, global Total *total) {
    add_compensated(&total->sum, take_double(&partial->sum));
    add_compensated(&total->squares, take_double(&partial->squares));
}

#else

// Without doubles, sums are two's-complement integers so long that every weight fits, in units of
// the smallest subnormal. They need only 32-bit atomics, and never round.
// Defines: FRACTION_BITS, SQUARE_SHIFT, SUM_WORDS, SQUARE_WORDS.

#define EXPONENT_MASK ((1u << (WEIGHT_BITS - 1 - FRACTION_BITS)) - 1)
#define SEEN_PLUS_INFINITY 1
#define SEEN_MINUS_INFINITY 2
#define SEEN_NAN 4

typedef struct {
    uint sum[SUM_WORDS];
    uint squares[SQUARE_WORDS];
    uint seen;
} Total;

typedef Total Partial;

INLINE ulong shifted_square(ulong mantissa) {
    const ulong low = mantissa * mantissa;
    return SQUARE_SHIFT
               ? mul_hi(mantissa, mantissa) << (64 - SQUARE_SHIFT) % 64 | low >> SQUARE_SHIFT
               : low;
}

#define DEFINE_ADDITION(add_weight, add_integer, space)                                            \
    /* Adds or subtracts magnitude * 2^bit, carrying as far as needed. */                          \
    INLINE void add_integer(space uint *words, uint count, uint bit, ulong magnitude,              \
                            bool minus) {                                                          \
        ulong rest = magnitude >> (32 - bit % 32);                                                 \
        uint digit = magnitude << bit % 32;                                                        \
        for (uint word = bit / 32; word < count && (digit | rest) != 0; word++) {                  \
            const bool carry = minus ? atomic_sub(&words[word], digit) < digit                     \
                                     : atomic_add(&words[word], digit) > ~digit;                   \
            digit = rest += carry;                                                                 \
            rest >>= 32;                                                                           \
        }                                                                                          \
    }                                                                                              \
    INLINE void add_weight(space Total *total, Weight weight) {                                    \
        const bool minus = weight >> (WEIGHT_BITS - 1);                                            \
        const uint exponent = weight >> FRACTION_BITS & EXPONENT_MASK;                             \
        const ulong fraction = weight & (((Weight)1 << FRACTION_BITS) - 1);                        \
        if (exponent == EXPONENT_MASK) {                                                           \
            const uint infinity = minus ? SEEN_MINUS_INFINITY : SEEN_PLUS_INFINITY;                \
            atomic_or(&total->seen, fraction ? SEEN_NAN : infinity);                               \
            return;                                                                                \
        }                                                                                          \
        const ulong mantissa = fraction | (ulong)(exponent != 0) << FRACTION_BITS;                 \
        const uint bit = max(exponent, 1u) - 1;                                                    \
        add_integer(total->sum, SUM_WORDS, bit, mantissa, minus);                                  \
        add_integer(total->squares, SQUARE_WORDS, 2 * bit, shifted_square(mantissa), false);       \
    }

DEFINE_ADDITION(add_to_partial, add_integer_local, local)
DEFINE_ADDITION(add_to_total, add_integer_global, global)

INLINE void drain_integer(local uint *from, global uint *to, uint count) {
    for (uint word = 0; word < count; word++) {
        add_integer_global(to, count, 32 * word, atomic_xchg(&from[word], 0), false);
    }
}

INLINE void drain(local Partial *partial, global Total *total) {
    drain_integer(partial->sum, total->sum, SUM_WORDS);
    drain_integer(partial->squares, total->squares, SQUARE_WORDS);
    atomic_or(&total->seen, atomic_xchg(&partial->seen, 0));
}

#endif

// A histogram's contents in global memory.
typedef struct {
    global ulong *counts;
    global Total *totals;
} Slots;

INLINE void add_to_slot(Slots slots, uint slot, Weight weight) {
    add_to_count(&slots.counts[slot], 1);
    add_to_total(&slots.totals[slot], weight);
}
