// What a sample adds to a slot beside its count. Each term is a power of its weight times a power
// of its value. It is computed exactly, in integers. A sample has a set of terms for each of
// its weights.
// Defines: SETS, TERMS, WEIGHT_FORMAT, VALUE_FORMAT (0 if there is none), WEIGHT_POWER(term),
// VALUE_POWER(term), TERM_BITS(term), TERM_WORDS.

#define MOST_TERMS 4
#define IS_SIGNED_TERM(term) (WEIGHT_POWER(term) % 2 || VALUE_POWER(term) % 2)

typedef struct {
    Sample weights[SETS];
    Sample value;
} Factors;

// Its magnitude is mantissa * 2^(exponent + unit_exponent(format)).
typedef struct {
    ulong mantissa;
    uint exponent;
    bool is_negative;
} Factor;

// In two's complement, lowest word first.
typedef struct {
    uint words[TERM_WORDS];
} Product;

INLINE uint fraction_bits(Format format) {
    return IS_LONG(format) ? 52 : 23;
}

// That of an infinity or NaN. An integer's exponent is 1.
INLINE uint top_exponent(Format format) {
    return !IS_FLOAT(format) ? 2 : IS_LONG(format) ? 2047 : 255;
}

INLINE int unit_exponent(Format format) {
    return -(int)(top_exponent(format) / 2 + (IS_FLOAT(format) ? fraction_bits(format) : 0));
}

// Takes a float for a normal one, which it is unless its exponent is 0 or the top. The exponent
// counts from `least`, and below that wraps round to the top.
INLINE Factor normal_factor(Format format, Sample sample, uint least) {
    if (!IS_FLOAT(format)) {
        const long whole = signed_value(format, sample);
        const bool is_negative = ENCODING_OF(format) == SIGNED && whole < 0;
        return (Factor){is_negative ? -(ulong)whole : sample, 1 - least, is_negative};
    }
    const uint high = IS_LONG(format) ? sample >> 32 : as_uint(float_value(format, sample));
    const ulong bits = IS_LONG(format) ? sample : high, one = 1UL << fraction_bits(format);
    const uint shift = fraction_bits(format) % 32 + 1;
    return (Factor){bits % one | one, (high * 2 - (least << shift)) >> shift, (int)high < 0};
}

INLINE Factor factor_of(Format format, Sample sample) {
    Factor factor = normal_factor(format, sample, 0);
    if (factor.exponent == 0) {
        factor.mantissa -= 1UL << fraction_bits(format);
        factor.exponent = 1;
    }
    return factor;
}

INLINE bool is_zero(Format format, Sample sample) {
    return factor_of(format, sample).mantissa == 0;
}

// Words that are known to be zero cost nothing.
INLINE Product times_mantissa(Product product, ulong mantissa) {
    Product result = {0};
    UNROLL for (uint shift = 0; shift < 2; shift++) {
        const uint digit = mantissa >> 32 * shift;
        ulong carry = 0;
        UNROLL for (uint word = 0; word < TERM_WORDS; word++) {
            if (word >= shift) {
                carry += (ulong)product.words[word - shift] * digit + result.words[word];
                result.words[word] = carry;
                carry >>= 32;
            }
        }
    }
    return result;
}

INLINE bool is_term_negative(uint term, Factor weight, Factor value) {
    return (WEIGHT_POWER(term) % 2 && weight.is_negative) !=
           (VALUE_POWER(term) % 2 && value.is_negative);
}

// `term` must be a constant.
INLINE Product product_of(uint term, Factor weight, Factor value) {
    Product product = {{1}};
    UNROLL for (uint power = 0; power < 2; power++) {
        product = power < WEIGHT_POWER(term) ? times_mantissa(product, weight.mantissa) : product;
        product = power < VALUE_POWER(term) ? times_mantissa(product, value.mantissa) : product;
    }
    if (!IS_SIGNED_TERM(term)) {
        return product;
    }
    const uint flip = is_term_negative(term, weight, value) ? UINT_MAX : 0;
    if (TERM_BITS(term) < 32) {
        product.words[0] = (product.words[0] ^ flip) - flip;
        product.words[1] = (int)product.words[0] >> 31;
        return product;
    }
    ulong carry = flip & 1;
    UNROLL for (uint word = 0; word < TERM_WORDS; word++) {
        product.words[word] = carry += product.words[word] ^ flip;
        carry >>= 32;
    }
    return product;
}

// A term's power of two, from those of its factors.
INLINE int term_exponent(uint term, int weight_exponent, int value_exponent) {
    return WEIGHT_POWER(term) * weight_exponent + VALUE_POWER(term) * value_exponent;
}

// That of a product's lowest bit, from the exponents of Factors.
INLINE int product_exponent(uint term, uint weight_exponent, uint value_exponent) {
    return term_exponent(term, weight_exponent + unit_exponent(WEIGHT_FORMAT),
                         value_exponent + unit_exponent(VALUE_FORMAT));
}
