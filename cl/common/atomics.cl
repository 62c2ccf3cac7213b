// Counters and sums that many threads add to.

#if HAS_ATOMICS64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

// Without 64-bit atomics the count is whole only once the kernel has ended.
INLINE void add_to_count(global ulong *counter, uint amount) {
#if HAS_ATOMICS64
    atom_add(counter, (ulong)amount);
#else
    global uint *halves = (global uint *)counter;
    if (atomic_add(halves, amount) > UINT_MAX - amount) {
        atomic_inc(halves + 1);
    }
#endif
}

#define HAS_DOUBLE_ATOMICS (HAS_DOUBLES && HAS_ATOMICS64)
#if HAS_DOUBLE_ATOMICS

// Returns the old value.
INLINE double add_double(global ulong *bits, double amount) {
#if HAS_PTX && NVIDIA_SM >= 60
    double old;
    asm volatile("atom.global.add.f64 %0, [%1], %2;" : "=d"(old) : "l"(bits), "d"(amount));
    return old;
#else
    for (ulong expected = 0;;) {
        const ulong found = atom_cmpxchg(bits, expected, as_ulong(as_double(expected) + amount));
        if (found == expected) {
            return as_double(found);
        }
        expected = found;
    }
#endif
}

// Leaves zero in its place.
#define take_double(bits) as_double(atom_xchg(bits, 0UL))

#endif
