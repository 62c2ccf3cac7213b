// Hands every pixel of a region to `visit` once.
//
// A pixel has a field for each of COLUMNS arrays, or for each of the CHANNELS interleaved samples
// of one. Most pixels are read in packs, which fill whole vectors of every column. Defines:
// COLUMNS, CHANNELS, FORMAT_OF(field), COLUMN_POINTERS, STRIDED, CONTIGUOUS, VECTORISED, PACK,
// PACK_WORDS, PACKS_AT_ONCE.

#define FIELDS (COLUMNS * CHANNELS)
#define TILE_PACKS (PACKS_AT_ONCE * MAX_THREADS)

// Not `restrict`: that would let compilers put off each load until its pack is visited.
typedef struct {
    global const uchar *columns[COLUMNS];
    Shape shape;
} Region;

#define REGION_ARGUMENTS {{COLUMN_POINTERS}, shape}

typedef struct {
    Sample fields[FIELDS];
} Pixel;

typedef struct {
    uint row;
    uint pixel;
} Place;

// One of `count` equal shares of a region.
typedef struct {
    uint index;
    uint count;
} Share;

// A kernel defines it. `count` is a constant wherever it is called.
INLINE void visit(Visitor *visitor, const Pixel *pixels, uint count);

INLINE uint column_bits(uint column) {
    return BITS_OF(FORMAT_OF(column));
}

INLINE global const void *samples_at(const Region *region, uint column, Place place) {
    const ulong row_start = STRIDED ? place.row * region->shape.stride : 0;
    return region->columns[column] +
           (row_start + (ulong)place.pixel * CHANNELS) * (column_bits(column) / 8);
}

INLINE Pixel load_pixel(const Region *region, Place place) {
    Pixel pixel;
    UNROLL for (uint field = 0; field < FIELDS; field++) {
        const uint column = field / CHANNELS, channel = field % CHANNELS,
                   bits = column_bits(column);
        global const void *from = samples_at(region, column, place);
        pixel.fields[field] = bits == 8    ? ((global const uchar *)from)[channel]
                              : bits == 16 ? ((global const ushort *)from)[channel]
                              : bits == 32 ? ((global const uint *)from)[channel]
                                           : ((global const ulong *)from)[channel];
    }
    return pixel;
}

// In the widest vectors that `count` allows.
INLINE void load_words(uint *words, global const void *from, uint count) {
    UNROLL for (uint word = 0; word < PACK_WORDS; word++) {
        if (word < count && count % 4 == 0 && word % 4 == 0) {
            unpack_vector(words + word, ((global const uint4 *)from)[word / 4]);
        } else if (word < count && count % 4 == 2 && word % 2 == 0) {
            const uint2 pair = ((global const uint2 *)from)[word / 2];
            words[word] = pair.x;
            words[word + 1] = pair.y;
        } else if (word < count && count % 2 == 1) {
            words[word] = ((global const uint *)from)[word];
        }
    }
}

#if VECTORISED

typedef struct {
    uint words[COLUMNS][PACK_WORDS];
} Pack;

INLINE void load_pack(Pack *pack, const Region *region, Place place) {
    UNROLL for (uint column = 0; column < COLUMNS; column++) {
        load_words(pack->words[column], samples_at(region, column, place),
                   PACK * CHANNELS * column_bits(column) / 32);
    }
}

INLINE void visit_pack(Visitor *visitor, const Pack *pack) {
    Pixel pixels[PACK];
    UNROLL for (uint i = 0; i < PACK * FIELDS; i++) {
        const uint pixel = i / FIELDS, field = i % FIELDS, column = field / CHANNELS;
        pixels[pixel].fields[field] = sample_in(
            pack->words[column], pixel * CHANNELS + field % CHANNELS, column_bits(column));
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

// The tiles of TILE_PACKS packs from `first` on, `step` packs apart, up to `end`.
typedef struct {
    uint first;
    uint end;
    uint step;
} Packs;

// A CONTIGUOUS share is one stretch of the region. Otherwise the shares take turns.
INLINE Packs packs_of(const Shape *shape, Share share) {
    const uint packs = shape->rows * shape->row_packs,
               tiles = (packs + TILE_PACKS - 1) / TILE_PACKS;
    if (!CONTIGUOUS) {
        return (Packs){share.index * TILE_PACKS, packs, share.count * TILE_PACKS};
    }
    const uint each = tiles / share.count, longer = tiles % share.count;
    const uint first = share.index * each + min(share.index, longer),
               end = first + each + (share.index < longer);
    return (Packs){first * TILE_PACKS, min(end * TILE_PACKS, packs), TILE_PACKS};
}

INLINE void walk_packs(Visitor *visitor, const Region *region, Packs packs) {
    uint tile = packs.first;
    Pack loaded[PACKS_AT_ONCE];
    for (; tile + TILE_PACKS <= packs.end; tile += packs.step) {
        const uint next = tile + get_local_id(0);
        UNROLL for (uint i = 0; i < PACKS_AT_ONCE; i++) {
            load_pack(&loaded[i], region, pack_place(&region->shape, next + i * MAX_THREADS));
        }
        UNROLL for (uint i = 0; i < PACKS_AT_ONCE; i++) {
            visit_pack(visitor, &loaded[i]);
        }
        RECONVERGE();
    }
    for (uint next = tile + get_local_id(0); next < packs.end; next += MAX_THREADS) {
        load_pack(&loaded[0], region, pack_place(&region->shape, next));
        visit_pack(visitor, &loaded[0]);
    }
}

// The pixels before and after each row's packs.
INLINE void walk_row_ends(Visitor *visitor, const Region *region, Share share) {
    const uint packed = region->shape.row_packs * PACK;
    const uint loose = region->shape.row_pixels - packed;
    const uint first = share.index * MAX_THREADS + get_local_id(0);
    for (uint i = first; VECTORISED && i < region->shape.rows * loose;
         i += share.count * MAX_THREADS) {
        const uint row = STRIDED ? i / loose : 0;
        const uint nth = i - row * loose;
        const Place place = {row, nth < row_head(&region->shape, row) ? nth : nth + packed};
        const Pixel pixel = load_pixel(region, place);
        visit(visitor, &pixel, 1);
    }
}

INLINE void walk(Visitor *visitor, const Region *region, Share share) {
    walk_packs(visitor, region, packs_of(&region->shape, share));
    walk_row_ends(visitor, region, share);
}
