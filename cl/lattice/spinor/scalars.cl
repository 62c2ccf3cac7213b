// The scalars that a member of a batch has on the device.
// Defines: SCALAR_MEMBERS, which declares them, and SCALAR_COUNT, their real numbers.

// No array is empty.
#define ROOM(count) ((count) + ((count) == 0))

typedef struct {
    SCALAR_MEMBERS
} MemberScalars;

typedef union {
    MemberScalars named;
    Real at[ROOM(SCALAR_COUNT)];
} ScalarArray;

INLINE MemberScalars load_scalars(global const Wide *scalars, uint member) {
    ScalarArray own = {0};
    UNROLL for (int i = 0; i < SCALAR_COUNT; i++) {
        own.at[i] = unwiden(scalars[member * SCALAR_COUNT + i]);
    }
    return own.named;
}

INLINE void store_scalars(global Wide *scalars, uint member, MemberScalars named) {
    const ScalarArray own = {named};
    UNROLL for (int i = 0; i < SCALAR_COUNT; i++) {
        scalars[member * SCALAR_COUNT + i] = widen(own.at[i]);
    }
}
