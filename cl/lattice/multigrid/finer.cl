// The level that is being coarsened. Its operator's terms act on a vector's two chiralities apart,
// and give a piece of each result: `same` from the piece's own chirality, `other` from the other.

typedef struct {
    // The orthonormal columns of the basis, as a batch.
    Field vectors;
    global const Complex *halo;
    // Pairs of links, or couplings.
    Field hops;
    Field site_term;
    Real kappa;
    // Of the hop forward across the end of time.
    int forward_sign;
} Finer;

// Some of a site's numbers of one chirality, from number `first` on.
typedef struct {
    uint4 site;
    uint chirality, first;
} Piece;
