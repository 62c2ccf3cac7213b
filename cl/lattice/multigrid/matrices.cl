// A coarse operator's matrices. Each is stored column by column, and has a row and a column for
// each of a coarse site's numbers: first VECTORS of one chirality, and then those of the other.
//
// A site's couplings are five of them: the hops Y from the sites ahead, and a site term G. The rest
// follows from gamma_5 M gamma_5 being the adjoint of M = X - Y, where X = G + gamma_5 G' gamma_5
// and the prime marks the adjoint.

#define COARSE_NUMBERS (2 * VECTORS)
#define SITE_TERM DIRECTIONS

INLINE global Complex *coupling(SiteNumbers couplings, uint term, uint side) {
    return numbers_array(couplings) + term * side * side;
}

// An entry of gamma_5 times the adjoint of a matrix, times gamma_5.
INLINE Complex mirrored_entry(global const Complex *matrix, uint row, uint column) {
    const Complex entry = conjugate(matrix[row * COARSE_NUMBERS + column]);
    return row / VECTORS == column / VECTORS ? entry : -entry;
}
