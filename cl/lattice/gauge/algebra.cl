// The Lie algebra of SU(3): traceless anti-Hermitian matrices, and their exponential.
// Defines: ALGEBRA_ELEMENTS.

// The entries (0, 1), (0, 2) and (1, 2); then the imaginary parts of (0, 0) and (1, 1).
typedef struct {
    Complex at[ALGEBRA_ELEMENTS];
} Algebra;

// `factor` times (m - m^+) / 2 without its trace.
INLINE Algebra algebra_part(const Link *m, Real factor) {
    const Real mean = (m->at[0][0].y + m->at[1][1].y + m->at[2][2].y) * ((Real)1 / SU3_COLOURS);
    return (Algebra){{factor / 2 * (m->at[0][1] - conjugate(m->at[1][0])),
                      factor / 2 * (m->at[0][2] - conjugate(m->at[2][0])),
                      factor / 2 * (m->at[1][2] - conjugate(m->at[2][1])),
                      factor * ((Complex)(m->at[0][0].y, m->at[1][1].y) - mean)}};
}

INLINE Algebra scaled(Algebra a, Real factor) {
    UNROLL for (uint i = 0; i < ALGEBRA_ELEMENTS; i++) {
        a.at[i] *= factor;
    }
    return a;
}

// -tr(a b).
INLINE Real inner_product(const Algebra *a, const Algebra *b) {
    Real sum = (a->at[3].x * b->at[3].y + a->at[3].y * b->at[3].x) / 2;
    UNROLL for (uint i = 0; i < ALGEBRA_ELEMENTS; i++) {
        sum = a->at[i].x * b->at[i].x + (a->at[i].y * b->at[i].y + sum);
    }
    return 2 * sum;
}

// p0 + p1 a + p2 a^2. By Cayley and Hamilton a^3 = i d - t a, so any function of a is one of these.
typedef struct {
    Complex p0, p1, p2;
} Polynomial;

// The series is exact to rounding while the eigenvalues' squares, which sum to 2 t, are this small.
#define SERIES_REACH 0.08f
#define SERIES_ORDER (REAL_BITS == 64 ? 12 : 7)
// Enough for any step that makes sense, and an end for one that does not.
#define MOST_HALVINGS 20

INLINE Polynomial exponential_series(Real t, Real d) {
    Real coefficients[SERIES_ORDER + 1] = {1};
    UNROLL for (uint n = 1; n <= SERIES_ORDER; n++) {
        coefficients[n] = coefficients[n - 1] / n;
    }
    Polynomial p = {(Complex)(coefficients[SERIES_ORDER - 2], 0),
                    (Complex)(coefficients[SERIES_ORDER - 1], 0),
                    (Complex)(coefficients[SERIES_ORDER], 0)};
    UNROLL for (int n = SERIES_ORDER - 3; n >= 0; n--) {
        p = (Polynomial){(Complex)(coefficients[n] - d * p.p2.y, d * p.p2.x), p.p0 - t * p.p2,
                         p.p1};
    }
    return p;
}

INLINE Polynomial squared(Polynomial p, Real t, Real d) {
    const Complex third = 2 * times(p.p1, p.p2), fourth = times(p.p2, p.p2);
    return (Polynomial){times(p.p0, p.p0) + d * times_i(third),
                        2 * times(p.p0, p.p1) - t * third + d * times_i(fourth),
                        2 * times(p.p0, p.p2) + times(p.p1, p.p1) - t * fourth};
}

INLINE Complex off_diagonal(const Polynomial *f, Complex entry, Complex square) {
    return add_product(times(f->p1, entry), f->p2, square);
}

INLINE Link exponential(Algebra a) {
    uint halvings = 0;
    Real t = inner_product(&a, &a) / 2;
    for (; t > SERIES_REACH && halvings < MOST_HALVINGS; halvings++) {
        a = scaled(a, 0.5f), t /= 4;
    }
    // Above the diagonal a has p, q and r, and on it i x, i y and i z. Its square is Hermitian.
    const Complex p = a.at[0], q = a.at[1], r = a.at[2], pr = times(p, r);
    const Real x = a.at[3].x, y = a.at[3].y, z = -x - y, pp = dot(p, p), qq = dot(q, q),
               rr = dot(r, r);
    const Real d = x * (rr - y * z) + y * qq + z * pp - 2 * times(pr, conjugate(q)).y;
    const Complex square01 = add_product(-z * times_i(p), -q, conjugate(r));
    const Complex square02 = pr - y * times_i(q);
    const Complex square12 = add_product(-x * times_i(r), -q, conjugate(p));

    Polynomial f = exponential_series(t, d);
    for (; halvings > 0; halvings--) {
        f = squared(f, t, d);
    }
    Link e = {
        {{f.p0 + x * times_i(f.p1) - (x * x + pp + qq) * f.p2, off_diagonal(&f, p, square01),
          off_diagonal(&f, q, square02)},
         {off_diagonal(&f, -conjugate(p), conjugate(square01)),
          f.p0 + y * times_i(f.p1) - (y * y + pp + rr) * f.p2, off_diagonal(&f, r, square12)}}};
    su3_complete(&e);
    return e;
}
