// How a group writes its queues. A scattered store costs as much as an atomic, so records gather in
// a stage in local memory, which is emptied after every step.

// The threads that empty one slice's part of the stage together.
#define TEAM (MAX_THREADS % 32 ? 1 : 32)

typedef struct {
    Queues queues;
    Tallies tallies;
    // For each slice, its records of this step, and those of the steps before.
    local uint *tails;
    local uint *starts;
    local Record *records;
    // Those that it holds for a slice.
    uint room;
} Stage;

// A full queue's records go straight to their slots.
INLINE void deliver(const Stage *stage, uint slice, uint place, Record record) {
    if (place < capacity(&stage->queues)) {
        ((global Record *)queue_at(&stage->queues, get_group_id(0), slice))[place] = record;
    } else {
        const Factors factors = record_factors(record);
        add_to_slot(&stage->tallies, dealt_slot(&stage->queues, slice, record_cell(record)),
                    &factors);
    }
}

INLINE void enqueue(const Stage *stage, uint slot, const Factors *factors) {
    const uint2 dealt = deal(&stage->queues, slot);
    const Record record = make_record(dealt.y, factors);
    const uint slice = dealt.x, tail = increment(&stage->tails[slice]);
    if (tail < stage->room) {
        stage->records[slice * stage->room + tail] = record;
    } else {
        deliver(stage, slice, stage->starts[slice] + tail, record);
    }
}

INLINE void empty_stage(const Stage *stage) {
    const Queues *queues = &stage->queues;
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_GROUP(member, queues->shape.slices * TEAM) {
        const uint slice = member / TEAM, start = stage->starts[slice];
        const uint count = min(stage->tails[slice], stage->room);
        local const Record *staged = stage->records + slice * stage->room;
        global Record *queue = (global Record *)queue_at(queues, get_group_id(0), slice) + start;
        const uint fitting = min(count, sub_sat(capacity(queues), start));
        uint i = member % TEAM;
        _Pragma("unroll 4") for (; i < fitting; i += TEAM) {
            queue[i] = staged[i];
        }
        LOOP for (; i < count; i += TEAM) {
            deliver(stage, slice, start + i, staged[i]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_GROUP(slice, queues->shape.slices) {
        stage->starts[slice] += stage->tails[slice];
        stage->tails[slice] = 0;
        *length_of(queues, get_group_id(0), slice) = min(stage->starts[slice], capacity(queues));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}
