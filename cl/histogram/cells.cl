// Each group counts in cells of local memory, and adds those to the slots in global memory when
// it has seen its share. CELLS says what the cells stand for. Defines: CELLS, QUEUED.

#define ALL_SLOTS 0   // A cell for every slot.
#define BYTE_VALUES 1 // A cell for every value of a byte, which is located once, at the end.
#define ONE_SLICE 2   // Neighbouring groups read the same pixels, each for its slice of the slots.
#define HOT_SLOTS 3 // For the most frequent slots; the rest are QUEUED, or added in global memory.
#define OWN_COPY 4  // Like ALL_SLOTS, but in global memory, for a CPU's groups of one thread.
#define DEQUEUED 5  // A slice of the slots, for the samples that a QUEUED launch found not hot.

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
#define GOLDEN_RATIO_BITS 0x9e3779b1u

typedef struct {
    AxisLocator each[AXES];
} Axes;

struct Visitor {
    Axes axes;
    Pool layout;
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

// Returns whether a careless attempt may have got one wrong.
INLINE bool find_slots(const Visitor *self, const Pixel *pixels, uint count, bool is_careful,
                       uint *slots) {
    Attempt attempt = {is_careful, false};
    UNROLL for (uint i = 0; i < count * TALLIES; i++) {
        slots[i] = slot_of(self, &pixels[i / TALLIES], i % TALLIES, &attempt);
    }
    return attempt.needs_check;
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
    const uint index = MAX_THREADS == 1 ? cell : cell * self->layout.copies;
    local Partial *partial = self->partials + self->copy + index;
    local Window *window = self->windows + self->copy + index;
    uint earlier = increment(self->counts + self->copy + index);
    if (FIXED_POINT) {
        const bool is_inside = add_to_run(run, weight, self->scale_power);
        if (ends_run && (is_inside || self->longest_run > 1)) {
            end_run(run, window);
        }
        if (is_inside) {
            return;
        }
        earlier = atomic_inc(&window->outsiders);
    }
    add_to_partial(partial, weight);
#ifdef DRAIN_PERIOD
    if (earlier % DRAIN_PERIOD == DRAIN_PERIOD - 1) {
        drain(partial, &self->slots.totals[slot_in(self, cell)]);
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
