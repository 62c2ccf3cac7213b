// The Wilson-clover operator, as `galerkin.cl` needs it. A piece is one chirality of a site.
// Defines: HAS_TERM, unless the site term is 1.

#if HAS_QUARKS

#define PIECE_NUMBERS HALF_SPINOR_NUMBERS

// Adds half the site term times `vector`. It keeps the chiralities apart.
INLINE void add_site_term(Complex *same, Complex *other, const Finer *finer, Piece piece,
                          SiteNumbers vector) {
    HalfSpinor own;
    load_numbers(&finer->vectors, vector, piece.first, PIECE_NUMBERS, own.at);
    if (HAS_TERM) {
        const Field *term = &finer->site_term;
        const Block block = block_load(term, field_at(term, piece.site, 0), piece.chirality);
        own = block_times(&block, own);
    }
    UNROLL for (uint i = 0; i < PIECE_NUMBERS; i++) {
        same[i] += own.at[i] / 2;
    }
}

INLINE HalfSpinor moved_chirality(const Link *u, const Finer *finer, SiteNumbers vector,
                                  uint chirality) {
    HalfSpinor own, moved;
    load_numbers(&finer->vectors, vector, chirality * PIECE_NUMBERS, PIECE_NUMBERS, own.at);
    UNROLL for (uint i = 0; i < PIECE_NUMBERS; i++) {
        moved.at[i] = moved_number(u, &own, i);
    }
    return moved;
}

// Adds `sign` times kappa (1 - gamma_mu) U times the `vector` of the site ahead.
INLINE void add_hop(Complex *same, Complex *other, const Finer *finer, Piece piece,
                    SiteNumbers vector, uint mu, Real sign) {
    const Field *pairs = &finer->hops;
    const Link u = pairs_load(pairs, field_at(pairs, piece.site, 0), mu, true);
    const bool is_at_end = mu == TIME && piece.site.w + 1 == pairs->extents.w;
    const Real factor = sign * finer->kappa * (is_at_end ? finer->forward_sign : 1);
    const HalfSpinor kept = moved_chirality(&u, finer, vector, piece.chirality),
                     flipped = moved_chirality(&u, finer, vector, 1 - piece.chirality);
    UNROLL for (uint i = 0; i < PIECE_NUMBERS; i++) {
        const uint spin = i / SU3_COLOURS, from = gamma_column(mu, spin) % UPPER_SPINS;
        const Complex gamma = times_power_of_i(
            (Complex)(factor, 0), gamma_power(mu, piece.chirality * UPPER_SPINS + spin));
        same[i] += factor * kept.at[i];
        other[i] = add_product(other[i], -gamma, flipped.at[from * SU3_COLOURS + i % SU3_COLOURS]);
    }
}

#endif
