// A site's numbers, in a field or in its halo. The halo has each site's numbers together.

typedef struct {
    FieldPlace place;
    // Null unless the site is another rank's.
    global const Complex *remote;
} SiteNumbers;

INLINE size_t remote_place(const Field *field, uint mu, bool is_forward, uint member, uint4 site) {
    return (face_start(field, mu, is_forward, member) + face_number(field, mu, site)) *
           field->numbers;
}

INLINE SiteNumbers numbers_at(const Field *field, uint4 site, uint member) {
    return (SiteNumbers){field_at(field, site, member), 0};
}

// Those of the site's neighbour.
INLINE SiteNumbers numbers_beside(const Field *field, global const Complex *halo, uint4 site,
                                  uint mu, bool is_forward, uint member) {
    SiteNumbers numbers = numbers_at(field, field_neighbour(field, site, mu, is_forward), member);
    const uint end = is_forward ? site_coordinate(field->extents, mu) - 1 : 0;
    if (site_coordinate(CUTS, mu) && site_coordinate(site, mu) == end) {
        numbers.remote = halo + remote_place(field, mu, is_forward, member, site);
    }
    return numbers;
}

// As `field_load`.
INLINE void load_numbers(const Field *field, SiteNumbers from, uint first, uint count,
                         Complex *numbers) {
    if (any(CUTS != 0) && from.remote) {
        UNROLL for (uint i = 0; i < count; i++) {
            numbers[i] = from.remote[first + i];
        }
    } else {
        field_load(field, from.place, first, count, numbers);
    }
}

// For a field that keeps each site's numbers together, as `Complex`.
INLINE global Complex *numbers_array(SiteNumbers numbers) {
    return any(CUTS != 0) && numbers.remote ? (global Complex *)numbers.remote
                                            : (global Complex *)numbers.place.words;
}
