// A block is one chirality of a box of sites: a matrix of ROWS rows and VECTORS columns.
//
// The basis holds block after block, each column after column. Blocks are in the lexicographic
// order of the coarse sites, with the chirality fastest. Defines: BLOCK and COARSE, as uint4;
// COMPONENTS, a chirality's numbers at a site; IS_STAGGERED, where a site's parity is its
// chirality; LONGEST_BRICK; ROWS, VECTORS and PANEL; IS_BY_PARITY, if a block's even sites come
// first.
//
// Fine fields may lack their odd sites, with IS_EVEN_ONLY. ROWS then leaves those out where they
// come last, and columns are still COLUMN_PITCH apart. With IS_ROUNDED, the basis has 16-bit
// entries, and those of two columns take the place of one.

// Half the staggered blocks of an odd volume lack their last site.
#define HAS_GAPS (IS_STAGGERED && box_volume(BLOCK) % 2 || IS_EVEN_ONLY && !IS_BY_PARITY)
#define GAP UINT_MAX

#define LESSER(a, b) ((a) < (b) ? (a) : (b))

// Restricting and prolonging take their BATCH fields BATCH_PANEL at a time.
#define BATCH_PANELS PARTS(BATCH, BATCH_PANEL)

// EACH_MEMBER calls a macro with the number, the field and the member of each among a list's
// fields.
#define MEMBER_NUMBERS(list, field, member) (FIELD_NUMBERS(list##field) + list##_start(member))

INLINE size_t member_start(Field field, uint member) {
    return (size_t)field_run(&field, 0, 0, member).x * field.run_sites * field.numbers;
}

INLINE size_t fine_start(uint member) {
    return member_start((Field){fine0_LAYOUT}, member);
}

INLINE uint chirality_of(uint block) {
    return block % 2;
}

INLINE uint4 coarse_site(uint block) {
    return box_site(COARSE, block / 2);
}

#ifdef coarse0_LAYOUT
INLINE size_t coarse_start(uint member) {
    return member_start((Field){coarse0_LAYOUT}, member);
}

// The place in a coarse field of a block's first column. The others follow it.
INLINE uint coarse_place(uint block) {
    const Field coarse = {coarse0_LAYOUT};
    return field_number_index(&coarse, coarse_site(block), chirality_of(block) * VECTORS);
}
#endif

// The greatest power of two that divides `count`, up to `most`, which is one too.
#define POWER_IN(count, most) (((count) | (most)) & -((count) | (most)))

// A block's sites go brick by brick, in which sites 2n and 2n + 1 differ in parity.
INLINE uint4 block_site(uint index) {
    return box_tiled_site(BLOCK, site_with(POWER_IN(BLOCK, LONGEST_BRICK), TIME, 1), index);
}

// The place in a fine field of a block's row. The rows follow the field's own order as far as the
// block allows: by parity, by run of sites, by word, and by site.
INLINE uint row_place(uint block, uint row) {
    const Field fine = {fine0_LAYOUT};
    const uint sites = (box_volume(BLOCK) + IS_BY_PARITY) >> IS_BY_PARITY;
    const uint run = POWER_IN(sites, fine.run_sites), word = fine.word_numbers;
    const uint number = row / (run * COMPONENTS) * run + row / word % run,
               component = row / (run * word) % (COMPONENTS / word) * word + row % word;

    const uint4 corner = coarse_site(block) * BLOCK;
    uint index = number % sites << IS_BY_PARITY;
    const uint parity = IS_STAGGERED ? chirality_of(block) : number / sites;
    const uint earlier = IS_STAGGERED ? 0 : chirality_of(block) * COMPONENTS;
    if (IS_BY_PARITY && fine.is_checkerboard && BLOCK.x % 2 == 0) {
        // The sites of a pair along x have one place within their parities.
        const uint pair = field_index(&fine, corner + block_site(index));
        return field_number_at(&fine, pair, parity, earlier + component);
    }
    if (IS_BY_PARITY) {
        index += site_parity(corner + block_site(index)) != parity;
    }
    const uint4 site = corner + block_site(index);
    if (HAS_GAPS && (IS_EVEN_ONLY ? site_parity(site) : index == box_volume(BLOCK))) {
        return GAP;
    }
    return field_number_index(&fine, site, earlier + component);
}

INLINE bool is_gap(uint place) {
    return HAS_GAPS && place == GAP;
}

INLINE Complex read_place(global const Complex *field, uint place) {
    return is_gap(place) ? (Complex)0 : field[place];
}

// Columns are taken PANEL at a time, and the last panel may reach past them.
INLINE bool is_column(uint vector) {
    return VECTORS % PANEL == 0 || vector < VECTORS;
}

INLINE global Complex *block_at(global const Complex *basis, uint index) {
    return (global Complex *)basis + (size_t)index * (VECTORS >> IS_ROUNDED) * COLUMN_PITCH;
}

INLINE global Complex *entry_at(global Complex *block, uint vector, uint row) {
    return block + (size_t)(vector >> IS_ROUNDED) * COLUMN_PITCH + row;
}

INLINE Complex read_entry(global Complex *block, uint vector, uint row) {
    const Complex stored = *entry_at(block, vector, row);
#if IS_ROUNDED
    return convert_float2(as_short2(vector % 2 ? stored.y : stored.x)) * (1.0f / SHRT_MAX);
#else
    return stored;
#endif
}

// Moves a run's sum into the total, and leaves the rounding error to start the next run.
INLINE void settle(Complex *total, Complex *run) {
    const Complex sum = *total + *run;
    *run -= sum - *total;
    *total = sum;
}
