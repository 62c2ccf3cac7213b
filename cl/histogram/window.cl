// Sums weights of the usual size in fixed point.
//
// Local memory adds an integer in one step. A double needs a loop, which threads that meet in a bin
// make each other repeat. So each group scales the weights by the greatest that it has sampled, and
// leaves to its Partials only those outside a window below that. Defines: FIXED_POINT.

// A fixed-point sum of 96 bits.
typedef struct {
    uint low;
    uint high;
    int top;
} Fixed;

typedef struct {
    Fixed sum;
    Fixed squares;
    // The weights that went to the Partial. It also makes the stride odd, which suits the banks.
    uint outsiders;
} Window;

// Neighbouring weights of one cell, which are summed in registers first.
typedef struct {
    long sum;
    ulong squares;
} Run;

#define LONGEST_RUN 4

#if FIXED_POINT

// Scaled weights lie between these powers of two, so that a run's squares fit 64 bits and each is
// rounded by 2^-41 of itself at most.
#define WINDOW_BOTTOM 20
#define WINDOW_TOP 31
// Keeps the scale finite.
#define LEAST_EXPONENT (-960)

// A group's greatest key gives its scale. That of zero bits serves if no weight is usable.
INLINE uint exponent_key(Weight weight) {
    int exponent;
    const double fraction = frexp(value_of(weight), &exponent);
    return isnormal(fraction) ? max(exponent - LEAST_EXPONENT, 0) : 0;
}

INLINE int scale_power(uint key) {
    return WINDOW_TOP - LEAST_EXPONENT - (int)key;
}

// Returns whether the weight was inside.
INLINE bool add_to_run(Run *run, Weight weight, int power) {
    const double scaled =
        value_of(weight) * as_double((long)(power + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1));
    const bool is_inside = fabs(scaled) >= 1L << WINDOW_BOTTOM && fabs(scaled) < 1L << WINDOW_TOP;
    if (is_inside) {
        run->sum += convert_long_rte(scaled * (1L << WINDOW_BOTTOM));
        run->squares += convert_long_rte(scaled * scaled);
    }
    return is_inside || value_of(weight) == 0;
}

// `top` extends the amount's sign.
INLINE void add_fixed(local Fixed *fixed, ulong amount, int top) {
    const uint low = amount;
    const ulong high = (amount >> 32) + (atomic_add(&fixed->low, low) > ~low);
    top += (high + atomic_add(&fixed->high, (uint)high)) >> 32;
    if (top != 0) {
        atomic_add(&fixed->top, top);
    }
}

INLINE void end_run(Run *run, local Window *window) {
    add_fixed(&window->sum, run->sum, -(run->sum < 0));
    add_fixed(&window->squares, run->squares, 0);
    *run = (Run){0, 0};
}

INLINE double value_of_fixed(local const Fixed *fixed) {
    return (fixed->top * 0x1p32 + fixed->high) * 0x1p32 + fixed->low;
}

INLINE void flush_windows(local const Window *windows, uint copies, int power,
                          global Total *total) {
    double sum = 0, squares = 0;
    for (uint copy = 0; copy < copies; copy++) {
        sum += value_of_fixed(&windows[copy].sum);
        squares += value_of_fixed(&windows[copy].squares);
    }
    add_compensated(&total->sum, ldexp(sum, -power - WINDOW_BOTTOM));
    add_compensated(&total->squares, ldexp(squares, -2 * power));
}

#else

#define exponent_key(weight) 0
#define scale_power(key) 0
#define add_to_run(run, weight, power) false
#define end_run(run, window)
#define flush_windows(windows, copies, power, total)

#endif
