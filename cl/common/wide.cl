// Long sums are carried as a Wide: a double or, where there is none, a float and its rounding
// error.

#if HAS_DOUBLES

typedef double Wide;
#define widen(value) ((double)(value))
#define unwiden(wide) (wide)

INLINE Wide wide_sum(Wide a, Wide b) {
    return a + b;
}

INLINE Wide wide_max(Wide a, Wide b) {
    return fmax(a, b);
}

#else

typedef float2 Wide;
#define widen(value) ((float2)((value), 0))
#define unwiden(wide) ((wide).x)

INLINE Wide wide_sum(Wide a, Wide b) {
    const float sum = a.x + b.x;
    const float b_part = sum - a.x;
    const float error = (a.x - (sum - b_part)) + (b.x - b_part) + a.y + b.y;
    const float total = sum + error;
    return (Wide)(total, error - (total - sum));
}

INLINE Wide wide_max(Wide a, Wide b) {
    return a.x > b.x ? a : b;
}

#endif
