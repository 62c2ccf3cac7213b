// Counters and sums that many threads add to.

#if HAS_ATOMICS64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

// Adds one and returns the old count. A group of one thread, as on a CPU, has no rival.
INLINE uint increment_local(local uint *counter) {
#if MAX_THREADS == 1
    return (*counter)++;
#else
    return atomic_inc(counter);
#endif
}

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

// add_double_local and add_double_global add to a double and return the old value; take_double
// leaves zero in its place.

#if HAS_PTX && NVIDIA_SM >= 60
#define ADD_DOUBLE(ptx_space, bits, amount, old)                                                   \
    asm volatile("atom." #ptx_space ".add.f64 %0, [%1], %2;" : "=d"(old) : "l"(bits), "d"(amount))
#else
#define ADD_DOUBLE(ptx_space, bits, amount, old)                                                   \
    for (ulong expected = 0;;) {                                                                   \
        old = as_double(expected);                                                                 \
        const ulong found = atom_cmpxchg(bits, expected, as_ulong(old + amount));                  \
        if (found == expected) {                                                                   \
            break;                                                                                 \
        }                                                                                          \
        expected = found;                                                                          \
    }
#endif

#define DEFINE_ADD_DOUBLE(name, space, ptx_space)                                                  \
    INLINE double name(space ulong *bits, double amount) {                                         \
        double old;                                                                                \
        ADD_DOUBLE(ptx_space, bits, amount, old);                                                  \
        return old;                                                                                \
    }

#if MAX_THREADS == 1
INLINE double add_double_local(local ulong *bits, double amount) {
    const double old = as_double(*bits);
    *bits = as_ulong(old + amount);
    return old;
}
#else
DEFINE_ADD_DOUBLE(add_double_local, local, shared)
#endif
DEFINE_ADD_DOUBLE(add_double_global, global, global)

#define take_double(bits) as_double(atom_xchg(bits, 0UL))

#endif
