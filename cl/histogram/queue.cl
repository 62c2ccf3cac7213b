// Queues in global memory, which take each sample to the group that counts its slice of the slots.
//
// Every writing group has a queue for every slice. Slots are dealt to the slices a few at a time,
// so the queues fill evenly whatever the distribution's shape.
// Defines: DEALT_SLOTS, RECORD_BITS.

// A cell, then the sample's one factor, if it has any.
#if RECORD_BITS == 128
typedef ulong2 Record;
#elif RECORD_BITS == 64
typedef uint2 Record;
#else
typedef ushort Record;
#endif

#if RECORD_BITS > 16
#define make_record(cell, factors)                                                                 \
    (Record)(cell, WEIGHT_FORMAT ? (factors)->weights[0] : (factors)->value)
#define record_cell(record) (uint)(record).x
#define record_factor(record) (record).y
#define record_in(words, i)                                                                        \
    (Record)(sample_in(words, 2 * (i), RECORD_BITS / 2),                                           \
             sample_in(words, 2 * (i) + 1, RECORD_BITS / 2))
#else
#define make_record(cell, factors) (Record)(cell)
#define record_cell(record) (uint)(record)
#define record_factor(record) 0
#define record_in(words, i) (Record) sample_in(words, i, RECORD_BITS)
#endif

#define VECTOR_RECORDS (128 / RECORD_BITS)

typedef struct {
    QueueShape shape;
    global uint4 *vectors;
} Queues;

INLINE Factors record_factors(Record record) {
    return (Factors){{WEIGHT_FORMAT ? record_factor(record) : 0},
                     VALUE_FORMAT ? record_factor(record) : 0};
}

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

// The inverse: a slot's slice, and its cell there.
INLINE uint2 deal(const Queues *queues, uint slot) {
    const uint run = slot / DEALT_SLOTS, round = mul_hi(run, queues->shape.reciprocal);
    return (uint2)(run - round * queues->shape.slices, round * DEALT_SLOTS + slot % DEALT_SLOTS);
}
