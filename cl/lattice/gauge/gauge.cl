// The links of a gauge field. `index` is a site's `field_index`.

// The rows that are stored of each link.
INLINE uint gauge_rows(const Field *links) {
    return links->numbers / (DIRECTIONS * SU3_COLOURS);
}

INLINE Link gauge_load_rows(const Field *links, uint index, uint mu, uint rows) {
    Complex numbers[SU3_NUMBERS];
    field_load(links, field_place(links, index, 0, 0), mu * gauge_rows(links) * SU3_COLOURS,
               rows * SU3_COLOURS, numbers);
    return su3_from_rows(numbers, rows);
}

// The link that leaves a site along mu.
INLINE Link gauge_load(const Field *links, uint index, uint mu) {
    return gauge_load_rows(links, index, mu, gauge_rows(links));
}

// The same for a link that is known to be in SU(3). It reads two rows.
INLINE Link gauge_load_su3(const Field *links, uint index, uint mu) {
    return gauge_load_rows(links, index, mu, 2);
}

INLINE void gauge_store(const Field *links, uint index, uint mu, const Link *u) {
    const uint numbers = gauge_rows(links) * SU3_COLOURS;
    field_store(links, field_place(links, index, 0, 0), mu * numbers, numbers,
                (const Complex *)u->at);
}

// For a field that only `gauge_load_su3` will read.
INLINE void gauge_store_su3(const Field *links, uint index, uint mu, const Link *u) {
    field_store(links, field_place(links, index, 0, 0), mu * gauge_rows(links) * SU3_COLOURS,
                2 * SU3_COLOURS, (const Complex *)u->at);
}

// Re tr(a b^+) for products of a field's links.
INLINE Real gauge_overlap(const Field *links, const Link *a, const Link *b) {
    return gauge_rows(links) == 2 ? su3_two_row_overlap(a, b) : su3_overlap(a, b);
}
