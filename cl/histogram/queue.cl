// Queues in global memory, which take each sample to the group that counts its slice of the slots.
//
// Every writing group has a queue for every slice. Slots are dealt to the slices a few at a time,
// so the queues fill evenly whatever the distribution's shape. A scattered store costs as much as
// an atomic, so records gather in a stage in local memory, which is emptied after every step.
// Defines: DEALT_SLOTS.

// A cell, then any weight.
#if WEIGHT_BITS == 64
typedef ulong2 Record;
#elif WEIGHT_BITS == 32
typedef uint2 Record;
#else
typedef ushort Record;
#endif

#if WEIGHT_BITS
#define make_record(cell, weight) (Record)(cell, weight)
#define record_cell(record) (uint)(record).x
#define record_weight(record) (record).y
#define record_in(words, i)                                                                        \
    make_record(element(words, 2 * (i), WEIGHT_BITS), element(words, 2 * (i) + 1, WEIGHT_BITS))
#else
#define make_record(cell, weight) (Record)(cell)
#define record_cell(record) (uint)(record)
#define record_weight(record) 0
#define record_in(words, i) make_record(element(words, i, 16), 0)
#endif

#define VECTOR_RECORDS (uint)(sizeof(uint4) / sizeof(Record))
// The threads that empty one slice's part of the stage together.
#define TEAM (MAX_THREADS % 32 ? 1 : 32)

typedef struct {
    QueueShape shape;
    global uint4 *vectors;
    local Record *stage;
    // For each slice, its records of this step, and those of the steps before.
    local uint *tails;
    local uint *starts;
} Queues;

INLINE uint capacity(const Queues *queues) {
    return (queues->shape.vectors - 1) * VECTOR_RECORDS;
}

INLINE global uint4 *queue_at(const Queues *queues, uint writer, uint slice) {
    return queues->vectors +
           ((size_t)writer * queues->shape.slices + slice) * queues->shape.vectors;
}

INLINE global uint *length_of(const Queues *queues, uint writer, uint slice) {
    return (global uint *)(queue_at(queues, writer, slice) + queues->shape.vectors - 1);
}

INLINE uint dealt_slot(const Queues *queues, uint slice, uint cell) {
    return (cell / DEALT_SLOTS * queues->shape.slices + slice) * DEALT_SLOTS + cell % DEALT_SLOTS;
}

// A full queue's records go straight to their slots.
INLINE void deliver(const Queues *queues, Slots slots, uint slice, uint place, Record record) {
    if (place < capacity(queues)) {
        ((global Record *)queue_at(queues, get_group_id(0), slice))[place] = record;
    } else {
        add_to_slot(slots, dealt_slot(queues, slice, record_cell(record)), record_weight(record));
    }
}

INLINE void enqueue(const Queues *queues, Slots slots, uint slot, Weight weight) {
    const uint hand = slot / DEALT_SLOTS, deal = mul_hi(hand, queues->shape.reciprocal);
    const uint slice = hand - deal * queues->shape.slices;
    const Record record = make_record(deal * DEALT_SLOTS + slot % DEALT_SLOTS, weight);
    const uint tail = increment_local(&queues->tails[slice]);
    if (tail < queues->shape.staged) {
        queues->stage[slice * queues->shape.staged + tail] = record;
    } else {
        deliver(queues, slots, slice, queues->starts[slice] + tail, record);
    }
}

INLINE void end_step(const Queues *queues, Slots slots) {
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_GROUP(member, queues->shape.slices * TEAM) {
        const uint slice = member / TEAM, start = queues->starts[slice];
        const uint count = min(queues->tails[slice], queues->shape.staged);
        local const Record *staged = queues->stage + slice * queues->shape.staged;
        global Record *queue = (global Record *)queue_at(queues, get_group_id(0), slice) + start;
        const uint fitting = min(count, sub_sat(capacity(queues), start));
        uint i = member % TEAM;
        _Pragma("unroll 4") for (; i < fitting; i += TEAM) {
            queue[i] = staged[i];
        }
        for (; i < count; i += TEAM) {
            deliver(queues, slots, slice, start + i, staged[i]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_GROUP(slice, queues->shape.slices) {
        queues->starts[slice] += queues->tails[slice];
        queues->tails[slice] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void close_queues(const Queues *queues) {
    FOR_GROUP(slice, queues->shape.slices) {
        *length_of(queues, get_group_id(0), slice) = min(queues->starts[slice], capacity(queues));
    }
}
