// Finds a pixel's slots, exactly.
//
// A sample's rank is the number of thresholds that it has reached. Its position is a cheap
// fixed-point estimate of that, which never falls as the sample rises. The host computes the same
// positions bit for bit (position.rs), and so knows which of the methods below is enough.
// Defines: AXES, METHOD_OF(axis), LOCAL_TABLES, HAS_MASK, MASK_FIELD.

#define EXACT 0    // The position's whole part is the rank.
#define CHECKED 1  // Just above a whole number it may be one too high.
#define GUIDED 2   // It indexes a guide, whose cells hold one threshold at most.
#define SEARCHED 3 // Likewise, but cells may need a binary search.
#define METHOD_MASK 3
#define BY_VALUE 4 // Positions are linear in the value, not in the key.
#define WIDELY 8   // Likewise, for an f32 in double precision.
#define MAPPED 16  // A table gives each rank's slot, as categories need.

// A guide's entry is the lowest rank in its cell, then this many bits of search steps.
#define STEP_BITS 5
// Half the distance between neighbouring floats, counted in the bits of a double.
#define HALF_A_FLOAT_STEP (1L << 28)
// The slots that one pixel adds to: one for each channel's axis, or one for all axes together.
#define PIXEL_SLOTS (CHANNELS > 1 ? AXES : 1)

#if LOCAL_TABLES
#define TABLE_SPACE local
#else
#define TABLE_SPACE global
#endif

typedef struct {
    AxisLocator each[AXES];
} Axes;

typedef struct {
    Axes axes;
    TABLE_SPACE const uint *tables;
} Locators;

// It takes the first `table_words` of the pool. A barrier must follow.
INLINE Locators stage_locators(Axes axes, global const uint *tables, POOL_SPACE uint *pool,
                               uint table_words) {
#if LOCAL_TABLES
    FOR_GROUP(word, table_words) {
        pool[word] = tables[word];
    }
    return (Locators){axes, pool};
#else
    return (Locators){axes, tables};
#endif
}

INLINE uint position_by_key(const AxisLocator *axis, Format format, long key) {
    const long low = axis->low_or_origin, high = axis->high_or_scale;
    const uint shift = axis->shift_or_floor;
    const uint top_bits =
        IS_LONG(format)
            ? ((ulong)min(max(key, low), high) - low) << shift >> 32
            : ((uint)min(max((int)key, (int)low), (int)high) - (uint)low) * (1u << shift);
    return mul_hi(top_bits, axis->multiplier_or_ceiling);
}

// A difference and a product are rounded alike on every device, and cannot be fused. Truncation
// would lift samples just below the origin to zero, so they drop to the floor.
INLINE uint position_by_value(const AxisLocator *axis, Format format, Sample sample) {
    const float floor = as_float(axis->shift_or_floor);
    const float ceiling = as_float(axis->multiplier_or_ceiling);
#if HAS_DOUBLES
    if (IS_LONG(format)) {
        const double scaled =
            (as_double(sample) - as_double(axis->low_or_origin)) * as_double(axis->high_or_scale);
        return (int)(scaled >= 0 ? fmin(scaled, (double)ceiling) : floor);
    }
#endif
    const float scaled = (float_value(format, sample) - as_float((int)axis->low_or_origin)) *
                         as_float((int)axis->high_or_scale);
    return (int)(scaled >= 0 ? fmin(scaled, ceiling) : floor);
}

// An edge that rounds to a sample or below lies below the midpoint between that and the next float.
INLINE uint position_widely(const AxisLocator *axis, Sample sample) {
#if HAS_DOUBLES
    const float low = as_float(axis->shift_or_floor), high = as_float(axis->multiplier_or_ceiling);
    // Adding zero takes the sign from a zero.
    const int bits = as_int(fmin(fmax(as_float((uint)sample), low), high) + 0.0f);
    const double inner = as_float(bits + (bits >> 31));
    const double midpoint = as_double(as_long(inner) | HALF_A_FLOAT_STEP);
    return (int)((midpoint - as_double(axis->low_or_origin)) * as_double(axis->high_or_scale));
#else
    return 0;
#endif
}

// Checks are rare. Where they are long, in global memory, or where sums leave no time for them, a
// first attempt only notes whether any is due.
typedef struct {
    bool is_careful;
    bool needs_check;
} Attempt;

INLINE bool has_reached(Format format, long key, TABLE_SPACE const uint *thresholds, uint rank) {
    return IS_LONG(format) ? key >= ((TABLE_SPACE const long *)thresholds)[rank]
                           : (int)key >= (int)thresholds[rank];
}

INLINE uint rank_of(const Locators *locators, uint index, long key, uint position,
                    Attempt *attempt) {
    const AxisLocator *axis = &locators->axes.each[index];
    const Format format = FORMAT_OF(index);
    const uint method = METHOD_OF(index) & METHOD_MASK, whole = position >> axis->fraction_bits;
    TABLE_SPACE const uint *thresholds = locators->tables + axis->thresholds_at;
    if (method == EXACT) {
        return whole;
    }
    if (method == CHECKED) {
        const bool is_due = (position & ((1u << axis->fraction_bits) - 1)) < axis->edge_margin;
        if ((!LOCAL_TABLES || TERMS) && !attempt->is_careful) {
            attempt->needs_check |= is_due;
            return whole;
        }
        // A branch would make each read wait for the last. Where none is due, a dummy is read.
        return whole - !has_reached(format, key, thresholds, is_due ? whole : 0);
    }
    const uint entry = locators->tables[axis->guide_at + whole];
    const uint steps = entry % (1 << STEP_BITS);
    uint rank = entry >> STEP_BITS;
    if (method == GUIDED) {
        // Without a branch: where a cell has no threshold, all threads read the same dummy.
        return rank + (steps & has_reached(format, key, thresholds, (rank + 1) * steps));
    }
    for (uint step = (1u << steps) / 2; step > 0; step /= 2) {
        const uint probe = min(rank + step, axis->top_rank);
        rank = has_reached(format, key, thresholds, probe) ? probe : rank;
    }
    return rank;
}

// `index` must be a constant, so that only its axis's method is compiled.
INLINE uint locate(const Locators *locators, uint index, Sample sample, Attempt *attempt) {
    const AxisLocator *axis = &locators->axes.each[index];
    const Format format = FORMAT_OF(index);
    const uint method = METHOD_OF(index);
    const long key = key_of(format, sample);
    const uint position =
        axis->bias + (method & WIDELY     ? position_widely(axis, sample)
                      : method & BY_VALUE ? position_by_value(axis, format, sample)
                                          : position_by_key(axis, format, key));
    const uint rank = rank_of(locators, index, key, position, attempt);
    const uint slot =
        axis->first_slot + (method & MAPPED ? locators->tables[axis->map_at + rank] : rank);
    return is_nan(format, sample) ? axis->nan_slot : slot;
}

INLINE uint slot_of(const Locators *locators, const Pixel *pixel, uint channel, Attempt *attempt) {
    if (CHANNELS > 1) {
        return locate(locators, channel, pixel->fields[channel], attempt);
    }
    uint slot = 0;
    UNROLL for (uint axis = 0; axis < AXES; axis++) {
        const uint stride = axis + 1 < AXES ? locators->axes.each[axis].stride : 1;
        slot += stride * locate(locators, axis, pixel->fields[axis], attempt);
    }
    return HAS_MASK && pixel->fields[MASK_FIELD] == 0 ? NO_SLOT : slot;
}

// Returns whether a careless attempt may have got one wrong.
INLINE bool try_slots(const Locators *locators, const Pixel *pixels, uint count, bool is_careful,
                      uint *slots) {
    Attempt attempt = {is_careful, false};
    UNROLL for (uint i = 0; i < count * PIXEL_SLOTS; i++) {
        slots[i] = slot_of(locators, &pixels[i / PIXEL_SLOTS], i % PIXEL_SLOTS, &attempt);
    }
    return attempt.needs_check;
}

INLINE void find_slots(const Locators *locators, const Pixel *pixels, uint count, uint *slots) {
    if (UNLIKELY(try_slots(locators, pixels, count, false, slots))) {
        try_slots(locators, pixels, count, true, slots);
    }
}
