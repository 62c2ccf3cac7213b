// The hopping term's copy of the links. A site has a pair for each direction: the link that brings
// a quark from the site behind it, and the one that brings it from the site ahead.

// The rows that are stored of each link.
INLINE uint pairs_rows(const Field *pairs) {
    return pairs->numbers / (DIRECTIONS * 2 * SU3_COLOURS);
}

INLINE Link pairs_load(const Field *pairs, FieldPlace place, uint mu, bool is_forward) {
    const uint count = pairs_rows(pairs) * SU3_COLOURS;
    Complex pair[2 * SU3_NUMBERS], rows[SU3_NUMBERS];
    field_load(pairs, place, mu * 2 * count, 2 * count, pair);
    UNROLL for (uint i = 0; i < count; i++) {
        rows[i] = is_forward ? pair[count + i] : pair[i];
    }
    return su3_from_rows(rows, pairs_rows(pairs));
}
