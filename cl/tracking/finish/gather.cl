// Once the pieces have bid for each other, the outermost of each track takes the hits of those that
// continue it, and is marked.
KERNEL void track_gather(ARGUMENTS) {
    OPEN_DATA(data);
    if (own_item(data) >= count) {
        return;
    }
    const uint index = selected[own_item(data)];
    marks[own_item(data)] = false;
    if (pieces[index].best_bid != NO_BID) {
        return;
    }
    global uint *hits = hits_of(data, candidate_hits, index);
    Candidate whole = candidates[index];
    for (uint outer = index, inner; (inner = pieces[outer].continuation) != NO_PIECE &&
                                    pieces[inner].best_bid == pieces[outer].bid;
         outer = inner) {
        const Candidate next = candidates[inner];
        for (; whole.inner > next.inner; whole.inner--) {
            const uint pad_row = whole.inner - 1;
            hits[pad_row] =
                pad_row > next.outer ? NO_HIT : hits_of(data, candidate_hits, inner)[pad_row];
            whole.hits += hits[pad_row] != NO_HIT;
        }
        candidates[inner].hits = 0;
        marks[own_item(data)] = true;
    }
    candidates[index] = whole;
}
