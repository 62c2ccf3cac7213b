// Adds a region's pixels to a histogram.
//
// Each group counts in cells of local memory, and adds those to the slots in global memory when
// it has seen its share. CELLS says what the cells stand for.
// Defines: CELLS, POOL_WORDS, QUEUED.

#define ALL_SLOTS 0   // A cell for every slot.
#define BYTE_VALUES 1 // A cell for every value of a byte, which is located once, at the end.
#define ONE_SLICE 2   // Neighbouring groups read the same pixels, each for its slice of the slots.
#define HOT_SLOTS 3   // Cells for the most frequent slots; the rest go straight to global memory.
#define OWN_COPY 4    // Like ALL_SLOTS, but in global memory, for a CPU's groups of one thread.
#define DEQUEUED 5    // A slice of the slots, for the samples that a QUEUED launch found not hot.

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
// With more repeats than this among the votes, runs save more than they cost.
#define FEW_REPEATS (VOTES * 3 / 4)
#define VECTORS_AHEAD (2 * MAX_THREADS)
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
    // A Survey, then the windows.
    uint windows_at;
    uint tails_at;
    uint stage_at;
    uint owners_at;
} Layout;

// What a group learns from its votes before it sums weights in fixed point.
typedef struct {
    uint exponent_key;
    // The pixels that share a slot with their neighbour.
    uint repeats;
} Survey;

typedef struct {
    Axis each[AXES];
} Axes;

struct Visitor {
    Axes axes;
    Layout layout;
    Tables tables;
    Queues queues;
    uint slice;
    uint copy;
    COUNT_SPACE uint *counts;
    local Partial *partials;
    local Window *windows;
    int scale_power;
    uint longest_run;
    local uint *owners;
    Slots slots;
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
                              : slot - self->slice * self->layout.cells;
}

INLINE uint slot_in(const Visitor *self, uint cell) {
    return CELLS == HOT_SLOTS  ? self->owners[cell]
           : CELLS == DEQUEUED ? dealt_slot(&self->queues, self->slice, cell)
                               : self->slice * self->layout.cells + cell;
}

// The run must end before one for another cell starts.
INLINE void add_to_cell(const Visitor *self, uint cell, Weight weight, Run *run, bool ends_run) {
    const uint index = self->copy + (MAX_THREADS == 1 ? cell : cell * self->layout.copies);
    uint earlier = increment(self->counts + index);
    if (FIXED_POINT) {
        const bool is_inside = add_to_run(run, weight, self->scale_power);
        if (ends_run) {
            end_run(run, self->windows + index);
        }
        if (is_inside) {
            return;
        }
        earlier = atomic_inc(&self->windows[index].outsiders);
    }
    add_to_partial(self->partials + index, weight);
#ifdef DRAIN_PERIOD
    if (earlier % DRAIN_PERIOD == DRAIN_PERIOD - 1) {
        drain(self->partials + index, &self->slots.totals[slot_in(self, cell)]);
    }
#endif
}

INLINE void add(const Visitor *self, uint slot, Weight weight, Run *run, bool ends_run) {
    uint cell = cell_of(self, slot);
    if (CELLS == ONE_SLICE && SPARE_CELL && !WEIGHT_BITS) {
        cell = min(cell, self->layout.cells);
    } else if (CELLS == ONE_SLICE && cell >= self->layout.cells) {
        return;
    }
    if (CELLS != HOT_SLOTS || self->owners[cell] == slot) {
        add_to_cell(self, cell, weight, run, ends_run);
    } else if (QUEUED) {
        enqueue(&self->queues, self->slots, slot, weight);
    } else {
        add_to_slot(self->slots, slot, weight);
    }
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
    Run run = {0, 0};
    UNROLL for (uint i = 0, next = 1; i < count * TALLIES; i++, next++) {
        const bool ends_run =
            next == count * TALLIES || next % self->longest_run == 0 || slots[next] != slots[i];
        add(self, slots[i], pixels[i / TALLIES].weight, &run, ends_run);
    }
}

// Each branch is compiled for its own constant, so that only sorted samples pay for runs.
INLINE void walk_share(Visitor *self, const Region *region, bool has_runs, uint walker,
                       uint walkers) {
    if (FIXED_POINT && has_runs) {
        self->longest_run = LONGEST_RUN;
        walk(self, region, walker, walkers);
    } else {
        self->longest_run = 1;
        walk(self, region, walker, walkers);
    }
}

// Counts the slice's records from every `readers`-th writer.
INLINE void dequeue(const Visitor *self, uint reader, uint readers) {
    for (uint writer = reader; writer < self->queues.shape.writers; writer += readers) {
        global const uint4 *queue = queue_at(&self->queues, writer, self->slice);
        const uint length = *length_of(&self->queues, writer, self->slice);
        const uint vectors = (length + VECTOR_RECORDS - 1) / VECTOR_RECORDS;
        FOR_GROUP(vector, vectors) {
            uint words[VECTOR_WORDS];
            load_words(words, queue + vector, VECTOR_WORDS);
            if (vector + VECTORS_AHEAD < vectors) {
                fetch_early(queue + vector + VECTORS_AHEAD);
            }
            UNROLL for (uint i = 0; i < VECTOR_RECORDS; i++) {
                Run run = {0, 0};
                const Record record = record_in(words, i);
                if (vector * VECTOR_RECORDS + i < length) {
                    add_to_cell(self, record_cell(record), record_weight(record), &run, true);
                }
            }
        }
    }
}

INLINE Place scattered_place(const Region *region, uint vote) {
    const uint ticket = get_group_id(0) * VOTES + vote;
    return (Place){mul_hi(ticket * SILVER_RATIO_BITS, region->shape.rows),
                   mul_hi(ticket * GOLDEN_RATIO_BITS, region->shape.row_pixels)};
}

INLINE void take_survey(const Visitor *self, const Region *region, local Survey *survey) {
    FOR_GROUP(vote, VOTES) {
        const Place place = scattered_place(region, vote),
                    before = {place.row, sub_sat(place.pixel, 1u)};
        const Pixel pixels[2] = {load_pixel(region, before), load_pixel(region, place)};
        uint slots[2 * TALLIES];
        find_slots(self, pixels, 2, false, slots);
        atomic_max(&survey->exponent_key, exponent_key(pixels[1].weight));
        if (slots[0] == slots[1]) {
            atomic_inc(&survey->repeats);
        }
    }
}

// Scattered pixels each claim their slot's cell, so the more frequent a slot, the likelier its win.
INLINE void elect_owners(const Visitor *self, const Region *region) {
    FOR_GROUP(vote, VOTES) {
        const Pixel pixel = load_pixel(region, scattered_place(region, vote));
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
            drain(&self->partials[cell * copies + copy], &self->slots.totals[slot]);
        }
    }
    if (count > 0) {
        add_to_count(&self->slots.counts[slot], count);
        flush_windows(self->windows + cell * copies, copies, self->scale_power,
                      &self->slots.totals[slot]);
    }
}

INLINE void flush(const Visitor *self) {
    FOR_GROUP(cell, self->layout.cells) {
        uint slot = slot_in(self, cell);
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
                           global Total *totals, global uint4 *scratch, QueueShape queues,
                           global ulong *spare, uint spare_slots) {
    local uint pool[POOL_WORDS] __attribute__((aligned(16)));
    local Survey *survey = (local Survey *)(pool + layout.windows_at);
    const Region region = REGION_ARGUMENTS;
    const uint slices = CELLS == ONE_SLICE || CELLS == DEQUEUED ? layout.slices : 1;
    const uint walker = (uint)get_group_id(0) / slices, walkers = (uint)get_num_groups(0) / slices;
    Visitor self = {
        .axes = axes,
        .layout = layout,
#if LOCAL_TABLES
        .tables = pool,
#else
        .tables = tables,
#endif
        .queues = {queues, scratch, (local Record *)(pool + layout.stage_at),
                   pool + layout.tails_at, pool + layout.tails_at + queues.slices},
        .slice = (uint)get_group_id(0) % slices,
        .copy = MAX_THREADS == 1 ? 0 : (uint)get_local_id(0) % layout.copies,
#if CELLS == OWN_COPY
        .counts = (global uint *)scratch + get_group_id(0) * layout.cells,
#else
        .counts = pool + layout.counts_at,
#endif
        .partials = (local Partial *)(pool + layout.partials_at),
        .windows = (local Window *)(survey + 1),

        .owners = pool + layout.owners_at,
        .slots = {counts, totals},
    };

    for (uint slot = get_global_id(0); slot < spare_slots; slot += get_global_size(0)) {
        spare[slot] = 0;
    }
    FOR_GROUP(word, layout.stage_at) {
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
        take_survey(&self, &region, survey);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    self.scale_power = scale_power(survey->exponent_key);
    const bool has_runs = survey->repeats > FEW_REPEATS;
    if (CELLS == DEQUEUED) {
        dequeue(&self, walker, walkers);
    } else if (QUEUED) {
        for (uint lap = queues.first_lap; lap < queues.first_lap + queues.laps; lap++) {
            walk_share(&self, &region, has_runs, lap * walkers + walker, queues.all_laps * walkers);
            end_lap(&self.queues, self.slots);
        }
        close_queues(&self.queues);
    } else {
        walk_share(&self, &region, has_runs, walker, walkers);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    flush(&self);
}
