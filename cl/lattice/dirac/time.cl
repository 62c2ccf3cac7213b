// The whole lattice's number for a rank's slice `t`.
INLINE uint time_slice(QuarkTime time, uint t) {
    return (time.first_slice + t) % time.slices;
}

INLINE bool is_open_boundary(QuarkTime time, uint slice) {
    return time.is_open && (slice == 0 || slice == time.slices - 1);
}
