// A coarse operator's couplings, as `galerkin.cl` needs them. A piece is a word of a site.

#if !HAS_QUARKS

#define PIECE_NUMBERS 2

// Adds `sign` times one chirality's columns of a coupling, times `vector`.
INLINE void add_columns(Complex *sums, const Finer *finer, Piece piece, SiteNumbers vector,
                        uint term, uint chirality, Real sign) {
    const uint side = finer->vectors.numbers;
    global const Complex *matrix = coupling(numbers_at(&finer->hops, piece.site, 0), term, side);
    for (uint column = chirality * side / 2; column < (chirality + 1) * side / 2; column++) {
        const Complex number = sign * numbers_array(vector)[column];
        UNROLL for (uint i = 0; i < PIECE_NUMBERS; i++) {
            sums[i] = add_product(sums[i], matrix[column * side + piece.first + i], number);
        }
    }
}

INLINE void add_hop(Complex *same, Complex *other, const Finer *finer, Piece piece,
                    SiteNumbers vector, uint term, Real sign) {
    add_columns(same, finer, piece, vector, term, piece.chirality, sign);
    add_columns(other, finer, piece, vector, term, 1 - piece.chirality, sign);
}

INLINE void add_site_term(Complex *same, Complex *other, const Finer *finer, Piece piece,
                          SiteNumbers vector) {
    add_hop(same, other, finer, piece, vector, SITE_TERM, 1);
}

#endif
