// Samples, and their keys: signed integers that are ordered as the samples are.
//
// A Sample holds the bits of any type, so no type needs an extension. A Format is always a
// constant, so only its own branch of each function is compiled.

typedef ulong Sample;

// What a kernel keeps while it goes through its samples. Each defines its own.
typedef struct Visitor Visitor;

// A type's bits plus its encoding.
typedef uint Format;
#define UNSIGNED 0
#define SIGNED 1
#define IEEE 2
#define BRAIN_FLOAT 3
#define ENCODING_OF(format) ((format) % 4)
#define BITS_OF(format) ((format) - ENCODING_OF(format))
#define IS_FLOAT(format) (ENCODING_OF(format) >= IEEE)
// Narrower types have keys of 32 bits, and narrower floats are widened to a `float`.
#define IS_LONG(format) (BITS_OF(format) == 64)

#define DOUBLE_INFINITY_BITS 0x7ff0000000000000

INLINE float float_value(Format format, Sample sample) {
    const ushort narrow = sample;
    return BITS_OF(format) == 32                ? as_float((uint)sample)
           : ENCODING_OF(format) == BRAIN_FLOAT ? as_float((uint)narrow << 16)
                                                : vload_half(0, (const half *)&narrow);
}

INLINE long signed_value(Format format, Sample sample) {
    const uint bits = BITS_OF(format);
    return bits == 8    ? (char)sample
           : bits == 16 ? (short)sample
           : bits == 32 ? (int)sample
                        : (long)sample;
}

INLINE bool is_nan(Format format, Sample sample) {
    return IS_FLOAT(format) && (IS_LONG(format) ? (sample & LONG_MAX) > DOUBLE_INFINITY_BITS
                                                : isnan(float_value(format, sample)));
}

INLINE bool is_finite(Format format, Sample sample) {
    return !IS_FLOAT(format) || (IS_LONG(format) ? (sample & LONG_MAX) < DOUBLE_INFINITY_BITS
                                                 : isfinite(float_value(format, sample)));
}

INLINE long key_of(Format format, Sample sample) {
    // Negative floats grow with their magnitude, so their order is turned round.
    if (IS_FLOAT(format) && IS_LONG(format)) {
        return sample ^ ((long)sample >> 63 & LONG_MAX);
    } else if (IS_FLOAT(format)) {
        const int bits = as_int(float_value(format, sample));
        return bits ^ (bits >> 31 & INT_MAX);
    } else if (ENCODING_OF(format) == SIGNED) {
        return signed_value(format, sample);
    }
    // Unsigned samples that fill their key are moved down to fit its signed range.
    return BITS_OF(format) < 32 ? sample
                                : signed_value(format, sample ^ 1UL << (BITS_OF(format) - 1));
}

INLINE void unpack_vector(uint *words, uint4 vector) {
    words[0] = vector.x;
    words[1] = vector.y;
    words[2] = vector.z;
    words[3] = vector.w;
}

// Sample `index` of an array of samples with that many bits.
INLINE Sample sample_in(const uint *words, uint index, uint bits) {
    const uint first = index * bits / 32;
    return bits == 64 ? upsample(words[first + 1], words[first])
                      : words[first] >> index * bits % 32 & UINT_MAX >> (32 - bits);
}
