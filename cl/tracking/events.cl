// `events` holds for each event where its clusters end, and then these.
#define IS_FRAME(data, events, event) events[data->counts.events + (event)]
#define FIRST_BAD(data, events) events[2 * data->counts.events]
#define CROWDED(data, events) events[2 * data->counts.events + 1]
