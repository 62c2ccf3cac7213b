// The memory that a group counts in. It is local, unless that is too small for a CPU's group of one
// thread. Defines: POOL_WORDS, which is then 0.

#if POOL_WORDS
#define POOL_SPACE local
#define DECLARE_POOL local uint pool[POOL_WORDS] __attribute__((aligned(16)))
#else
#define POOL_SPACE global
#define DECLARE_POOL global uint *pool = (global uint *)scratch + get_group_id(0) * layout.words
#endif

// Hands out the next words of the pool.
INLINE POOL_SPACE uint *take(POOL_SPACE uint **rest, uint words) {
    *rest += words;
    return *rest - words;
}

// That many steps of `words` on. In bytes, it takes one instruction.
INLINE POOL_SPACE uint *words_on(POOL_SPACE uint *from, uint steps, uint words) {
    return (POOL_SPACE uint *)((POOL_SPACE uchar *)from + steps * (words * (uint)sizeof(uint)));
}

INLINE void set_words(POOL_SPACE uint *words, uint count, uint value) {
    FOR_GROUP(word, count) {
        words[word] = value;
    }
}

// Both return the old word. A group of one thread has no rival.
#if MAX_THREADS == 1
INLINE uint add_in_pool(POOL_SPACE uint *word, uint amount) {
    return (*word += amount) - amount;
}
#define increment(word) add_in_pool(word, 1)
#else
#define add_in_pool atomic_add
#define increment atomic_inc
#endif
