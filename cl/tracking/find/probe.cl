// A seed that takes this many hits of other seeds' chains is on the same track as they are.
#define DUPLICATE_HITS 3

// Follows each seed outwards to its track's end. A track has several chains, and only the seed of
// the outermost gets there without running into another.
KERNEL void track_probe(ARGUMENTS) {
    OPEN_DATA(data);
    const uint index = own_item(data);
    if (index >= count || !is_alive[index]) {
        return;
    }
    Seed best = seeds[index];
    State state = best.state;
    float deficit = 0;
    uint seeded = 0;
    for (uint pad_row = best.pad_row + 1; pad_row < data->chamber.pad_rows; pad_row++) {
        Step step;
        if (!follow_to(data, &cuts, &state, pad_row, &step)) {
            break;
        }
        seeded += step.hit != NO_HIT && marks[step.hit] == SEEDED;
        deficit = fmax(deficit - step.gain, 0);
        if (step.hit != NO_HIT && deficit == 0) {
            best = (Seed){state, pad_row};
        }
        if (deficit > cuts.give_up || seeded == DUPLICATE_HITS) {
            break;
        }
    }
    seeds[index] = best;
    is_alive[index] = seeded < DUPLICATE_HITS;
}
