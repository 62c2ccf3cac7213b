// Adds a region's pixels to a histogram with too many slots for cells.
//
// The slots that are most frequent in a group's share own its cells. The other samples are QUEUED
// for `histogram_dequeue`, or else added in global memory.

// It marks a claim to a cell. It is above every slot, and no claim is NO_SLOT.
#define UNCONFIRMED (1u << 31)
// The votes in each of two rounds. They must reach every slot of a sorted share.
#define ELECTION_VOTES (MAX_THREADS > 128 ? 2 * MAX_THREADS : 256)
// With this many hits the stage has little to do, and its memory is better spent on copies.
#define NEARLY_ALL (ELECTION_VOTES / 8 * 7)

struct Visitor {
    Locators locators;
    Cells cells;
    local uint *owners;
    Stage stage;
};

// The cells are a power of two. Neighbouring slots, as sorted samples have, never share one.
INLINE uint cell_of(const Visitor *self, uint slot) {
    return slot & (self->cells.count - 1);
}

INLINE uint slot_in(const Visitor *self, uint cell) {
    return self->owners[cell];
}

INLINE void visit(Visitor *self, const Pixel *pixels, uint count) {
    uint slots[PACK * PIXEL_SLOTS];
    find_slots(&self->locators, pixels, count, slots);
    UNROLL for (uint i = 0; i < count * PIXEL_SLOTS; i++) {
        const Factors factors = factors_of(&pixels[i / PIXEL_SLOTS]);
        const uint slot = slots[i], cell = cell_of(self, slot);
        if (HAS_MASK && slot == NO_SLOT) {
            continue;
        } else if (self->owners[cell] == slot) {
            add_to_cell(&self->cells, cell, slot, &factors);
        } else if (QUEUED) {
            enqueue(&self->stage, slot, &factors);
        } else {
            add_to_slot(&self->cells.tallies, slot, &factors);
        }
    }
}

// Each vote claims its slot's cell, so the more frequent a slot, the likelier its win. Rare owners
// would only send neighbouring threads different ways, so further votes must confirm a claim.
INLINE void elect_owners(const Visitor *self, local Poll *poll, const Region *region, Share share) {
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_GROUP(number, ELECTION_VOTES) {
        const uint slot = take_vote(&self->locators, region, share, number).slot;
        if (slot != NO_SLOT) {
            atomic_xchg(&self->owners[cell_of(self, slot)], slot | UNCONFIRMED);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_GROUP(number, ELECTION_VOTES) {
        const Vote vote = take_vote(&self->locators, region, share, ELECTION_VOTES + number);
        const uint cell = cell_of(self, vote.slot), claim = vote.slot | UNCONFIRMED;
        if (vote.slot != NO_SLOT &&
            (atomic_cmpxchg(&self->owners[cell], claim, vote.slot) | UNCONFIRMED) == claim) {
            vote_for(&self->cells, poll, cell, &vote.factors);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

KERNEL void histogram_scatter(ARGUMENTS) {
    DECLARE_POOL;
    const Region region = REGION_ARGUMENTS;
    const Share share = {get_group_id(0), get_num_groups(0)};

    local uint *rest = pool + layout.table_words;
    local Poll *poll = take_poll(&rest);
    local uint *owners = take(&rest, layout.cells), *tails = take(&rest, 2 * queues.slices);
    set_words(owners, layout.cells, NO_SLOT);
    set_words(tails, 2 * queues.slices, 0);
    const Tallies tallies = TALLIES_ARGUMENTS;
    Visitor self = {stage_locators(axes, tables, pool, layout.table_words),
                    take_cells(rest, layout, tallies),
                    owners,
                    {{queues, (global uint4 *)scratch},
                     tallies,
                     tails,
                     tails + queues.slices,
                     (local Record *)(pool + layout.stage_at),
                     queues.staged}};

    elect_owners(&self, poll, &region, share);
    if (QUEUED && ALLOTTED && poll->hits >= NEARLY_ALL) {
        self.stage.room = 0;
        self.cells.pitch = (pool + POOL_WORDS - self.cells.planes) / CELL_WORDS;
    }
    open_cells(&self.cells, poll);
    if (QUEUED) {
        const Packs own = packs_of(&region.shape, share);
        walk_row_ends(&self, &region, share);
        for (uint step = 0; step < queues.steps; step++) {
            const uint packs = queues.step_tiles * TILE_PACKS, first = own.first + step * packs;
            walk_packs(&self, &region, (Packs){first, min(first + packs, own.end), own.step});
            empty_stage(&self.stage);
        }
    } else {
        walk(&self, &region, share);
    }
    flush(&self, &self.cells);
}
