// The algebra of links. Defines: ROWS, the number of a link's rows that are stored.

#define COLOURS 3

typedef struct {
    Complex at[COLOURS][COLOURS];
} Link;

// The sum of a[i] conj(b[i]).
INLINE Complex row_dot(const Complex *a, const Complex *b) {
    Complex sum = times(a[0], conjugate(b[0]));
    UNROLL for (uint i = 1; i < COLOURS; i++) {
        sum = add_product(sum, a[i], conjugate(b[i]));
    }
    return sum;
}

// Sets the last row to what it is in SU(3): the conjugate of the others' cross product.
INLINE void complete(Link *u) {
    UNROLL for (uint i = 0; i < COLOURS; i++) {
        const uint j = (i + 1) % COLOURS, k = (i + 2) % COLOURS;
        const Complex forward = times(u->at[0][j], u->at[1][k]);
        u->at[2][i] = conjugate(add_product(forward, -u->at[0][k], u->at[1][j]));
    }
}

// Rows that the caller never reads are dropped by the compiler, here and in `complete`.
INLINE Link product(const Link *a, const Link *b) {
    Link c;
    UNROLL for (uint row = 0; row < COLOURS; row++) {
        UNROLL for (uint column = 0; column < COLOURS; column++) {
            Complex sum = times(a->at[row][0], b->at[0][column]);
            UNROLL for (uint i = 1; i < COLOURS; i++) {
                sum = add_product(sum, a->at[row][i], b->at[i][column]);
            }
            c.at[row][column] = sum;
        }
    }
    return c;
}

INLINE Link adjoint(const Link *u) {
    Link a;
    UNROLL for (uint i = 0; i < COLOURS * COLOURS; i++) {
        a.at[i / COLOURS][i % COLOURS] = conjugate(u->at[i % COLOURS][i / COLOURS]);
    }
    return a;
}

// Adds `factor` times a matrix of SU(3), from its first rows. The last one's products go straight
// into the sum.
INLINE void add_su3(Link *sum, Real factor, const Link *u) {
    UNROLL for (uint i = 0; i < COLOURS; i++) {
        const uint j = (i + 1) % COLOURS, k = (i + 2) % COLOURS;
        sum->at[0][i] += factor * u->at[0][i];
        sum->at[1][i] += factor * u->at[1][i];
        const Complex forward =
            add_product(sum->at[2][i], factor * conjugate(u->at[0][j]), conjugate(u->at[1][k]));
        sum->at[2][i] =
            add_product(forward, -factor * conjugate(u->at[0][k]), conjugate(u->at[1][j]));
    }
}

// Takes a matrix whose first rows are nearly orthonormal into SU(3), by one step of Newton's
// method.
INLINE void restore(Link *u) {
    const Complex mixed = row_dot(u->at[0], u->at[1]) / -2;
    const Real first = (3 - row_dot(u->at[0], u->at[0]).x) / 2,
               second = (3 - row_dot(u->at[1], u->at[1]).x) / 2;
    UNROLL for (uint i = 0; i < COLOURS; i++) {
        const Complex upper = u->at[0][i], lower = u->at[1][i];
        u->at[0][i] = add_product(first * upper, mixed, lower);
        u->at[1][i] = add_product(second * lower, conjugate(mixed), upper);
    }
    complete(u);
}

INLINE Complex trace(const Link *u) {
    return u->at[0][0] + u->at[1][1] + u->at[2][2];
}

// Re tr(a b^+).
INLINE Real overlap(const Link *a, const Link *b) {
#if ROWS == 2
    // In SU(3) the last rows are cross products, whose dot product is a 2 x 2 determinant.
    const Complex first = row_dot(a->at[0], b->at[0]), second = row_dot(a->at[1], b->at[1]);
    const Complex mixed = times(row_dot(a->at[0], b->at[1]), row_dot(a->at[1], b->at[0]));
    return first.x + second.x + times(first, second).x - mixed.x;
#else
    return row_dot(a->at[0], b->at[0]).x + row_dot(a->at[1], b->at[1]).x +
           row_dot(a->at[2], b->at[2]).x;
#endif
}

// The square of the largest of |(u u^+ - 1)_ij| and |det u - 1|; infinite if any is NaN.
INLINE Real squared_deviation(const Link *u) {
    Link completed = *u;
    complete(&completed);
    const Complex determinant = row_dot(u->at[2], completed.at[2]) - (Complex)(1, 0);
    Real worst = dot(determinant, determinant);
    if (isnan(worst)) {
        return INFINITY;
    }
    UNROLL for (uint i = 0; i < COLOURS; i++) {
        UNROLL for (uint j = 0; j <= i; j++) {
            const Complex entry = row_dot(u->at[i], u->at[j]) - (Complex)(i == j, 0);
            worst = fmax(worst, dot(entry, entry));
        }
    }
    return worst;
}
