// For each group, the sums of Re tr P over the spatial and over the temporal planes of its tile.
//
// A site needs twelve links of its neighbours, so the order of the visits decides the speed. A tile
// is a stretch of the xy plane in a few z planes, whose threads find each other's links in the
// first cache. It marches through time, and may keep the links of each step for the next. Tiles are
// numbered so that those which run together are neighbours, and meet in the second cache.

typedef struct {
    uint plane_sites;
    uint planes;
    uint march;
    uint tiles_per_plane;
    uint tiles_per_slice;
    // The tiles of a column go through all of time before the next column starts.
    uint tiles_per_column;
} Tiling;

typedef struct {
    bool is_inside;
    uint site;
    uint ahead[TIME];
    uint first_time;
    uint end_time;
} Path;

INLINE Path find_path(const Slab *slab, const Tiling *tiling) {
    const uint marches = (slab->size[TIME] + tiling->march - 1) / tiling->march;
    const uint column = (uint)get_group_id(0) / (tiling->tiles_per_column * marches);
    const uint in_column = (uint)get_group_id(0) % (tiling->tiles_per_column * marches);
    const uint earlier = column * tiling->tiles_per_column;
    const uint width = min(tiling->tiles_per_column, tiling->tiles_per_slice - earlier);
    const uint tile = earlier + in_column % width;
    const uint t = in_column / width * tiling->march;

    const uint plane = (uint)get_local_id(0) / tiling->plane_sites;
    const uint xy = tile % tiling->tiles_per_plane * tiling->plane_sites +
                    (uint)get_local_id(0) % tiling->plane_sites;
    const uint inner[TIME] = {xy % slab->size[0], xy / slab->size[0],
                              tile / tiling->tiles_per_plane * tiling->planes + plane};
    uint at[TIME], next[TIME];
    UNROLL for (uint mu = 0; mu < TIME; mu++) {
        at[mu] = slab->origin[mu] + inner[mu];
        next[mu] = at[mu] + 1 < slab->extents[mu] ? at[mu] + 1 : 0;
    }
    return (Path){
        .is_inside = plane < tiling->planes && inner[1] < slab->size[1] && inner[2] < slab->size[2],
        .site = site_at(slab, at[0], at[1], at[2]),
        .ahead = {site_at(slab, next[0], at[1], at[2]), site_at(slab, at[0], next[1], at[2]),
                  site_at(slab, at[0], at[1], next[2])},
        .first_time = slab->origin[TIME] + t,
        .end_time = slab->origin[TIME] + min(t + tiling->march, slab->size[TIME]),
    };
}

// The product of `start` and the link that goes on from its end.
INLINE Link corner(const Link *start, Slice slice, uint end, uint mu) {
    const Link onward = load_link(slice, end, mu);
    return product(start, &onward);
}

#if KEEP_LINKS

INLINE Real spatial_planes(const Link *own, Slice slice, const Path *path) {
    Real sum = 0;
    UNROLL for (uint mu = 0; mu < TIME; mu++) {
        const uint nu = (mu + 1) % TIME;
        const Link one_way = corner(&own[mu], slice, path->ahead[mu], nu);
        const Link other_way = corner(&own[nu], slice, path->ahead[nu], mu);
        sum += overlap(&one_way, &other_way);
    }
    return sum;
}

// Leaves the next slice's links in `own`.
INLINE Real temporal_planes(Link *own, Slice slice, Slice next, const Path *path) {
    const Link up = load_link(slice, path->site, TIME);
    Real sum = 0;
    UNROLL for (uint mu = 0; mu < TIME; mu++) {
        const Link one_way = corner(&own[mu], slice, path->ahead[mu], TIME);
        own[mu] = load_link(next, path->site, mu);
        const Link other_way = product(&up, &own[mu]);
        sum += overlap(&one_way, &other_way);
    }
    return sum;
}

#else

// Each plane reads all four of its links, which takes half the registers. `next` is null for the
// spatial planes.
INLINE Real three_planes(Slice slice, Slice next, const Path *path) {
    Real sum = 0;
    uint ahead = path->ahead[0], second = path->ahead[1], third = path->ahead[2];
    LOOP for (uint mu = 0; mu < TIME; mu++) {
        const uint nu = next ? TIME : (mu + 1) % TIME;
        const Link along = load_link(slice, path->site, mu);
        const Link one_way = corner(&along, slice, ahead, nu);
        const Link across = load_link(slice, path->site, nu);
        const Link other_way = corner(&across, next ? next : slice, next ? path->site : second, mu);
        sum += overlap(&one_way, &other_way);
        const uint done = ahead;
        ahead = second, second = third, third = done;
    }
    return sum;
}

#define spatial_planes(own, slice, path) three_planes(slice, 0, path)
#define temporal_planes(own, slice, next, path) three_planes(slice, next, path)

#endif

// `following` is the slab after this one in time, which may be itself.
KERNEL void gauge_plaquette(Slice links, Slab slab, global Pair *results, uint first_result,
                            Slice following, Tiling tiling) {
    local Pair scratch[MAX_THREADS];
    Pair sums = {widen(0), widen(0)};
    const Path path = find_path(&slab, &tiling);
    if (path.is_inside) {
        Link own[TIME];
        UNROLL for (uint mu = 0; mu < TIME; mu++) {
            own[mu] = load_link(slice_at(links, &slab, path.first_time), path.site, mu);
        }
        for (uint t = path.first_time; t < path.end_time; t++) {
            const Slice slice = slice_at(links, &slab, t);
            const Slice next = t + 1 < slab.slices ? slice_at(links, &slab, t + 1) : following;
            UNROLL for (uint i = 0; i < EARLY_TIME_LINK * LINK_ELEMENTS; i++) {
                fetch_early(element_at(slice, path.site, TIME, i));
            }
            sums.first = wide_sum(sums.first, widen(spatial_planes(own, slice, &path)));
            sums.second = wide_sum(sums.second, widen(temporal_planes(own, slice, next, &path)));
        }
    }
    store_reduced(sums, false, scratch, results + first_result);
}
