// The plaquette through local memory. A group copies each link of a box of sites there once, with
// those of the three faces ahead of it. While it computes, the other groups' copies keep the memory
// busy. Defines: STAGED_X, STAGED_Y and STAGED_Z, the box's extents; THREADS_PER_SITE, which is 1
// or 3.

#if STAGED_X

#define TILE ((uint4)(STAGED_X, STAGED_Y, STAGED_Z, 1))
#define TILE_SITES (STAGED_X * STAGED_Y * STAGED_Z)
#define FACE_SITES(mu) (TILE_SITES / site_coordinate(TILE, mu))

// The stage has the tile's links by direction. Then come the faces, each without the direction that
// leads out of it.
#define FACE_DIRECTIONS (DIRECTIONS - 1)
#define FACE_START(mu)                                                                             \
    (DIRECTIONS * TILE_SITES +                                                                     \
     FACE_DIRECTIONS * (((mu) > 0) * STAGED_Y * STAGED_Z + ((mu) > 1) * STAGED_X * STAGED_Z +      \
                        ((mu) > 2) * STAGED_X * STAGED_Y))
#define STAGED_LINKS FACE_START(3)
#define OWN_COPIES ((STAGED_LINKS + MAX_THREADS - 1) / MAX_THREADS)
#define OWN_PLANES (TIME / THREADS_PER_SITE)

typedef struct __attribute__((aligned(WORD_NUMBERS * sizeof(Complex)))) {
    Complex at[WORD_NUMBERS];
} Word;
typedef Word Stage[LINK_NUMBERS / WORD_NUMBERS][STAGED_LINKS];

// A link of the field, with its site's index within a slice.
typedef struct {
    uint site;
    uint mu;
} Origin;

// Past the lattice's end, a tile wraps round.
INLINE uint index_in_slice(const Field *links, uint4 site) {
    return field_index(links, site_with(site % links->extents, TIME, 0));
}

INLINE Origin origin_of(const Field *links, uint4 corner, uint slot) {
    uint4 inner = box_site(TILE, slot % TILE_SITES);
    uint direction = slot / TILE_SITES;
    UNROLL for (uint mu = 0; mu < TIME; mu++) {
        if (slot >= FACE_START(mu)) {
            const uint number = slot - FACE_START(mu), rank = number / FACE_SITES(mu);
            inner = box_site(site_with(TILE, mu, 1), number % FACE_SITES(mu));
            inner = site_with(inner, mu, site_coordinate(TILE, mu));
            direction = rank + (rank >= mu);
        }
    }
    return (Origin){index_in_slice(links, corner + inner), direction};
}

INLINE void start_stage(const Field *links, const Origin *origins, uint slice, local Stage stage) {
    UNROLL for (uint own = 0; own < OWN_COPIES; own++) {
        const GroupIndex slot = own * MAX_THREADS + get_local_id(0);
        const FieldPlace place = field_place(links, slice + origins[own].site, 0, 0);
        global const uchar *first = field_word(links, place, origins[own].mu * LINK_NUMBERS);
        UNROLL for (uint i = 0; i < LINK_NUMBERS; i += WORD_NUMBERS) {
            if ((own + 1) * MAX_THREADS <= STAGED_LINKS || slot < STAGED_LINKS) {
                start_copies(
                    stage[i / WORD_NUMBERS][slot].at,
                    (global const Complex *)(first + (field_word(links, place, i) - place.words)),
                    WORD_NUMBERS);
            }
        }
    }
}

INLINE Link staged_link(local const Stage stage, uint slot) {
    Complex numbers[LINK_NUMBERS];
    UNROLL for (uint i = 0; i < LINK_NUMBERS; i += WORD_NUMBERS) {
        const Word word = stage[i / WORD_NUMBERS][slot];
        UNROLL for (uint j = 0; j < WORD_NUMBERS; j++) {
            numbers[i + j] = word.at[j];
        }
    }
    return su3_from_rows(numbers, LINK_NUMBERS / SU3_COLOURS);
}

INLINE uint own_slot(uint4 inner, uint nu) {
    return nu * TILE_SITES + box_index(TILE, inner);
}

// The slot of the link along nu from the next site along mu.
INLINE uint slot_ahead(uint4 inner, uint mu, uint nu) {
    const uint next = site_coordinate(inner, mu) + 1;
    const uint4 face = site_with(TILE, mu, 1);
    return next < site_coordinate(TILE, mu) ? own_slot(site_with(inner, mu, next), nu)
                                            : FACE_START(mu) + (nu - (nu > mu)) * box_volume(face) +
                                                  box_index(face, site_with(inner, mu, 0));
}

// The path along mu and then along nu.
INLINE Link staged_corner(local const Stage stage, uint4 inner, uint mu, uint nu) {
    const Link start = staged_link(stage, own_slot(inner, mu)),
               onward = staged_link(stage, slot_ahead(inner, mu, nu));
    return su3_product(&start, &onward);
}

// Adds the planes of mu with the next direction of space, and with time in the slice before.
// `staple` carries three links of that from slice to slice.
INLINE void add_planes(const Field *links, local const Stage stage, uint4 inner, uint mu,
                       Link *staple, Real *sums) {
    const Link along = staged_link(stage, own_slot(inner, mu));
    sums[TEMPORAL] += gauge_overlap(links, staple, &along);

    const uint nu = mu + 1 < TIME ? mu + 1 : 0;
    const Link one_way = staged_corner(stage, inner, mu, nu),
               other_way = staged_corner(stage, inner, nu, mu);
    sums[SPATIAL] += gauge_overlap(links, &one_way, &other_way);

    const Link up = staged_link(stage, own_slot(inner, TIME)), down = su3_adjoint(&up);
    const Link start = su3_product(&down, &along),
               onward = staged_link(stage, slot_ahead(inner, mu, TIME));
    *staple = su3_product(&start, &onward);
}

INLINE Totals march_in_stages(const Field *links, March march, local Stage stage) {
    const uint4 size = field_interior(links);
    const uint4 corner = box_site((size + TILE - 1) / TILE, march.tile) * TILE;
    const uint4 inner = box_site(TILE, (uint)get_local_id(0) % TILE_SITES);
    const GroupIndex share = (uint)get_local_id(0) / TILE_SITES;
    const uint first_plane = THREADS_PER_SITE > 1 ? share : 0;
    const bool is_inside = share < THREADS_PER_SITE && all(corner + inner < size);
    Origin origins[OWN_COPIES];
    UNROLL for (uint own = 0; own < OWN_COPIES; own++) {
        origins[own] =
            origin_of(links, links->border + corner, own * MAX_THREADS + get_local_id(0));
    }

    Totals totals = reduce_start();
    Link staples[OWN_PLANES] = {0};
    for (uint t = march.first; t < march.end; t++) {
        start_stage(links, origins, slice_start(links, t), stage);
        finish_copies();
        Real sums[SUMS] = {0};
        if (is_inside) {
            UNROLL for (uint own = 0; own < OWN_PLANES; own++) {
                add_planes(links, stage, inner, first_plane + own, &staples[own], sums);
            }
        }
        reduce_add(&totals, SPATIAL, widen(sums[SPATIAL]));
        reduce_add(&totals, TEMPORAL, widen(sums[TEMPORAL]));
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    const uint last = index_in_slice(links, links->border + corner + inner) +
                      slice_start(links, field_next(links, TIME, march.end - 1, true));
    UNROLL for (uint own = 0; own < OWN_PLANES; own++) {
        if (is_inside) {
            const Link along = gauge_load(links, last, first_plane + own);
            reduce_add(&totals, TEMPORAL, widen(gauge_overlap(links, &staples[own], &along)));
        }
    }
    return totals;
}

#endif
