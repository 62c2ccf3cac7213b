// Defines: EVENT_BYTES.

// `EventCounts` of the Rust interface, which describes it.
typedef struct {
    uint end;
    uint first_bad;
    uint crowded;
    uint off_pads;
    uint rows_in_use;
    uint candidates;
    uint out_of_time;
} Event;
ASSERT_SIZE(Event, EVENT_BYTES);

INLINE uint event_of_row(const Data *data, uint row) {
    return row / (2 * data->chamber.sectors * data->chamber.pad_rows);
}
