// The hits in the pad rows from `low` to `high`, if they are enough for a piece.
INLINE Candidate part_of(const Cuts *cuts, global const uint *hits, uint low, uint high) {
    Candidate part = {high, low, 0};
    for (uint pad_row = low; pad_row <= high; pad_row++) {
        if (hits[pad_row] != NO_HIT) {
            part = (Candidate){min(part.inner, pad_row), pad_row, part.hits + 1};
        }
    }
    part.hits *= part.hits >= cuts->least_hits;
    return part;
}

// Splits the selected tracks whose places are in `kinked`. The outer parts become the candidates
// from `first_candidate` on, and are selected from `first_place` on.
KERNEL void track_split(ARGUMENTS) {
    OPEN_DATA(data);
    const uint item = own_item(data);
    if (item >= count) {
        return;
    }
    const uint inner = selected[kinked[item]], outer = first_candidate + item;
    const Candidate whole = candidates[inner];
    global const uint *hits = hits_of(data, candidate_hits, inner);
    const uint low = pieces[inner].kink_rows[INNER], high = pieces[inner].kink_rows[OUTER];
    for (uint pad_row = high; pad_row <= whole.outer; pad_row++) {
        hits_of(data, candidate_hits, outer)[pad_row] = hits[pad_row];
    }
    candidates[inner] = part_of(&cuts, hits, whole.inner, low);
    candidates[outer] = part_of(&cuts, hits, high, whole.outer);
    selected[first_place + item] = outer;
}
