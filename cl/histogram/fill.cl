// Adds a region's pixels to a histogram with a cell for every slot.
//
// If those are too many for one group, it is SLICED: neighbouring groups read the same pixels, each
// for its slice of the slots. With BYTE_VALUES there is a cell for every value of a byte instead,
// which is located once, at the end.

#define VALUES_PER_BYTE 256

struct Visitor {
    Locators locators;
    Cells cells;
    uint first_slot;
};

INLINE void visit(Visitor *self, const Pixel *pixels, uint count) {
    uint slots[PACK * PIXEL_SLOTS];
    if (!BYTE_VALUES) {
        find_slots(&self->locators, pixels, count, slots);
    }
    UNROLL for (uint i = 0; i < count * PIXEL_SLOTS; i++) {
        const Pixel *pixel = &pixels[i / PIXEL_SLOTS];
        const Factors factors = factors_of(pixel);
        const uint channel = i % PIXEL_SLOTS, cells = self->cells.count;
        const uint cell = BYTE_VALUES ? channel * VALUES_PER_BYTE + (uint)pixel->fields[channel]
                                      : slots[i] - self->first_slot;
        if (!SLICED && !HAS_MASK) {
            add_to_cell(&self->cells, cell, cell, &factors);
        } else if (SPARE_CELL && !TERMS) {
            add_to_cell(&self->cells, min(cell, cells), slots[i], &factors);
        } else if (cell < cells) {
            add_to_cell(&self->cells, cell, slots[i], &factors);
        }
    }
}

INLINE uint slot_in(const Visitor *self, uint cell) {
    uint slot = self->first_slot + cell;
    UNROLL for (uint axis = 0; BYTE_VALUES && axis < AXES; axis++) {
        if (axis == cell / VALUES_PER_BYTE) {
            Attempt careful = {true, false};
            slot = locate(&self->locators, axis, cell % VALUES_PER_BYTE, &careful);
        }
    }
    return slot;
}

KERNEL void histogram_fill(ARGUMENTS) {
    DECLARE_POOL;
    const Region region = REGION_ARGUMENTS;
    const uint slices = SLICED ? layout.slices : 1, group = get_group_id(0);
    const Share share = {group / slices, (uint)get_num_groups(0) / slices};

    POOL_SPACE uint *rest = pool + layout.table_words;
    POOL_SPACE Poll *poll = TERMS ? take_poll(&rest) : 0;
    Visitor self = {stage_locators(axes, tables, pool, layout.table_words),
                    take_cells(rest, layout, (Tallies)TALLIES_ARGUMENTS),
                    group % slices * layout.cells};
    for (uint slot = get_global_id(0); slot < spare_slots; slot += get_global_size(0)) {
        spare[slot] = 0;
    }
    if (TERMS && !PLAIN_SUMS) {
        barrier(CLK_LOCAL_MEM_FENCE);
        FOR_GROUP(number, VOTES) {
            const Vote vote = take_vote(&self.locators, &region, share, number);
            if (vote.slot - self.first_slot < layout.cells) {
                vote_for(&self.cells, poll, vote.slot - self.first_slot, &vote.factors);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    open_cells(&self.cells, poll);
    walk(&self, &region, share);
    flush(&self, &self.cells);
}
