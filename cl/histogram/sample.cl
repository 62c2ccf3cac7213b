// Samples, and their keys: signed integers that are ordered as the samples are.
//
// A Sample is an integer even where it holds a float's bits, so no type needs an extension.
// Defines: SAMPLE, SAMPLE_BITS, ENCODING.

#define UNSIGNED 0
#define SIGNED 1
#define IEEE 2
#define BRAIN_FLOAT 3
#define IS_FLOAT (ENCODING >= IEEE)

typedef SAMPLE Sample;

#if SAMPLE_BITS == 64
typedef long Key;
typedef ulong KeyBits;
#define KEY_BITS 64
#define KEY_MAX LONG_MAX
#define INFINITY_BITS 0x7ff0000000000000
#else
typedef int Key;
typedef uint KeyBits;
#define KEY_BITS 32
#define KEY_MAX INT_MAX
#define INFINITY_BITS 0x7f800000
#endif
#define KEY_MIN (-KEY_MAX - 1)

// The bits of a float sample as a double, or else as a float.
INLINE Key float_bits(Sample sample) {
#if SAMPLE_BITS == 16 && ENCODING == BRAIN_FLOAT
    return (uint)sample << 16;
#elif SAMPLE_BITS == 16
    return as_int(vload_half(0, (const half *)&sample));
#else
    return sample;
#endif
}

INLINE bool is_nan(Sample sample) {
#if !IS_FLOAT
    return false;
#elif SAMPLE_BITS < 64
    return isnan(as_float(float_bits(sample)));
#else
    return (float_bits(sample) & KEY_MAX) > INFINITY_BITS;
#endif
}

INLINE Key key_of(Sample sample) {
#if IS_FLOAT
    // Negative floats grow with their magnitude, so their order is turned round.
    const Key bits = float_bits(sample);
    return bits ^ (bits >> (KEY_BITS - 1) & KEY_MAX);
#elif ENCODING == UNSIGNED && SAMPLE_BITS == KEY_BITS
    return sample ^ KEY_MIN;
#else
    return sample;
#endif
}
