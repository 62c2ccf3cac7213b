// Finds a sample's slot on an axis, exactly.
//
// A sample's rank is the number of thresholds that it has reached. Its position is a cheap
// fixed-point estimate of that, which never falls as the sample rises. The host computes the same
// positions bit for bit (position.rs), and so knows which of the methods below is enough.
// Defines: METHODS (a hexadecimal digit per axis), LOCAL_TABLES.

#define EXACT 0    // The position's whole part is the rank.
#define CHECKED 1  // Just above a whole number it may be one too high.
#define GUIDED 2   // It indexes a guide, whose cells hold one threshold at most.
#define SEARCHED 3 // Likewise, but cells may need a binary search.
#define METHOD_MASK 3
#define BY_VALUE 4 // Positions are linear in the value, not in the key.
#define WIDELY 8   // Likewise, for an f32 in double precision.

// A guide's entry is the lowest rank in its cell, then this many bits of search steps.
#define STEP_BITS 5
// Half the distance between neighbouring floats, counted in the bits of a double.
#define HALF_A_FLOAT_STEP (1L << 28)

#if LOCAL_TABLES
#define TABLE_SPACE local
#else
#define TABLE_SPACE global
#endif
typedef TABLE_SPACE const uint *Tables;

INLINE uint position_by_key(const AxisLocator *axis, Key key) {
    const Key low = axis->low_or_origin;
    const KeyBits above = (KeyBits)min(max(key, low), (Key)axis->high_or_scale) - low;
    const uint top_bits = above * ((KeyBits)1 << axis->shift_or_floor) >> (KEY_BITS - 32);
    return mul_hi(top_bits, axis->multiplier_or_ceiling);
}

#if SAMPLE_BITS == 64 && HAS_DOUBLES
typedef double Scaled;
#else
typedef float Scaled;
#endif

// A difference and a product are rounded alike on every device, and cannot be fused.
INLINE uint position_by_value(const AxisLocator *axis, Sample sample) {
#if SAMPLE_BITS < 64
    const float origin = as_float((int)axis->low_or_origin);
    const float scale = as_float((int)axis->high_or_scale);
    const Scaled scaled = (as_float(float_bits(sample)) - origin) * scale;
#elif HAS_DOUBLES
    const double origin = as_double(axis->low_or_origin);
    const double scale = as_double(axis->high_or_scale);
    const Scaled scaled = (as_double(sample) - origin) * scale;
#else
    const Scaled scaled = 0;
#endif
    const float floor = as_float(axis->shift_or_floor);
    const float ceiling = as_float(axis->multiplier_or_ceiling);
    // Truncation would lift samples just below the origin to zero, so they drop to the floor.
    return (int)(scaled >= 0 ? fmin(scaled, (Scaled)ceiling) : floor);
}

// An edge that rounds to a sample or below lies below the midpoint between that and the next float.
INLINE uint position_widely(const AxisLocator *axis, Sample sample) {
#if SAMPLE_BITS == 32 && HAS_DOUBLES
    const float low = as_float(axis->shift_or_floor), high = as_float(axis->multiplier_or_ceiling);
    // Adding zero takes the sign from a zero.
    const int bits = as_int(fmin(fmax(as_float(sample), low), high) + 0.0f);
    const double inner = as_float(bits + (bits >> 31));
    const double midpoint = as_double(as_long(inner) | HALF_A_FLOAT_STEP);
    return (int)((midpoint - as_double(axis->low_or_origin)) * as_double(axis->high_or_scale));
#else
    return 0;
#endif
}

// Checks in global memory are rare but long, so a first attempt only notes whether any is due.
typedef struct {
    bool is_careful;
    bool needs_check;
} Attempt;

INLINE uint rank_of(const AxisLocator *axis, uint method, Tables tables, Key key, uint position,
                    Attempt *attempt) {
    TABLE_SPACE const Key *thresholds = (TABLE_SPACE const Key *)(tables + axis->thresholds_at);
    const uint whole = position >> axis->fraction_bits;
    if (method == EXACT) {
        return whole;
    }
    if (method == CHECKED) {
        const bool is_due = (position & ((1u << axis->fraction_bits) - 1)) < axis->edge_margin;
        if (!LOCAL_TABLES && !attempt->is_careful) {
            attempt->needs_check |= is_due;
            return whole;
        }
        // A branch would make each read wait for the last. Where none is due, a dummy is read.
        return whole - (key < thresholds[is_due ? whole : 0]);
    }
    const uint entry = tables[axis->guide_at + whole];
    const uint steps = entry % (1 << STEP_BITS);
    uint rank = entry >> STEP_BITS;
    if (method == GUIDED) {
        // Without a branch: where a cell has no threshold, all threads read the same dummy.
        return rank + (steps & (key >= thresholds[(rank + 1) * steps]));
    }
    for (uint step = (1u << steps) / 2; step > 0; step /= 2) {
        const uint probe = min(rank + step, axis->top_rank);
        rank = key >= thresholds[probe] ? probe : rank;
    }
    return rank;
}

// `index` must be a constant, so that only its axis's method is compiled.
INLINE uint locate(const AxisLocator *axes, uint index, Tables tables, Sample sample,
                   Attempt *attempt) {
    const AxisLocator *axis = &axes[index];
    const uint method = METHODS >> 4 * index;
    const Key key = key_of(sample);
    const uint position = axis->bias + (method & WIDELY     ? position_widely(axis, sample)
                                        : method & BY_VALUE ? position_by_value(axis, sample)
                                                            : position_by_key(axis, key));
    const uint rank = rank_of(axis, method & METHOD_MASK, tables, key, position, attempt);
    return is_nan(sample) ? axis->nan_slot : axis->first_slot + rank;
}
