// A cell's sums, as exact integers: local memory adds those in one step, and doubles only in a
// loop.
//
// Each term has a window, an integer of a few words. It takes the samples whose factors lie within
// WINDOW_EXPONENTS powers of two around the usual ones. The others go straight to the totals.
// Defines: PLAIN_SUMS, WINDOW_START(term).

#if !PLAIN_SUMS

// A factor whose exponent counts from the scale. It is zero unless it lies inside the windows.
typedef struct {
    Factor factor;
    bool is_inside;
} Scaled;

INLINE Scaled scaled(Format format, Sample sample, uint scale) {
    const Factor factor = normal_factor(format, sample, IS_FLOAT(format) ? scale : 1);
    const bool is_inside = factor.exponent < WINDOW_EXPONENTS;
    return (Scaled){{is_inside ? factor.mantissa : 0, min(factor.exponent, WINDOW_EXPONENTS - 1u),
                     factor.is_negative},
                    is_inside};
}

// Among the planes, of which the first has the counts.
INLINE uint first_word(uint set, uint term) {
    return 1 + set * WINDOW_START(TERMS) + WINDOW_START(term);
}

// Those that a product reaches, however it is shifted. The last holds its sign.
INLINE uint product_words(uint term) {
    return (TERM_BITS(term) + 31) / 32 + 1;
}

// The most words of a window beyond those: for the shifts of three factors, and for the headroom.
#define MOST_CARRIES (3 * WINDOW_EXPONENTS / 32 + 2)

// Adds `product` times 2^bit. The result is negative if it has yet to carry past its last word,
// which is rare.
INLINE int add_product(const Cells *cells, POOL_SPACE uint *copy, uint set, uint term,
                       const Product *product, uint bit) {
    POOL_SPACE uint *shifted = words_on(copy, bit / 32, cells->pitch);
    KEEP_WHOLE(shifted);
    uint word = shifted_word(product->words[0], 0, bit), amount = word;
    uint old = add_in_pool(words_on(shifted, first_word(set, term), cells->pitch), amount);
    UNROLL for (uint i = 1; i < TERM_WORDS; i++) {
        if (i < product_words(term)) {
            const uint next = shifted_word(product->words[i], product->words[i - 1], bit);
            // The last amount may have overflowed with its own carry.
            amount = i == 1 ? plus_carry(next, old, amount)
                            : next + (((ulong)old + word + (amount - word)) >> 32);
            word = next;
            old = add_in_pool(words_on(shifted, first_word(set, term) + i, cells->pitch), amount);
        }
    }
    // The last amount is small, so the word has wrapped if its top bit has gone the wrong way.
    const uint sum = old + amount, is_negative = IS_SIGNED_TERM(term) ? amount : 0;
    return (old ^ sum) & (old ^ is_negative);
}

// A loop would not do: after one with atomics that few threads take, NVIDIA's warps are slow to
// come together again.
RARE void carry_on(POOL_SPACE uint *word, uint pitch, uint words, bool is_negative) {
    bool carries = true;
    UNROLL for (uint i = 0; i < MOST_CARRIES; i++) {
        if (carries && i < words) {
            carries = add_in_pool(words_on(word, i, pitch), is_negative ? UINT_MAX : 1) ==
                      (is_negative ? 0 : UINT_MAX);
        }
    }
}

INLINE void add_to_sums(const Cells *cells, POOL_SPACE uint *copy, uint slot,
                        const Factors *factors) {
    increment(copy);
    const Scaled value = scaled(VALUE_FORMAT, factors->value, cells->scales.value);
    UNROLL for (uint set = 0; set < SETS; set++) {
        const Scaled weight = scaled(WEIGHT_FORMAT, factors->weights[set], cells->scales.weight);
        int carries[MOST_TERMS], any_carries = 0;
        UNROLL for (uint term = 0; term < TERMS; term++) {
            const Product product = product_of(term, weight.factor, value.factor);
            const uint bit = term_exponent(term, weight.factor.exponent, value.factor.exponent);
            carries[term] = add_product(cells, copy, set, term, &product, bit);
            any_carries |= carries[term];
        }
        if (UNLIKELY(any_carries < 0 || !weight.is_inside || !value.is_inside)) {
            UNROLL for (uint term = 0; term < TERMS; term++) {
                const uint bit = term_exponent(term, weight.factor.exponent, value.factor.exponent);
                if (carries[term] < 0) {
                    const uint next = first_word(set, term) + bit / 32 + product_words(term);
                    carry_on(words_on(copy, next, cells->pitch), cells->pitch,
                             first_word(set, term + 1) - next,
                             is_term_negative(term, weight.factor, value.factor));
                }
            }
            const bool has_weight =
                !weight.is_inside && !is_zero(WEIGHT_FORMAT, factors->weights[set]);
            const bool has_value = !value.is_inside && !is_zero(VALUE_FORMAT, factors->value);
            if (has_weight || has_value) {
                add_terms(total_of(&cells->tallies, slot, set, 0), factors->weights[set],
                          factors->value, has_weight);
            }
        }
    }
}

INLINE void flush_sum(const Cells *cells, Copies copies, uint slot, uint set, uint term) {
    const Scales scales = cells->scales;
    global uint *total = total_of(&cells->tallies, slot, set, term);
    Addition addition = {total, term, product_exponent(term, scales.weight, scales.value)};
    LOOP for (uint word = first_word(set, term); word < first_word(set, term + 1); word++) {
        add_word(&addition,
                 sum_of_copies(plane(cells, word), copies) - (ulong)copies.count * EMPTY_WORD);
    }
    end_addition(&addition);
}

#endif
