// Half spinors. 1 +- gamma_mu has rank two, so a hop multiplies only the upper two spins of the
// projected spinor by its link, and the lower two follow from those.
// Defines: IS_ADJOINT.

// As `gamma_power`, with the sign that gamma_mu has in a hop from the site ahead or behind.
INLINE uint hop_power(uint mu, uint row, bool is_forward) {
    return gamma_power(mu, row) + 2 * (is_forward != IS_ADJOINT);
}

INLINE HalfSpinor project(const Field *field, FieldPlace place, uint mu, bool is_forward) {
    Spinor psi;
    field_load_shifted(field, place, 0, SPINOR_NUMBERS, psi.at);
    const Real offsets = 2 * field_offset(field, place);
    HalfSpinor upper;
    UNROLL for (uint i = 0; i < HALF_SPINOR_NUMBERS; i++) {
        const uint spin = i / SU3_COLOURS, colour = i % SU3_COLOURS;
        const Complex lower = psi.at[gamma_column(mu, spin) * SU3_COLOURS + colour];
        const uint power = hop_power(mu, spin, is_forward);
        // A part that is a sum has both terms' offsets, and one that is a difference has none.
        const Complex signs = times_power_of_i((Complex)(1, 1), power);
        const Complex surplus = (Complex)(signs.x > 0 ? offsets : 0, signs.y > 0 ? offsets : 0);
        upper.at[i] = (Complex)(psi.at[i].x - surplus.x, psi.at[i].y - surplus.y) +
                      times_power_of_i(lower, power);
    }
    return upper;
}

// Adds the whole spinor whose upper spins are `u` times `upper`.
INLINE void add_hop(Spinor *sum, const Link *u, const HalfSpinor *upper, uint mu, bool is_forward) {
    UNROLL for (uint i = 0; i < HALF_SPINOR_NUMBERS; i++) {
        const uint spin = i / SU3_COLOURS, colour = i % SU3_COLOURS;
        const Complex moved = moved_number(u, upper, i);
        sum->at[i] += moved;
        const uint lower = gamma_column(mu, spin);
        sum->at[lower * SU3_COLOURS + colour] +=
            times_power_of_i(moved, hop_power(mu, lower, is_forward));
    }
}

// The place in the halo of the first number of a half spinor. The next is `face_sites` further on.
INLINE size_t halo_place(const Field *field, uint mu, bool is_forward, uint member, uint4 site) {
    return face_start(field, mu, is_forward, member) * HALF_SPINOR_NUMBERS +
           face_number(field, mu, site);
}
