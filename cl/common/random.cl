// Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011): 128 random bits for each counter and key.

#define PHILOX_ROUNDS 10
#define PHILOX_MULTIPLIERS ((uint2)(0xd2511f53u, 0xcd9e8d57u))
#define PHILOX_KEY_STEPS ((uint2)(0x9e3779b9u, 0xbb67ae85u))

INLINE uint4 random_bits(uint4 counter, uint2 key) {
    UNROLL for (uint round = 0; round < PHILOX_ROUNDS; round++) {
        const uint2 high = mul_hi(PHILOX_MULTIPLIERS, counter.even),
                    low = PHILOX_MULTIPLIERS * counter.even;
        counter = (uint4)(high.y ^ counter.y ^ key.x, low.y, high.x ^ counter.w ^ key.y, low.x);
        key += PHILOX_KEY_STEPS;
    }
    return counter;
}
