// The sums of Re tr P over the spatial and over the temporal planes. A site needs twelve links of
// its neighbours, so the order of the visits decides the speed. A tile is a stretch of the xy plane
// in a few z planes, whose threads find each other's links in the first cache. A group marches it
// through some slices of time, and those that run together are neighbours, which meet in the second
// cache. Defines: LINK_NUMBERS and WORD_NUMBERS, as the field stores them.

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

// A thread's site and its neighbours, as indices within a slice.
typedef struct {
    bool is_inside;
    uint site;
    uint ahead[TIME];
} Path;

INLINE Path find_path(const Field *links, Tiling tiling, uint tile) {
    const uint4 size = field_interior(links);
    const uint plane = (uint)get_local_id(0) / tiling.plane_sites;
    const uint xy = tile % tiling.tiles_per_plane * tiling.plane_sites +
                    (uint)get_local_id(0) % tiling.plane_sites;
    const uint4 inner =
        (uint4)(xy % size.x, xy / size.x, tile / tiling.tiles_per_plane * tiling.planes + plane, 0);
    const uint4 at = site_with(links->border + inner, TIME, 0);
    Path path = {plane < tiling.planes && inner.y < size.y && inner.z < size.z,
                 field_index(links, at)};
    UNROLL for (uint mu = 0; mu < TIME; mu++) {
        path.ahead[mu] = field_index(links, field_neighbour(links, at, mu, true));
    }
    return path;
}

// The product of `start` and the link that goes on from its end.
INLINE Link corner(const Field *links, const Link *start, uint end, uint mu) {
    const Link onward = gauge_load(links, end, mu);
    return su3_product(start, &onward);
}

#if KEEP_LINKS

INLINE Real spatial_planes(const Field *links, const Link *own, uint slice, const Path *path) {
    Real sum = 0;
    UNROLL for (uint mu = 0; mu < TIME; mu++) {
        const uint nu = (mu + 1) % TIME;
        const Link one_way = corner(links, &own[mu], slice + path->ahead[mu], nu);
        const Link other_way = corner(links, &own[nu], slice + path->ahead[nu], mu);
        sum += gauge_overlap(links, &one_way, &other_way);
    }
    return sum;
}

// Leaves the next slice's links in `own`.
INLINE Real temporal_planes(const Field *links, Link *own, uint slice, uint next,
                            const Path *path) {
    const Link up = gauge_load(links, slice + path->site, TIME);
    Real sum = 0;
    UNROLL for (uint mu = 0; mu < TIME; mu++) {
        const Link one_way = corner(links, &own[mu], slice + path->ahead[mu], TIME);
        own[mu] = gauge_load(links, next + path->site, mu);
        const Link other_way = su3_product(&up, &own[mu]);
        sum += gauge_overlap(links, &one_way, &other_way);
    }
    return sum;
}

#else

// Each plane reads all four of its links, which takes half the registers.
INLINE Real three_planes(const Field *links, uint slice, uint next, bool is_temporal,
                         const Path *path) {
    Real sum = 0;
    uint ahead = path->ahead[0], second = path->ahead[1], third = path->ahead[2];
    LOOP for (uint mu = 0; mu < TIME; mu++) {
        const uint nu = is_temporal ? TIME : (mu + 1) % TIME;
        const Link along = gauge_load(links, slice + path->site, mu);
        const Link one_way = corner(links, &along, slice + ahead, nu);
        const Link across = gauge_load(links, slice + path->site, nu);
        const Link other_way =
            corner(links, &across, is_temporal ? next + path->site : slice + second, mu);
        sum += gauge_overlap(links, &one_way, &other_way);
        const uint done = ahead;
        ahead = second, second = third, third = done;
    }
    return sum;
}

#define spatial_planes(links, own, slice, path) three_planes(links, slice, slice, false, path)
#define temporal_planes(links, own, slice, next, path) three_planes(links, slice, next, true, path)

#endif

INLINE Totals sum_planes(const Field *links, Tiling tiling, March march) {
    Totals totals = reduce_start();
    const Path path = find_path(links, tiling, march.tile);
    if (!path.is_inside) {
        return totals;
    }
    Link own[TIME];
    UNROLL for (uint mu = 0; mu < TIME; mu++) {
        own[mu] = gauge_load(links, slice_start(links, march.first) + path.site, mu);
    }
    for (uint t = march.first; t < march.end; t++) {
        const uint slice = slice_start(links, t),
                   next = slice_start(links, field_next(links, TIME, t, true));
        const FieldPlace place = field_place(links, slice + path.site, 0, 0);
        UNROLL for (uint i = 0; i < EARLY_TIME_LINK * LINK_NUMBERS; i += WORD_NUMBERS) {
            fetch_early(field_word(links, place, TIME * LINK_NUMBERS + i));
        }
        reduce_add(&totals, SPATIAL, widen(spatial_planes(links, own, slice, &path)));
        reduce_add(&totals, TEMPORAL, widen(temporal_planes(links, own, slice, next, &path)));
    }
    return totals;
}

KERNEL void gauge_plaquette(ARGUMENTS) {
    local ReduceScratch scratch;
    const Field field = FIELD(links);
    const Totals totals = sum_planes(&field, tiling, own_march(&field, columns, tiling.march));
    reduce_group(totals, &scratch, partials, get_group_id(0));
}
