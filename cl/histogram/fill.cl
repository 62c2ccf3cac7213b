// Adds a region's pixels to a histogram, or the records that an earlier launch has queued of them.
// Defines: POOL_WORDS.

// How far ahead a queue is fetched into the cache.
#define VECTORS_AHEAD (2 * MAX_THREADS)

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

KERNEL void histogram_fill(ARGUMENTS) {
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
        .queues = {queues, (global uint4 *)scratch, (local Record *)(pool + layout.stage_at),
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
        .longest_run = 1,
        .owners = pool + layout.owners_at,
        .slots = {counts, (global Total *)totals},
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
        elect_owners(&self, &region, false);
    }
    if (QUEUED) {
        barrier(CLK_LOCAL_MEM_FENCE);
        elect_owners(&self, &region, true);
    }
    if (FIXED_POINT) {
        barrier(CLK_LOCAL_MEM_FENCE);
        take_survey(&self, &region, survey);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    self.scale_power = scale_power(survey->exponent_key);
    const bool has_runs = FIXED_POINT && survey->repeats > FEW_REPEATS;
    if (CELLS == DEQUEUED) {
        dequeue(&self, walker, walkers);
    } else if (QUEUED) {
        for (uint step = queues.first_step; step < queues.first_step + queues.steps; step++) {
            walk_share(&self, &region, has_runs, step * walkers + walker,
                       queues.all_steps * walkers);
            end_step(&self.queues, self.slots);
        }
        close_queues(&self.queues);
    } else {
        walk_share(&self, &region, has_runs, walker, walkers);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    flush(&self);
}
