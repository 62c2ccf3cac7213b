// What the two forms of the plaquette share. A site needs twelve links of its neighbours, so the
// order of the visits decides the speed. A group marches a tile of space through some slices of
// time, and those that run together are neighbours, which meet in the second cache. Defines:
// LINK_NUMBERS and WORD_NUMBERS, as the field stores them.

// The sums of Re tr P.
#define SPATIAL 0
#define TEMPORAL 1

typedef struct {
    uint tile;
    // Its slices.
    uint first;
    uint end;
} March;

INLINE March own_march(const Field *links, Columns columns, uint slices) {
    const Visit visit = columns_visit(columns, get_group_id(0));
    const uint first = links->border.w + visit.step * slices;
    return (March){visit.tile, first, min(first + slices, links->extents.w - links->border.w)};
}

// What slice `t` adds to the index of a site.
INLINE uint slice_start(const Field *links, uint t) {
    return field_shift(links, TIME, 0, t);
}
