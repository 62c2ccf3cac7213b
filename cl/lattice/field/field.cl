// Where a field's numbers are, and how they are stored. No other file knows.
//
// A kernel opens each field among its arguments, finds a site's place, and loads or stores there:
//
//     const Field psi = FIELD(argument);
//     Complex numbers[12];
//     field_load(&psi, field_at(&psi, site, member), 0, 12, numbers);
//
// Sites come in bricks, and a checkerboard has one parity after the other. A run holds each word
// for all of its sites together, and then their scales if the numbers have 16 bits. The layout is a
// constant, so the compiler keeps only the branches that a field needs.

#ifndef FIELD_SLABS
#define FIELD_SLABS 1
#define FIELD_LATER_SLABS(f)
#endif

typedef struct {
    // With the borders. The interior starts at `border`.
    uint4 extents;
    uint4 border;
    // The fields that it holds, and the complex numbers of each at a site.
    uint batch;
    uint numbers;
    // Loads and stores take multiples of this many numbers.
    uint word_numbers;
    uint bits;
    uint4 brick;
    uint is_checkerboard;
    uint parities;
    uint run_sites;
    uint slab_sites;
    uint slab_count;
    global uchar *slabs[FIELD_SLABS];
} Field;

#define FIELD(name) ((Field){name##_LAYOUT, .slabs = {name##_MEMORY}})

// Where one site's numbers are.
typedef struct {
    global uchar *words;
    global uint *scale;
} FieldPlace;

// The extents without the borders.
INLINE uint4 field_interior(const Field *field) {
    return field->extents - 2 * field->border;
}

// The coordinate one step forward or back along mu. It wraps round at the field's extent.
INLINE uint field_next(const Field *field, uint mu, uint coordinate, bool is_forward) {
    const uint extent = site_coordinate(field->extents, mu);
    return is_forward ? (coordinate + 1 == extent ? 0 : coordinate + 1)
                      : (coordinate == 0 ? extent : coordinate) - 1;
}

INLINE uint4 field_neighbour(const Field *field, uint4 site, uint mu, bool is_forward) {
    return site_with(site, mu, field_next(field, mu, site_coordinate(site, mu), is_forward));
}

// A site's number in the field's order, through both parities.
INLINE uint field_index(const Field *field, uint4 site) {
    return box_tiled_index(field->extents, field->brick, site);
}

// The inverse.
INLINE uint4 field_site(const Field *field, uint index) {
    return box_tiled_site(field->extents, field->brick, index);
}

// What a site's index gains if its coordinate along mu goes `from` one value `to` another.
INLINE uint field_shift(const Field *field, uint mu, uint from, uint to) {
    const uint4 b = field->brick, n = field->extents / b;
    const uint4 among = (uint4)(1, n.x, n.x * n.y, n.x * n.y * n.z) * (box_volume(b) / b),
                within = (uint4)(1, b.x, b.x * b.y, b.x * b.y * b.z);
    // A brick's sides are powers of two.
    const uint inner = site_coordinate(b - 1, mu), inner_steps = (to & inner) - (from & inner);
    return (to - from - inner_steps) * site_coordinate(among, mu) +
           inner_steps * site_coordinate(within, mu);
}

INLINE uint field_word_bytes(const Field *field) {
    return field->word_numbers * field->bits / 4;
}

// The number of the run that holds a site, and the site's place in it.
INLINE uint2 field_run(const Field *field, uint index, uint parity, uint member) {
    const uint run = field->run_sites, own = index >> field->is_checkerboard;
    const uint runs = ((field->slab_sites >> field->is_checkerboard) - 1) / run + 1;
    const uint earlier = member * field->parities + (field->parities > 1 ? parity : 0);
    return (uint2)(earlier * runs + own / run, own % run);
}

// Not a loop: one over the slabs would keep compilers from folding the field's other members.
#define FIELD_TRY_SLAB(next)                                                                       \
    if (next < field->slab_count && index >= field->slab_sites) {                                  \
        index -= field->slab_sites, slab = field->slabs[next];                                     \
    }

// The place of the site with that index and parity, in a member of the batch.
INLINE FieldPlace field_place(const Field *field, uint index, uint parity, uint member) {
    global uchar *slab = field->slabs[0];
    FIELD_LATER_SLABS(FIELD_TRY_SLAB);
    const uint2 run = field_run(field, index, parity, member);
    const uint word = field_word_bytes(field);
    const size_t words = (size_t)field->run_sites * field->numbers * (field->bits / 4),
                 scales = field->bits == 16 ? field->run_sites * sizeof(uint) : 0;
    global uchar *start = slab + run.x * (words + (scales + word - 1) / word * word);
    return (FieldPlace){start + run.y * word, (global uint *)(start + words) + run.y};
}

INLINE FieldPlace field_at(const Field *field, uint4 site, uint member) {
    return field_place(field, field_index(field, site), site_parity(site), member);
}

// The word that holds a site's number `number`.
INLINE global uchar *field_word(const Field *field, FieldPlace place, uint number) {
    return place.words +
           (size_t)(number / field->word_numbers) * (field->run_sites * field_word_bytes(field));
}

// For a field of `Complex` in one slab: the index in `FIELD_NUMBERS` of number `number` of the site
// with that index and parity.
INLINE uint field_number_at(const Field *field, uint index, uint parity, uint number) {
    const uint2 run = field_run(field, index, parity, 0);
    const uint word = field->word_numbers;
    return (run.x * field->numbers + number / word * word) * field->run_sites + run.y * word +
           number % word;
}

INLINE uint field_number_index(const Field *field, uint4 site, uint number) {
    return field_number_at(field, field_index(field, site), site_parity(site), number);
}

#define FIELD_NUMBERS(name) ((global Complex *)name##_0)

// 16-bit numbers are the last bits of a float's fraction. The scale is that float's exponent, and
// zero lies in the middle of their range.
#define FIXED_BITS 16
#define FIXED_MOST 0xffffu
#define FIXED_MIDDLE (1 + 0x1p-8f)

// The scale for real and imaginary parts up to `largest`. Infinite if that is too large or NaN.
INLINE uint field_scale(float largest) {
    const uint infinity = as_uint(INFINITY), factor = (FLT_MANT_DIG + 1 - FIXED_BITS) << 23;
    return min((as_uint(largest) & infinity) + factor, infinity);
}

// Raises `largest` to the parts of `count` numbers. Unlike `fmax`, it keeps NaN.
INLINE float field_largest(float largest, uint count, const Complex *numbers) {
    UNROLL for (uint i = 0; i < count; i++) {
        const uint2 parts = as_uint2(fabs(convert_float2(numbers[i])));
        largest = as_float(max(as_uint(largest), max(parts.x, parts.y)));
    }
    return largest;
}

// The number plus `offset`, the middle of its range. Each part takes one permutation of bytes.
INLINE Complex field_decode(uint pair, float offset) {
    const ushort2 parts = as_ushort2(pair);
    const ushort exponent = as_ushort2(offset).hi;
    return (Complex)(as_float((ushort2)(parts.lo, exponent)),
                     as_float((ushort2)(parts.hi, exponent)));
}

INLINE uint field_encode(Complex number, uint scale) {
    const float2 shifted = convert_float2(number) + as_float(scale) * FIXED_MIDDLE;
    const uint2 parts = min(as_uint2(shifted) - scale, (uint2)FIXED_MOST);
    return parts.x | parts.y << FIXED_BITS;
}

// What `field_load_shifted` leaves added to every real and imaginary part at a site.
INLINE Real field_offset(const Field *field, FieldPlace place) {
    return field->bits == 16 ? as_float(*place.scale) * FIXED_MIDDLE : 0;
}

// Number `i` of those in a word. Compilers load a word once for all its numbers.
INLINE Complex field_word_number(const Field *field, global const uchar *word, uint i,
                                 float offset) {
    if (field->bits == 16) {
        return field_decode(site_coordinate(*(global const uint4 *)word, i), offset);
    } else if (field->word_numbers == 2) {
        const float4 two = *(global const float4 *)word;
        return to_complex(i == 0 ? two.lo : two.hi);
    }
    return field->bits == 32 ? to_complex(*(global const float2 *)word)
                             : to_complex(*(global const WidestComplex *)word);
}

// As `field_load`, for a kernel that takes differences, in which the offset cancels exactly.
INLINE void field_load_shifted(const Field *field, FieldPlace place, uint first, uint count,
                               Complex *numbers) {
    place.words = field_word(field, place, first);
    UNROLL for (uint i = 0; i < count; i++) {
        numbers[i] = field_word_number(field, field_word(field, place, i), i % field->word_numbers,
                                       field_offset(field, place));
    }
}

// Loads `count` of a site's numbers, from number `first` on. Both are multiples of `word_numbers`.
INLINE void field_load(const Field *field, FieldPlace place, uint first, uint count,
                       Complex *numbers) {
    field_load_shifted(field, place, first, count, numbers);
    UNROLL for (uint i = 0; i < count; i++) {
        numbers[i] -= field_offset(field, place);
    }
}

// Loads any one of a site's numbers.
INLINE Complex field_number(const Field *field, FieldPlace place, uint number) {
    const Real offset = field_offset(field, place);
    return field_word_number(field, field_word(field, place, number), number % field->word_numbers,
                             offset) -
           offset;
}

// Stores part of a site. With 16 bits, all parts must get one `largest`, which bounds their
// numbers.
INLINE void field_store_part(const Field *field, FieldPlace place, uint first, uint count,
                             const Complex *numbers, float largest) {
    const uint scale = field_scale(largest);
    place.words = field_word(field, place, first);
    // The latest numbers, which are stored when they fill a word.
    uint4 pairs = 0;
    float4 two = 0;
    UNROLL for (uint i = 0; i < count; i++) {
        pairs = (uint4)(pairs.s123, field_encode(numbers[i], scale));
        two = (float4)(two.hi, convert_float2(numbers[i]));
        global uchar *word = field_word(field, place, i);
        if ((i + 1) % field->word_numbers != 0) {
            continue;
        } else if (field->bits == 16) {
            *(global uint4 *)word = pairs;
        } else if (field->word_numbers == 2) {
            *(global float4 *)word = two;
        } else if (field->bits == 32) {
            *(global float2 *)word = two.hi;
        } else {
            *(global WidestComplex *)word = (WidestComplex)(numbers[i].x, numbers[i].y);
        }
    }
    if (field->bits == 16) {
        *place.scale = scale;
    }
}

// As `field_load`. With 16 bits, it must be the whole site.
INLINE void field_store(const Field *field, FieldPlace place, uint first, uint count,
                        const Complex *numbers) {
    const float largest = field->bits == 16 ? field_largest(0, count, numbers) : 0;
    field_store_part(field, place, first, count, numbers, largest);
}
