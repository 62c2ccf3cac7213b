// The gamma matrices in the DeGrand-Rossi basis. Each swaps the upper two spins, on which gamma_5
// is 1, with the lower two.

#define SPINS 4
#define UPPER_SPINS 2
#define CHIRALITIES 2
#define SPINOR_NUMBERS (SPINS * SU3_COLOURS)
#define HALF_SPINOR_NUMBERS (UPPER_SPINS * SU3_COLOURS)

// Both have colour fastest.
typedef struct {
    Complex at[SPINOR_NUMBERS];
} Spinor;

typedef struct {
    Complex at[HALF_SPINOR_NUMBERS];
} HalfSpinor;

// A row of gamma_mu has one entry, in this column.
INLINE uint gamma_column(uint mu, uint row) {
    return row ^ (mu < 2 ? 3 : 2);
}

// That entry, as a power of i.
INLINE uint gamma_power(uint mu, uint row) {
    const bool is_upper = row < UPPER_SPINS;
    const uint upper = is_upper ? row : gamma_column(mu, row);
    const uint power = site_coordinate(upper == 0 ? (uint4)(1, 2, 1, 0) : (uint4)(1, 0, 3, 0), mu);
    // The conjugate of a power of i is its third power.
    return is_upper ? power : 3 * power;
}

INLINE Complex times_power_of_i(Complex a, uint power) {
    const Complex turned = power % 2 ? times_i(a) : a;
    return power % 4 < 2 ? turned : -turned;
}

// Number `i` of a link times a half spinor.
INLINE Complex moved_number(const Link *u, const HalfSpinor *spins, uint i) {
    const uint colour = i % SU3_COLOURS, first = i - colour;
    Complex moved = times(u->at[colour][0], spins->at[first]);
    UNROLL for (uint k = 1; k < SU3_COLOURS; k++) {
        moved = add_product(moved, u->at[colour][k], spins->at[first + k]);
    }
    return moved;
}
