// Leaves the least and the greatest key of each group's finite samples.

#define FORMAT FORMAT_OF(0)

#if IS_LONG(FORMAT)
typedef long Key;
#define KEY_MAX LONG_MAX
#else
typedef int Key;
#define KEY_MAX INT_MAX
#endif
#define KEY_MIN (-KEY_MAX - 1)

struct Visitor {
    Key least;
    Key greatest;
};

INLINE void visit(Visitor *self, const Pixel *pixels, uint count) {
    UNROLL for (uint i = 0; i < count; i++) {
        const Sample sample = pixels[i].fields[0];
        const bool counts = is_finite(FORMAT, sample);
        self->least = min(self->least, counts ? (Key)key_of(FORMAT, sample) : (Key)KEY_MAX);
        self->greatest = max(self->greatest, counts ? (Key)key_of(FORMAT, sample) : (Key)KEY_MIN);
    }
}

KERNEL void histogram_extent(ARGUMENTS) {
    local Visitor found[MAX_THREADS];
    const Region region = REGION_ARGUMENTS;
    const uint thread = get_local_id(0);

    Visitor own = {KEY_MAX, KEY_MIN};
    walk(&own, &region, (Share){get_group_id(0), get_num_groups(0)});
    found[thread] = own;
    for (uint distance = 1; distance < MAX_THREADS; distance *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (thread % (2 * distance) == 0 && thread + distance < MAX_THREADS) {
            found[thread].least = min(found[thread].least, found[thread + distance].least);
            found[thread].greatest = max(found[thread].greatest, found[thread + distance].greatest);
        }
    }
    if (thread == 0) {
        vstore2((long2)(found[0].least, found[0].greatest), get_group_id(0), extents);
    }
}
