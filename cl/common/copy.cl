// Copies of complex numbers to local memory. Where the device can, the thread works meanwhile.

// Writes zero unless it `is_wanted`. `from` must be readable either way.
INLINE void start_copy(local Complex *to, global const Complex *from, bool is_wanted) {
#if HAS_PTX && NVIDIA_SM >= 80
    const uint bytes = is_wanted ? sizeof(Complex) : 0;
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;"
                 :
                 : "r"((uint)(size_t)to), "l"(from), "n"(REAL_BITS / 4), "r"(bytes)
                 : "memory");
#else
    *to = is_wanted ? *from : (Complex)0;
#endif
}

// Waits for the whole group, and for its copies.
INLINE void finish_copies(void) {
#if HAS_PTX && NVIDIA_SM >= 80
    asm volatile("cp.async.wait_all;" : : : "memory");
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
}
