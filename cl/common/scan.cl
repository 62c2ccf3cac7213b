// Running sums of an array, in two launches. A thread takes one uint16, and a group a tile of
// those. Defines: TOTALS, SUMS and LIST, the steps.

#define ITEMS 16

typedef union {
    uint16 whole;
    uint at[ITEMS];
} Items;

INLINE Items load_items(global const uint *values, uint first, uint count) {
    Items items;
    if (first + ITEMS <= count) {
        items.whole = *(global const uint16 *)(values + first);
    } else {
        UNROLL for (uint i = 0; i < ITEMS; i++) {
            items.at[i] = first + i < count ? values[first + i] : 0;
        }
    }
    return items;
}

INLINE void store_items(global uint *values, uint first, uint count, Items items) {
    if (first + ITEMS <= count) {
        *(global uint16 *)(values + first) = items.whole;
    } else {
        UNROLL for (uint i = 0; i < ITEMS; i++) {
            if (first + i < count) {
                values[first + i] = items.at[i];
            }
        }
    }
}

// TOTALS leaves each tile's sum in `totals`, from index 1 on. Then SUMS replaces each value by the
// sum of those before it, or LIST lists the indices of the ones among ones and zeros. Either leaves
// the whole sum in `totals[0]`.
KERNEL void scan(ARGUMENTS) {
    local uint2 partial[2][MAX_THREADS];
    const uint thread = get_local_id(0), first = get_global_id(0) * ITEMS;
    Items items = load_items(values, first, count);

    // The thread's own values, and its share of the earlier tiles.
    uint2 sums = 0;
    UNROLL for (uint i = 0; i < ITEMS; i++) {
        sums.x += items.at[i];
    }
    const uint own = sums.x;
    FOR_GROUP(tile, step == TOTALS ? 0 : get_group_id(0)) {
        sums.y += totals[1 + tile];
    }
    uint side = 0;
    partial[side][thread] = sums;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint reach = 1; reach < MAX_THREADS; reach *= 2) {
        sums += partial[side][max(thread, reach) - reach] * (uint)(thread >= reach);
        partial[side ^= 1][thread] = sums;
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    uint before = partial[side][MAX_THREADS - 1].y + sums.x - own;
    UNROLL for (uint i = 0; i < ITEMS; i++) {
        const uint value = items.at[i];
        if (step == LIST && value) {
            list[before] = first + i;
        }
        items.at[i] = before;
        before += value;
    }
    if (step == SUMS) {
        store_items(values, first, count, items);
    }
    if (step == TOTALS ? thread == MAX_THREADS - 1 : get_global_id(0) == get_global_size(0) - 1) {
        totals[step == TOTALS ? 1 + get_group_id(0) : 0] = before;
    }
}
