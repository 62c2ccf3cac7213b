// Sums in a fixed order, and so with the same bits on every run. They are carried as a Wide: a
// double or, where there is none, a float and its rounding error.

#if HAS_DOUBLES

typedef double Wide;
#define widen(value) ((double)(value))

INLINE Wide wide_sum(Wide a, Wide b) {
    return a + b;
}

INLINE Wide wide_max(Wide a, Wide b) {
    return fmax(a, b);
}

#else

typedef float2 Wide;
#define widen(value) ((float2)((value), 0))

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

typedef struct {
    Wide first;
    Wide second;
} Pair;

// Gives a group's first thread the sum of its pairs, or the greatest of their second parts.
// `scratch` has room for MAX_THREADS pairs.
INLINE Pair reduce_group(Pair own, bool second_is_max, local Pair *scratch) {
    const uint thread = get_local_id(0);
    UNROLL for (uint count = MAX_THREADS; count > 1; count = (count + 1) / 2) {
        const uint kept = (count + 1) / 2;
        if (thread >= kept && thread < count) {
            scratch[thread] = own;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (thread + kept < count) {
            const Pair other = scratch[thread + kept];
            own.first = wide_sum(own.first, other.first);
            own.second = second_is_max ? wide_max(own.second, other.second)
                                       : wide_sum(own.second, other.second);
        }
    }
    return own;
}

// The same, into the group's place in `results`.
INLINE void store_reduced(Pair own, bool second_is_max, local Pair *scratch, global Pair *results) {
    own = reduce_group(own, second_is_max, scratch);
    if (get_local_id(0) == 0) {
        results[get_group_id(0)] = own;
    }
}
