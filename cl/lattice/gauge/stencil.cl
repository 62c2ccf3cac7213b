// The threads of a stencil over a box of sites. A group takes a tile: a run of the sites that the
// box has in one slice.

typedef struct {
    bool is_inside;
    Site site;
    // The thread's number among those that share its site.
    uint share;
    // The tile's number, slice by slice.
    uint tile;
} Task;

INLINE Task find_task(Field links, BoxArgument sites, Columns columns, uint first_slice,
                      uint slices, uint site_threads) {
    const uint tile_sites = MAX_THREADS / site_threads, share = (uint)get_local_id(0) / tile_sites;
    const Visit visit = columns_visit(columns, get_group_id(0));
    const uint number = visit.tile * tile_sites + (uint)get_local_id(0) % tile_sites;
    const uint4 size = sites.size,
                at = sites.origin + site_with(box_site(size, number), TIME, visit.step);
    uint last_slices = 0;
    UNROLL for (uint bit = 0; bit <= 2 * REACH; bit++) {
        const uint next = first_slice + at.w + bit + 1 + REACH * (slices - 1);
        last_slices |= (next % slices == 0) << bit;
    }
    return (Task){number < size.x * size.y * size.z && share < site_threads,
                  {links, at, field_index(&links, at), last_slices},
                  share,
                  visit.step * columns.tiles_per_slice + visit.tile};
}

// For a kernel with the arguments `links` and those of a `Sweep`.
#define OWN_TASK(site_threads)                                                                     \
    find_task(FIELD(links), sites, columns, first_slice, slices, site_threads)
