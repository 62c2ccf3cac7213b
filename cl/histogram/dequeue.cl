// Counts the records that `histogram_scatter` has queued. A group takes one slice of the slots,
// from some of the writers.

// How far ahead a queue is fetched into the cache.
#define VECTORS_AHEAD (2 * MAX_THREADS)

struct Visitor {
    Queues queues;
    uint slice;
};

INLINE uint slot_in(const Visitor *self, uint cell) {
    return dealt_slot(&self->queues, self->slice, cell);
}

// The votes are scattered over the slice's queues.
INLINE void take_votes(const Visitor *self, const Cells *cells, local Poll *poll) {
    const uint writers = self->queues.shape.writers;
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_GROUP(vote, VOTES) {
        const uint writer = vote * writers / VOTES,
                   length = *length_of(&self->queues, writer, self->slice);
        if (length > 0) {
            global const Record *queue =
                (global const Record *)queue_at(&self->queues, writer, self->slice);
            const Record record = queue[mul_hi(vote * GOLDEN_RATIO_BITS, length)];
            const Factors factors = record_factors(record);
            vote_for(cells, poll, record_cell(record), &factors);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void read_queue(const Visitor *self, const Cells *cells, uint writer) {
    global const uint4 *queue = queue_at(&self->queues, writer, self->slice);
    const uint length = *length_of(&self->queues, writer, self->slice);
    const uint vectors = (length + VECTOR_RECORDS - 1) / VECTOR_RECORDS;
    for (uint first = 0; first < vectors; first += MAX_THREADS) {
        RECONVERGE();
        const uint vector = first + get_local_id(0);
        uint words[4];
        unpack_vector(words, queue[min(vector, vectors - 1)]);
        if (vector + VECTORS_AHEAD < vectors) {
            fetch_early(queue + vector + VECTORS_AHEAD);
        }
        UNROLL for (uint i = 0; i < VECTOR_RECORDS; i++) {
            const Record record = record_in(words, i);
            const Factors factors = record_factors(record);
            if (vector * VECTOR_RECORDS + i < length) {
                add_to_cell(cells, record_cell(record), slot_in(self, record_cell(record)),
                            &factors);
            }
        }
    }
}

KERNEL void histogram_dequeue(ARGUMENTS) {
    DECLARE_POOL;
    const uint group = get_group_id(0), readers = (uint)get_num_groups(0) / queues.slices;
    const Visitor self = {{queues, (global uint4 *)scratch}, group % queues.slices};

    local uint *rest = pool;
    local Poll *poll = TERMS ? take_poll(&rest) : 0;
    Cells cells = take_cells(rest, layout, (Tallies)TALLIES_ARGUMENTS);
    if (TERMS && !PLAIN_SUMS) {
        take_votes(&self, &cells, poll);
    }
    open_cells(&cells, poll);
    for (uint writer = group / queues.slices; writer < queues.writers; writer += readers) {
        read_queue(&self, &cells, writer);
    }
    flush(&self, &cells);
}
