// A group's part of a reduction, in a fixed order. Each thread starts from `reduce_start()`, adds
// its terms, and ends with `reduce_group`:
//
//     local ReduceScratch scratch;
//     Totals totals = reduce_start();
//     reduce_add(&totals, 0, widen(term));
//     reduce_group(totals, &scratch, partials, get_group_id(0));
//
// Defines: SUMS and MAXIMA.

#define TOTALS (SUMS + MAXIMA)

// The sums, then the maxima. C has no empty arrays.
typedef struct {
    Wide at[TOTALS > 0 ? TOTALS : 1];
} Totals;

INLINE Wide reduce_neutral(int k) {
    return widen(k < SUMS ? 0 : -INFINITY);
}

INLINE Totals reduce_start(void) {
    Totals totals;
    UNROLL for (int k = 0; k < TOTALS; k++) {
        totals.at[k] = reduce_neutral(k);
    }
    return totals;
}

INLINE Wide reduce_merge(int k, Wide a, Wide b) {
    return k < SUMS ? wide_sum(a, b) : wide_max(a, b);
}

// Adds `term` to total number `k`, or raises that to it.
INLINE void reduce_add(Totals *totals, int k, Wide term) {
    totals->at[k] = reduce_merge(k, totals->at[k], term);
}

// Threads that read each other's registers: a warp, a sub-group, or else each thread alone.
#if HAS_PTX && MAX_THREADS % 32 == 0

#define REDUCE_LANES 32u
#define REDUCE_LANE ((uint)get_local_id(0) % REDUCE_LANES)
#define REDUCE_SUB_GROUP ((uint)get_local_id(0) / REDUCE_LANES)
#define REDUCE_SUB_GROUPS (MAX_THREADS / REDUCE_LANES)
#define REDUCE_SLOTS REDUCE_SUB_GROUPS

INLINE uint reduce_read_lane(uint word, uint lane) {
    asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, 0xffffffff;" : "+r"(word) : "r"(lane));
    return word;
}

#elif HAS_SUB_GROUPS && MAX_THREADS > 1

#define REDUCE_LANES get_sub_group_size()
#define REDUCE_LANE get_sub_group_local_id()
#define REDUCE_SUB_GROUP get_sub_group_id()
#define REDUCE_SUB_GROUPS get_num_sub_groups()
#define REDUCE_SLOTS MAX_THREADS
#define reduce_read_lane intel_sub_group_shuffle

#else

#define REDUCE_LANES 1u
#define REDUCE_LANE 0u
#define REDUCE_SUB_GROUP ((uint)get_local_id(0))
#define REDUCE_SUB_GROUPS MAX_THREADS
#define REDUCE_SLOTS MAX_THREADS
#define reduce_read_lane(word, lane) (word)

#endif

// This many threads share the sub-groups' values, and the first thread merges their results.
#define REDUCE_FAN 16

typedef struct {
    Wide at[REDUCE_SLOTS];
} ReduceScratch;

// The result is the first lane's.
INLINE Wide reduce_lanes(int k, Wide own) {
    for (uint distance = 1; distance < REDUCE_LANES; distance *= 2) {
        const uint lane = min(REDUCE_LANE + distance, REDUCE_LANES - 1);
        union {
            Wide wide;
            uint words[2];
        } other = {own};
        other.words[0] = reduce_read_lane(other.words[0], lane);
        other.words[1] = reduce_read_lane(other.words[1], lane);
        own = REDUCE_LANE + distance < REDUCE_LANES ? reduce_merge(k, own, other.wide) : own;
    }
    return own;
}

// Merges the values at `first`, `first + step` and so on, up to `end`.
INLINE Wide reduce_slots(int k, local const ReduceScratch *scratch, uint first, uint step,
                         uint end) {
    Wide total = scratch->at[first];
    for (uint slot = first + step; slot < end; slot += step) {
        total = reduce_merge(k, total, scratch->at[slot]);
    }
    return total;
}

// Leaves the group's total number `k` in `result`. Every thread must call it.
INLINE void reduce_total(int k, Wide own, local ReduceScratch *scratch, global Wide *result) {
    const uint slots = REDUCE_SUB_GROUPS;
    const Wide merged = reduce_lanes(k, own);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (REDUCE_LANE == 0) {
        scratch->at[REDUCE_SUB_GROUP] = merged;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const GroupIndex thread = get_local_id(0);
    if (thread < min(slots, (uint)REDUCE_FAN)) {
        scratch->at[thread] = reduce_slots(k, scratch, thread, REDUCE_FAN, slots);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (thread == 0) {
        *result = reduce_slots(k, scratch, 0, 1, min(slots, (uint)REDUCE_FAN));
    }
}

// Leaves the group's totals at `place` among the partial ones. Every thread must call it.
INLINE void reduce_group(Totals own, local ReduceScratch *scratch, global Wide *partials,
                         size_t place) {
    UNROLL for (int k = 0; k < TOTALS; k++) {
        reduce_total(k, own.at[k], scratch, partials + place * TOTALS + k);
    }
}
