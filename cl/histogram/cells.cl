// A group counts in cells of its pool, and adds those to their slots when it has seen its share.
//
// A cell has copies, which threads take turns over so that they collide less. All have as many, or
// they are ALLOTTED: the more votes a cell has had, the more copies it gets.
// Defines: CELL_WORDS, ALLOTTED.

// Each is a scattered load.
#define VOTES (ALLOTTED && MAX_THREADS > 256 ? MAX_THREADS : 256)
// Its multiples scatter votes evenly.
#define GOLDEN_RATIO_BITS 0x9e3779b1u
// As many as can collide in one step on most GPUs.
#define MOST_COPIES 32
// A directory's entry is the index of a cell's first copy, then this many bits for their number.
#define COPIES_BITS 6
// The words of a window start in the middle of their range, so that a sum which changes its sign
// need not borrow from all those above.
#define EMPTY_WORD (PLAIN_SUMS ? 0 : 1u << 31)

typedef struct {
    uint count;
    uint copies;
    // If ALLOTTED, each cell's votes at first, and then its copies.
    POOL_SPACE uint *directory;
    // A plane of `pitch` words for each of a cell's words. The first has the counts.
    POOL_SPACE uint *planes;
    uint pitch;
    Scales scales;
    Tallies tallies;
} Cells;

typedef struct {
    uint first;
    uint count;
} Copies;

// What a group learns from its votes.
typedef struct {
    Survey survey;
    // The votes that fell in a cell.
    uint hits;
    uint allotted;
} Poll;

#define POLL_WORDS (uint)(sizeof(Poll) / sizeof(uint))

INLINE POOL_SPACE uint *plane(const Cells *cells, uint word) {
    return cells->planes + word * cells->pitch;
}

INLINE Copies copies_of(const Cells *cells, uint cell) {
    if (ALLOTTED) {
        const uint entry = cells->directory[cell];
        return (Copies){entry >> COPIES_BITS, entry % (1 << COPIES_BITS)};
    }
    return MAX_THREADS == 1 ? (Copies){cell, 1} : (Copies){cell * cells->copies, cells->copies};
}

INLINE uint own_copy(Copies copies) {
    return (uint)get_local_id(0) % MOST_COPIES * copies.count / MOST_COPIES;
}

// Neighbouring threads start at different copies, and so in different banks.
INLINE ulong sum_of_copies(POOL_SPACE const uint *plane, Copies copies) {
    ulong sum = 0;
    _Pragma("unroll 8") for (uint n = 0, copy = own_copy(copies); n < copies.count; n++) {
        sum += plane[copies.first + copy];
        copy = copy + 1 < copies.count ? copy + 1 : 0;
    }
    return sum;
}

// It takes the rest of the pool, and empties the directory. A barrier must follow.
INLINE Cells take_cells(POOL_SPACE uint *rest, Layout layout, Tallies tallies) {
    POOL_SPACE uint *directory = take(&rest, ALLOTTED ? layout.cells : 0);
    set_words(directory, rest - directory, 0);
    return (Cells){layout.cells, layout.copies, directory, rest, layout.pitch, .tallies = tallies};
}

// A barrier must follow.
INLINE POOL_SPACE Poll *take_poll(POOL_SPACE uint **rest) {
    set_words(*rest, POLL_WORDS, 0);
    return (POOL_SPACE Poll *)take(rest, POLL_WORDS);
}

INLINE void vote_for(const Cells *cells, POOL_SPACE Poll *poll, uint cell, const Factors *factors) {
    increment(&poll->hits);
    add_to_survey(&poll->survey, factors);
    if (ALLOTTED) {
        increment(&cells->directory[cell]);
    }
}

// Empties the cells, and follows the poll, which a barrier must have ended.
INLINE void open_cells(Cells *cells, POOL_SPACE Poll *poll) {
    set_words(cells->planes, cells->pitch, 0);
    set_words(plane(cells, 1), (CELL_WORDS - 1) * cells->pitch, EMPTY_WORD);
    if (TERMS) {
        cells->scales = scales_of(&poll->survey);
    }
    FOR_GROUP(cell, ALLOTTED ? cells->count : 0) {
        const uint further =
            cells->directory[cell] * (cells->pitch - cells->count) / max(poll->hits, 1u);
        const uint copies = min(1 + further, (uint)MOST_COPIES);
        cells->directory[cell] = add_in_pool(&poll->allotted, copies) << COPIES_BITS | copies;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// These two have a form in `window.cl`, and one in `plain.cl`. The first also counts the sample.
INLINE void add_to_sums(const Cells *cells, POOL_SPACE uint *copy, uint slot,
                        const Factors *factors);
INLINE void flush_sum(const Cells *cells, Copies copies, uint slot, uint set, uint term);

INLINE void add_to_cell(const Cells *cells, uint cell, uint slot, const Factors *factors) {
    const Copies copies = copies_of(cells, cell);
    POOL_SPACE uint *copy = ALLOTTED
                                ? cells->planes + (copies.first + own_copy(copies))
                                : words_on(cells->planes + own_copy(copies), cell, copies.count);
    KEEP_WHOLE(copy);
    TERMS ? add_to_sums(cells, copy, slot, factors) : (void)increment(copy);
}

// A kernel defines it.
INLINE uint slot_in(const Visitor *visitor, uint cell);

// A cell's count and each of its sums are parts, which threads take side by side.
#define CELL_PARTS (1 + SETS * TERMS)

INLINE void flush(const Visitor *visitor, const Cells *cells) {
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_GROUP(index, cells->count * CELL_PARTS) {
        const uint cell = index / CELL_PARTS, part = index % CELL_PARTS;
        const Copies copies = copies_of(cells, cell);
        const uint count = sum_of_copies(cells->planes, copies);
        if (count > 0 && part == 0) {
            add_count(&cells->tallies, slot_in(visitor, cell), count);
        } else if (count > 0 && TERMS) {
            flush_sum(cells, copies, slot_in(visitor, cell), (part - 1) % SETS, (part - 1) / SETS);
        }
    }
}
