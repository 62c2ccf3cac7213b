// The links of a gauge field. `index` is a site's `field_index`.

// The rows that are stored of each link.
INLINE uint gauge_rows(const Field *links) {
    return links->numbers / (DIRECTIONS * SU3_COLOURS);
}

// The link along mu at a site's place, from its first `rows` rows.
INLINE Link gauge_load_rows(const Field *links, FieldPlace place, uint mu, uint rows) {
    Complex numbers[SU3_NUMBERS];
    field_load(links, place, mu * gauge_rows(links) * SU3_COLOURS, rows * SU3_COLOURS, numbers);
    return su3_from_rows(numbers, rows);
}

INLINE void gauge_store_rows(const Field *links, FieldPlace place, uint mu, uint rows,
                             const Link *u) {
    field_store(links, place, mu * gauge_rows(links) * SU3_COLOURS, rows * SU3_COLOURS,
                (const Complex *)u->at);
}

// The link that leaves a site along mu.
INLINE Link gauge_load(const Field *links, uint index, uint mu) {
    return gauge_load_rows(links, field_place(links, index, 0, 0), mu, gauge_rows(links));
}

// The same for a link that is known to be in SU(3). It reads two rows.
INLINE Link gauge_load_su3(const Field *links, uint index, uint mu) {
    return gauge_load_rows(links, field_place(links, index, 0, 0), mu, 2);
}

INLINE void gauge_store(const Field *links, uint index, uint mu, const Link *u) {
    gauge_store_rows(links, field_place(links, index, 0, 0), mu, gauge_rows(links), u);
}

// Re tr(a b^+) for products of a field's links.
INLINE Real gauge_overlap(const Field *links, const Link *a, const Link *b) {
    return gauge_rows(links) == 2 ? su3_two_row_overlap(a, b) : su3_overlap(a, b);
}
