// A candidate is a track as it was followed: a hit or NO_HIT for each pad row of a range.
// Defines: INDEX_BITS, of a candidate's index in a hit's weight. Its quality is above them.
// BUNDLE; CANDIDATE_BYTES.

#define INDEX_MASK ((1u << INDEX_BITS) - 1)
#define BEST_QUALITY (UINT_MAX >> INDEX_BITS)

typedef struct {
    // The pad rows of its first and its last hit.
    uint inner;
    uint outer;
    // None if it has been rejected.
    uint hits;
} Candidate;
ASSERT_SIZE(Candidate, CANDIDATE_BYTES);

// The entries of a candidate's list, which has one for each pad row.
INLINE uint list_length(const Data *data) {
    return (data->chamber.pad_rows + BUNDLE - 1) / BUNDLE * BUNDLE;
}

INLINE global uint *hits_of(const Data *data, global uint *candidate_hits, uint candidate) {
    return candidate_hits + (size_t)candidate * list_length(data);
}

INLINE uint owner_of(uint weight) {
    return weight & INDEX_MASK;
}

// The hits of neighbouring pad rows, which are read together so that their loads overlap.
typedef union {
    uint8 whole;
    uint at[BUNDLE];
} Bundle;
ASSERT_SIZE(uint8, BUNDLE * sizeof(uint));

#define FOR_BUNDLES(first, candidate)                                                              \
    for (uint first = candidate.inner / BUNDLE * BUNDLE;                                           \
         candidate.hits > 0 && first <= candidate.outer; first += BUNDLE)

INLINE Bundle bundle_at(global const uint *hits, const Candidate *candidate, uint first) {
    Bundle bundle = {*(global const uint8 *)(hits + first)};
    UNROLL for (uint i = 0; i < BUNDLE; i++) {
        bundle.at[i] =
            first + i < candidate->inner || first + i > candidate->outer ? NO_HIT : bundle.at[i];
    }
    return bundle;
}

INLINE Bundle look_up(global const uint *table, const Bundle *hits) {
    Bundle values;
    UNROLL for (uint i = 0; i < BUNDLE; i++) {
        values.at[i] = table[hits->at[i] == NO_HIT ? 0 : hits->at[i]];
    }
    return values;
}
