// Hands every pixel of a region to `visit` once.
//
// A pixel is CHANNELS interleaved samples, of which the first AXES count; or, if JOINT, one sample
// from each of AXES columns. Most pixels are read in packs: the fewest that fill whole 16-byte
// vectors. Defines: AXES, CHANNELS, JOINT, WEIGHT_BITS, STRIDED, PACK, PACKS_AT_ONCE, VECTORISED.

#if WEIGHT_BITS == 64
typedef ulong Weight;
#else
typedef uint Weight;
#endif

#define MAX_COLUMNS 3
#define COLUMNS (JOINT ? AXES : 1)
#define VECTOR_WORDS 4
#define SAMPLE_WORDS (PACK * CHANNELS * SAMPLE_BITS / 32)
#define WEIGHT_WORDS (PACK * WEIGHT_BITS / 32)
#define AT_LEAST_ONE(n) ((n) > 0 ? (n) : 1)
#define TILE_PACKS (PACKS_AT_ONCE * MAX_THREADS)

// The values of WALK.
#define interleaved 0
#define contiguous 1

// Not `restrict`: that would let compilers put off each load until its pack is visited.
typedef struct {
    global const Sample *columns[MAX_COLUMNS];
    global const Weight *weights;
    Shape shape;
} Region;

typedef struct {
    Sample samples[AXES];
    Weight weight;
} Pixel;

typedef struct {
    uint row;
    uint pixel;
} Place;

// A kernel defines these two. `count` is a constant wherever it is called.
typedef struct Visitor Visitor;
INLINE void visit(Visitor *visitor, const Pixel *pixels, uint count);

#define REGION_ARGUMENTS {{first, second, third}, weights, shape}

INLINE global const Sample *samples_at(const Region *region, uint column, Place place) {
    const ulong row_start = STRIDED ? place.row * region->shape.stride : 0;
    return region->columns[column] + region->shape.starts[column] + row_start +
           (ulong)place.pixel * CHANNELS;
}

INLINE global const Weight *weights_at(const Region *region, Place place) {
    return region->weights + region->shape.starts[MAX_COLUMNS] + place.pixel;
}

INLINE Pixel load_pixel(const Region *region, Place place) {
    Pixel pixel;
    UNROLL for (uint axis = 0; axis < AXES; axis++) {
        pixel.samples[axis] = samples_at(region, JOINT ? axis : 0, place)[JOINT ? 0 : axis];
    }
    pixel.weight = WEIGHT_BITS ? *weights_at(region, place) : 0;
    return pixel;
}

INLINE void load_words(uint *words, global const void *from, uint count) {
    UNROLL for (uint word = 0; word < count; word += VECTOR_WORDS) {
        const uint4 vector = ((global const uint4 *)from)[word / VECTOR_WORDS];
        words[word] = vector.x;
        words[word + 1] = vector.y;
        words[word + 2] = vector.z;
        words[word + 3] = vector.w;
    }
}

// Element `index` of an array of `bits`-bit elements, in the low bits.
INLINE ulong element(const uint *words, uint index, uint bits) {
    const uint first = index * bits / 32;
    return bits == 64 ? upsample(words[first + 1], words[first])
                      : words[first] >> index * bits % 32;
}

#if VECTORISED

typedef struct {
    uint samples[COLUMNS][SAMPLE_WORDS];
    uint weights[AT_LEAST_ONE(WEIGHT_WORDS)];
} Pack;

INLINE void load_pack(Pack *pack, const Region *region, Place place) {
    UNROLL for (uint column = 0; column < COLUMNS; column++) {
        load_words(pack->samples[column], samples_at(region, column, place), SAMPLE_WORDS);
    }
    load_words(pack->weights, weights_at(region, place), WEIGHT_WORDS);
}

INLINE void visit_pack(Visitor *visitor, const Pack *pack) {
    Pixel pixels[PACK];
    UNROLL for (uint i = 0; i < PACK; i++) {
        UNROLL for (uint axis = 0; axis < AXES; axis++) {
            const uint index = JOINT ? i : i * CHANNELS + axis;
            pixels[i].samples[axis] = element(pack->samples[JOINT ? axis : 0], index, SAMPLE_BITS);
        }
        pixels[i].weight = WEIGHT_BITS ? element(pack->weights, i, WEIGHT_BITS) : 0;
    }
    visit(visitor, pixels, PACK);
}

#else

// No pixel starts at a vector's boundary in every column, so each is a pack of its own.
typedef Pixel Pack;

INLINE void load_pack(Pack *pack, const Region *region, Place place) {
    *pack = load_pixel(region, place);
}

INLINE void visit_pack(Visitor *visitor, const Pack *pack) {
    visit(visitor, pack, 1);
}

#endif

INLINE uint row_head(const Shape *shape, uint row) {
    return (shape->head + row * shape->head_step) % PACK;
}

INLINE Place pack_place(const Shape *shape, uint pack) {
    const uint row = STRIDED ? pack / shape->row_packs : 0;
    return (Place){row, row_head(shape, row) + (pack - row * shape->row_packs) * PACK};
}

INLINE void walk_packs(Visitor *visitor, const Region *region, uint walker, uint walkers) {
    const uint packs = region->shape.rows * region->shape.row_packs;
#if WALK == contiguous
    const uint tiles = (packs + TILE_PACKS - 1) / TILE_PACKS;
    const uint share = (tiles + walkers - 1) / walkers * TILE_PACKS;
    const uint end = min(packs, (walker + 1) * share);
    const uint step = TILE_PACKS;
    uint next = walker * share + get_local_id(0);
#else
    const uint end = packs;
    const uint step = walkers * TILE_PACKS;
    uint next = walker * TILE_PACKS + get_local_id(0);
#endif
    Pack loaded[PACKS_AT_ONCE];
    for (; next + TILE_PACKS - MAX_THREADS < end; next += step) {
        UNROLL for (uint i = 0; i < PACKS_AT_ONCE; i++) {
            load_pack(&loaded[i], region, pack_place(&region->shape, next + i * MAX_THREADS));
        }
        UNROLL for (uint i = 0; i < PACKS_AT_ONCE; i++) {
            visit_pack(visitor, &loaded[i]);
        }
    }
    for (; next < end; next += MAX_THREADS) {
        load_pack(&loaded[0], region, pack_place(&region->shape, next));
        visit_pack(visitor, &loaded[0]);
    }
}

// The pixels before and after each row's packs.
INLINE void walk_row_ends(Visitor *visitor, const Region *region, uint walker, uint walkers) {
    const uint packed = region->shape.row_packs * PACK;
    const uint loose = region->shape.row_pixels - packed;
    const uint first = walker * MAX_THREADS + get_local_id(0);
    for (uint i = first; i < region->shape.rows * loose; i += walkers * MAX_THREADS) {
        const uint row = STRIDED ? i / loose : 0;
        const uint nth = i - row * loose;
        const Place place = {row, nth < row_head(&region->shape, row) ? nth : nth + packed};
        const Pixel pixel = load_pixel(region, place);
        visit(visitor, &pixel, 1);
    }
}

// Visits this group's share, where it is number `walker` of the `walkers` groups that share the
// region.
INLINE void walk(Visitor *visitor, const Region *region, uint walker, uint walkers) {
    walk_packs(visitor, region, walker, walkers);
    if (VECTORISED) {
        walk_row_ends(visitor, region, walker, walkers);
    }
}
