// Adds a region's pixels to a histogram.
//
// Each group counts in cells of local memory, and adds those to the slots in global memory when
// it has seen its share. CELLS says what the cells stand for.
// Defines: CELLS, POOL_WORDS.

#define ALL_SLOTS 0   // A cell for every slot.
#define BYTE_VALUES 1 // A cell for every value of a byte, which is located once, at the end.
#define ONE_SLICE 2   // Neighbouring groups read the same pixels, each for its slice of the slots.
#define HOT_SLOTS 3   // Cells for the most frequent slots; the rest go straight to global memory.
#define OWN_COPY 4    // Like ALL_SLOTS, but in global memory, for a CPU's groups of one thread.

#if CELLS == OWN_COPY
#define COUNT_SPACE global
#define increment(counter) ((*(counter))++)
#else
#define COUNT_SPACE local
#define increment increment_local
#endif

#define VALUES_PER_BYTE 256
// The slots that one pixel adds to.
#define TALLIES (JOINT ? 1 : AXES)
// The pixels that a group looks at to find the hot slots, or the size of the weights.
#define VOTES 512
#define NO_SLOT UINT_MAX
#define GOLDEN_RATIO_BITS 0x9e3779b1u
#define SILVER_RATIO_BITS 0x6a09e667u

// How the pool of local memory is used. The tables come first, and the owners last.
typedef struct {
    uint cells;
    // Threads take turns over this many copies of each cell, so that they collide less.
    uint copies;
    uint slices;
    uint partials_at;
    uint counts_at;
    // The key of the weights' scale, then the windows.
    uint windows_at;
    uint owners_at;
} Layout;

typedef struct {
    Axis each[AXES];
} Axes;

struct Visitor {
    Axes axes;
    Layout layout;
    Tables tables;
    uint slice_start;
    uint copy;
    COUNT_SPACE uint *counts;
    local Partial *partials;
    local Window *windows;
    int scale_power;
    local uint *owners;
    global ulong *total_counts;
    global Total *totals;
};

INLINE uint slot_of(const Visitor *self, const Pixel *pixel, uint tally, Attempt *attempt) {
    if (CELLS == BYTE_VALUES) {
        return tally * VALUES_PER_BYTE + (uchar)pixel->samples[tally];
    }
    if (!JOINT) {
        return locate(self->axes.each, tally, self->tables, pixel->samples[tally], attempt);
    }
    uint slot = 0;
    UNROLL for (uint axis = 0; axis < AXES; axis++) {
        slot += self->axes.each[axis].stride *
                locate(self->axes.each, axis, self->tables, pixel->samples[axis], attempt);
    }
    return slot;
}

INLINE uint cell_of(const Visitor *self, uint slot) {
    return CELLS == HOT_SLOTS ? mul_hi(slot * GOLDEN_RATIO_BITS, self->layout.cells)
                              : slot - self->slice_start;
}

INLINE void add(const Visitor *self, uint slot, Weight weight) {
    uint cell = cell_of(self, slot);
    if (CELLS == ONE_SLICE && SPARE_CELL && !WEIGHT_BITS) {
        cell = min(cell, self->layout.cells);
    } else if (CELLS == ONE_SLICE && cell >= self->layout.cells) {
        return;
    }
    if (CELLS == HOT_SLOTS && self->owners[cell] != slot) {
        add_to_count(&self->total_counts[slot], 1);
        add_to_total(&self->totals[slot], weight);
        return;
    }
    const uint index = MAX_THREADS == 1 ? cell : cell * self->layout.copies;
    uint earlier = increment(self->counts + self->copy + index);
    if (FIXED_POINT) {
        local Window *window = self->windows + self->copy + index;
        if (add_to_window(window, weight, self->scale_power)) {
            return;
        }
        earlier = atomic_inc(&window->outsiders);
    }
    add_to_partial(self->partials + self->copy + index, weight);
#ifdef DRAIN_PERIOD
    if (earlier % DRAIN_PERIOD == DRAIN_PERIOD - 1) {
        drain(self->partials + self->copy + index, &self->totals[slot]);
    }
#endif
}

// Returns whether a careless attempt may have got one wrong.
INLINE bool find_slots(const Visitor *self, const Pixel *pixels, uint count, bool is_careful,
                       uint *slots) {
    Attempt attempt = {is_careful, false};
    UNROLL for (uint i = 0; i < count * TALLIES; i++) {
        slots[i] = slot_of(self, &pixels[i / TALLIES], i % TALLIES, &attempt);
    }
    return attempt.is_in_doubt;
}

INLINE void visit(Visitor *self, const Pixel *pixels, uint count) {
    uint slots[PACK * TALLIES];
    if (find_slots(self, pixels, count, false, slots)) {
        find_slots(self, pixels, count, true, slots);
    }
    UNROLL for (uint i = 0; i < count * TALLIES; i++) {
        add(self, slots[i], pixels[i / TALLIES].weight);
    }
}

INLINE Pixel scattered_pixel(const Region *region, uint vote) {
    const uint ticket = get_group_id(0) * VOTES + vote;
    return load_pixel(region,
                      (Place){mul_hi(ticket * SILVER_RATIO_BITS, region->shape.rows),
                              mul_hi(ticket * GOLDEN_RATIO_BITS, region->shape.row_pixels)});
}

// Scattered pixels each claim their slot's cell, so the more frequent a slot, the likelier its win.
INLINE void elect_owners(const Visitor *self, const Region *region) {
    FOR_GROUP(vote, VOTES) {
        const Pixel pixel = scattered_pixel(region, vote);
        uint slots[TALLIES];
        find_slots(self, &pixel, 1, true, slots);
        UNROLL for (uint tally = 0; tally < TALLIES; tally++) {
            atomic_xchg(&self->owners[cell_of(self, slots[tally])], slots[tally]);
        }
    }
}

INLINE void flush_cell(const Visitor *self, uint cell, uint slot) {
    const uint copies = self->layout.copies;
    uint count = 0;
    // Neighbouring threads start at different copies, and so in different banks.
    for (uint n = 0, copy = self->copy; n < copies; n++, copy = copy + 1 < copies ? copy + 1 : 0) {
        const uint in_copy = self->counts[cell * copies + copy];
        count += in_copy;
        if (WEIGHT_BITS && in_copy > 0) {
            drain(&self->partials[cell * copies + copy], &self->totals[slot]);
        }
    }
    if (count > 0) {
        add_to_count(&self->total_counts[slot], count);
        flush_windows(self->windows + cell * copies, copies, self->scale_power,
                      &self->totals[slot]);
    }
}

INLINE void flush(const Visitor *self) {
    FOR_GROUP(cell, self->layout.cells) {
        uint slot = CELLS == HOT_SLOTS ? self->owners[cell] : self->slice_start + cell;
        UNROLL for (uint axis = 0; axis < AXES; axis++) {
            if (CELLS == BYTE_VALUES && axis == cell / VALUES_PER_BYTE) {
                Attempt careful = {true, false};
                slot = locate(self->axes.each, axis, self->tables, (Sample)cell, &careful);
            }
        }
        flush_cell(self, cell, slot);
    }
}

KERNEL void histogram_fill(REGION_PARAMETERS, Axes axes, Layout layout,
                           global const uint *restrict tables, global ulong *counts,
                           global Total *totals, global uint *own_copies, global ulong *spare,
                           uint spare_slots) {
    local uint pool[POOL_WORDS] __attribute__((aligned(8)));
    const Region region = REGION_ARGUMENTS;
    const uint slices = CELLS == ONE_SLICE ? layout.slices : 1;
    Visitor self = {
        .axes = axes,
        .layout = layout,
#if LOCAL_TABLES
        .tables = pool,
#else
        .tables = tables,
#endif
        .slice_start = (uint)get_group_id(0) % slices * layout.cells,
        .copy = MAX_THREADS == 1 ? 0 : (uint)get_local_id(0) % layout.copies,
#if CELLS == OWN_COPY
        .counts = own_copies + get_group_id(0) * layout.cells,
#else
        .counts = pool + layout.counts_at,
#endif
        .partials = (local Partial *)(pool + layout.partials_at),
        .windows = (local Window *)(pool + layout.windows_at + 1),
        .owners = pool + layout.owners_at,
        .total_counts = counts,
        .totals = totals,
    };

    for (uint slot = get_global_id(0); slot < spare_slots; slot += get_global_size(0)) {
        spare[slot] = 0;
    }
    FOR_GROUP(word, layout.owners_at) {
        pool[word] = word < layout.partials_at ? tables[word] : 0;
    }
    FOR_GROUP(cell, CELLS == OWN_COPY ? layout.cells : 0) {
        self.counts[cell] = 0;
    }
    if (CELLS == HOT_SLOTS) {
        FOR_GROUP(cell, layout.cells) {
            self.owners[cell] = NO_SLOT;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        elect_owners(&self, &region);
    }
    if (FIXED_POINT) {
        barrier(CLK_LOCAL_MEM_FENCE);
        FOR_GROUP(vote, VOTES) {
            atomic_max(&pool[layout.windows_at],
                       exponent_key(scattered_pixel(&region, vote).weight));
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    self.scale_power = scale_power(pool[layout.windows_at]);
    walk(&self, &region, (uint)get_group_id(0) / slices, (uint)get_num_groups(0) / slices);
    barrier(CLK_LOCAL_MEM_FENCE);
    flush(&self);
}
