// Starts a read that will be wanted soon, without tying up a register.
INLINE void fetch_early(global const void *address) {
#if HAS_PTX
    asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#else
    prefetch((global const uchar *)address, 1);
#endif
}
