// What NVIDIA's compiler must be told. Others get plain C.

#if HAS_PTX
#define UNLIKELY(condition) __builtin_expect(condition, 0)
#else
#define UNLIKELY(condition) (condition)
#endif

// Every thread of the group must reach it. Threads that have taken a long branch may otherwise stay
// apart from their warp, and each part would do all the later work by itself. `bar.warp.sync` does
// not bring them together, but a barrier that is complete with one warp does.
#if HAS_PTX && NVIDIA_SM >= 70 && MAX_THREADS % 32 == 0
#define RECONVERGE() asm volatile("bar.sync 1, 32;")
#else
#define RECONVERGE()
#endif

// Keeps an address from being taken apart and summed in another order, with more instructions.
#if HAS_PTX
#define KEEP_WHOLE(pointer) asm("" : "+l"(pointer))
#else
#define KEEP_WHOLE(pointer)
#endif

// `word`, plus the carry from adding two lower words.
INLINE uint plus_carry(uint word, uint a, uint b) {
#if HAS_PTX
    asm("{.reg .u32 low; add.cc.u32 low, %1, %2; addc.u32 %0, %0, 0;}"
        : "+r"(word)
        : "r"(a), "r"(b));
    return word;
#else
    return word + (a + b < a);
#endif
}

// The upper of two words, once they are shifted left together by `bits % 32`.
INLINE uint shifted_word(uint upper, uint lower, uint bits) {
#if HAS_PTX
    uint word;
    asm("shf.l.wrap.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(lower), "r"(upper), "r"(bits));
    return word;
#else
    return upsample(upper, lower) << bits % 32 >> 32;
#endif
}
