// The algebra of links.

#define SU3_COLOURS 3
#define SU3_NUMBERS (SU3_COLOURS * SU3_COLOURS)

typedef struct {
    Complex at[SU3_COLOURS][SU3_COLOURS];
} Link;

// The sum of a[i] conj(b[i]).
INLINE Complex su3_row_dot(const Complex *a, const Complex *b) {
    Complex sum = times(a[0], conjugate(b[0]));
    UNROLL for (uint i = 1; i < SU3_COLOURS; i++) {
        sum = add_product(sum, a[i], conjugate(b[i]));
    }
    return sum;
}

// Sets the last row to what it is in SU(3): the conjugate of the others' cross product. The
// roundings are spelt out, so that every kernel gets the same bits.
INLINE void su3_complete(Link *u) {
    UNROLL for (uint i = 0; i < SU3_COLOURS; i++) {
        const uint j = (i + 1) % SU3_COLOURS, k = (i + 2) % SU3_COLOURS;
        const Complex a = u->at[0][j], b = u->at[1][k], c = u->at[0][k], d = u->at[1][j];
        u->at[2][i] = (Complex)(fma(a.x, b.x, fma(-a.y, b.y, fma(c.y, d.y, -c.x * d.x))),
                                fma(-a.x, b.y, fma(-a.y, b.x, fma(c.y, d.x, c.x * d.y))));
    }
}

// Rows that the caller never reads are dropped by the compiler, here and in `su3_complete`.
INLINE Link su3_product(const Link *a, const Link *b) {
    Link c;
    UNROLL for (uint row = 0; row < SU3_COLOURS; row++) {
        UNROLL for (uint column = 0; column < SU3_COLOURS; column++) {
            Complex sum = times(a->at[row][0], b->at[0][column]);
            UNROLL for (uint i = 1; i < SU3_COLOURS; i++) {
                sum = add_product(sum, a->at[row][i], b->at[i][column]);
            }
            c.at[row][column] = sum;
        }
    }
    return c;
}

INLINE void su3_add_product(Link *sum, const Link *a, const Link *b) {
    UNROLL for (uint i = 0; i < SU3_NUMBERS * SU3_COLOURS; i++) {
        const uint row = i / SU3_NUMBERS, column = i / SU3_COLOURS % SU3_COLOURS,
                   k = i % SU3_COLOURS;
        sum->at[row][column] = add_product(sum->at[row][column], a->at[row][k], b->at[k][column]);
    }
}

INLINE Link su3_adjoint(const Link *u) {
    Link a;
    UNROLL for (uint i = 0; i < SU3_NUMBERS; i++) {
        a.at[i / SU3_COLOURS][i % SU3_COLOURS] = conjugate(u->at[i % SU3_COLOURS][i / SU3_COLOURS]);
    }
    return a;
}

INLINE void su3_scale(Link *u, Real factor) {
    UNROLL for (uint i = 0; i < SU3_NUMBERS; i++) {
        u->at[i / SU3_COLOURS][i % SU3_COLOURS] *= factor;
    }
}

// Adds `factor` times a matrix of SU(3), from its first rows. The last one's products go straight
// into the sum.
INLINE void su3_add(Link *sum, Real factor, const Link *u) {
    UNROLL for (uint i = 0; i < SU3_COLOURS; i++) {
        const uint j = (i + 1) % SU3_COLOURS, k = (i + 2) % SU3_COLOURS;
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
INLINE void su3_restore(Link *u) {
    const Complex mixed = su3_row_dot(u->at[0], u->at[1]) / -2;
    const Real first = (3 - su3_row_dot(u->at[0], u->at[0]).x) / 2,
               second = (3 - su3_row_dot(u->at[1], u->at[1]).x) / 2;
    UNROLL for (uint i = 0; i < SU3_COLOURS; i++) {
        const Complex upper = u->at[0][i], lower = u->at[1][i];
        u->at[0][i] = add_product(first * upper, mixed, lower);
        u->at[1][i] = add_product(second * lower, conjugate(mixed), upper);
    }
    su3_complete(u);
}

INLINE Complex su3_trace(const Link *u) {
    return u->at[0][0] + u->at[1][1] + u->at[2][2];
}

// Re tr(a b^+) of any matrices.
INLINE Real su3_overlap(const Link *a, const Link *b) {
    return su3_row_dot(a->at[0], b->at[0]).x + su3_row_dot(a->at[1], b->at[1]).x +
           su3_row_dot(a->at[2], b->at[2]).x;
}

// The same within SU(3), from the first rows. The last are cross products, whose dot product is a
// 2 x 2 determinant.
INLINE Real su3_two_row_overlap(const Link *a, const Link *b) {
    const Complex first = su3_row_dot(a->at[0], b->at[0]), second = su3_row_dot(a->at[1], b->at[1]);
    const Complex mixed = times(su3_row_dot(a->at[0], b->at[1]), su3_row_dot(a->at[1], b->at[0]));
    return first.x + second.x + times(first, second).x - mixed.x;
}

// The link whose first `rows` rows are `numbers`.
INLINE Link su3_from_rows(const Complex *numbers, uint rows) {
    Link u;
    UNROLL for (uint i = 0; i < SU3_NUMBERS; i++) {
        if (i < rows * SU3_COLOURS) {
            u.at[i / SU3_COLOURS][i % SU3_COLOURS] = numbers[i];
        }
    }
    if (rows < SU3_COLOURS) {
        su3_complete(&u);
    }
    return u;
}

// The square of the largest of |(u u^+ - 1)_ij| and |det u - 1|; infinite if any is NaN.
INLINE Real su3_squared_deviation(const Link *u) {
    Link completed = *u;
    su3_complete(&completed);
    const Complex determinant = su3_row_dot(u->at[2], completed.at[2]) - (Complex)(1, 0);
    Real worst = dot(determinant, determinant);
    if (isnan(worst)) {
        return INFINITY;
    }
    UNROLL for (uint i = 0; i < SU3_COLOURS; i++) {
        UNROLL for (uint j = 0; j <= i; j++) {
            const Complex entry = su3_row_dot(u->at[i], u->at[j]) - (Complex)(i == j, 0);
            worst = fmax(worst, dot(entry, entry));
        }
    }
    return worst;
}
