// Marks the outermost hit of each chain that is long enough for a seed.
KERNEL void track_starts(ARGUMENTS) {
    OPEN_DATA(data);
    const uint hit = get_global_id(0);
    if (hit >= data->counts.hits) {
        return;
    }
    uint length = 0;
    if (up_link(data, hit) == NO_HIT) {
        for (uint link = hit; link != NO_HIT && length < round.seed_hits;
             link = down_link(data, link)) {
            length++;
        }
    }
    marks[hit] = length == round.seed_hits;
}
