// Complex numbers. Defines: REAL_BITS.

#if REAL_BITS == 64
typedef double Real;
typedef double2 Complex;
#else
typedef float Real;
typedef float2 Complex;
#endif

INLINE Complex conjugate(Complex a) {
    return (Complex)(a.x, -a.y);
}

INLINE Complex times(Complex a, Complex b) {
    return (Complex)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// sum + a b, grouped so that it takes four fused multiply-adds.
INLINE Complex add_product(Complex sum, Complex a, Complex b) {
    return (Complex)(a.x * b.x + (sum.x - a.y * b.y), a.x * b.y + (sum.y + a.y * b.x));
}
