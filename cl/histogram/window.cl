// Sums weights of the usual size in fixed point.
//
// Local memory adds an integer in one step. A double needs a loop, which threads that meet in a bin
// make each other repeat. So each group scales the weights by the greatest that it has sampled, and
// leaves to its Partials only those outside a window below that. Defines: FIXED_POINT.

// In 96 bits, with both upper words signed.
typedef struct {
    uint low;
    int high;
    int top;
} Fixed;

typedef struct {
    Fixed sum;
    Fixed squares;
    // The weights that went to the Partial. It also makes the stride odd, which suits the banks.
    uint outsiders;
} Window;

#if FIXED_POINT

// Scaled weights lie between these powers of two, so that a square fits a long and is rounded by
// 2^-41 of itself at most.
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

INLINE void add_fixed(local Fixed *fixed, double amount) {
    const long whole = convert_long_rte(amount);
    const uint low = whole;
    const int high = (int)(whole >> 32) + (atomic_add(&fixed->low, low) > ~low);
    const int old = atomic_add(&fixed->high, high), sum = (uint)old + (uint)high;
    if (((old ^ sum) & (high ^ sum)) < 0) {
        atomic_add(&fixed->top, high < 0 ? -1 : 1);
    }
}

// Returns whether the weight was inside.
INLINE bool add_to_window(local Window *window, Weight weight, int power) {
    const double scaled =
        value_of(weight) * as_double((long)(power + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1));
    const bool is_inside = fabs(scaled) >= 1L << WINDOW_BOTTOM && fabs(scaled) < 1L << WINDOW_TOP;
    if (is_inside) {
        add_fixed(&window->sum, scaled * (1L << WINDOW_BOTTOM));
        add_fixed(&window->squares, scaled * scaled);
    }
    return is_inside || value_of(weight) == 0;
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
#define add_to_window(window, weight, power) false
#define flush_windows(windows, copies, power, total)

#endif
