// Leaves the least and the greatest key of each group's finite samples.

struct Visitor {
    Key least;
    Key greatest;
};

INLINE void visit(Visitor *self, const Pixel *pixels, uint count) {
    UNROLL for (uint i = 0; i < count; i++) {
        const Sample sample = pixels[i].samples[0];
        const bool is_finite = !IS_FLOAT || (float_bits(sample) & KEY_MAX) < INFINITY_BITS;
        self->least = min(self->least, is_finite ? key_of(sample) : (Key)KEY_MAX);
        self->greatest = max(self->greatest, is_finite ? key_of(sample) : (Key)KEY_MIN);
    }
}

KERNEL void histogram_extent(ARGUMENTS) {
    local Visitor found[MAX_THREADS];
    const Region region = REGION_ARGUMENTS;
    const uint thread = get_local_id(0);

    Visitor own = {KEY_MAX, KEY_MIN};
    walk(&own, &region, get_group_id(0), get_num_groups(0));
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
