// Complex numbers. Defines: REAL_BITS.

#if REAL_BITS == 64
typedef double Real;
typedef double2 Complex;
#define to_complex convert_double2
#else
typedef float Real;
typedef float2 Complex;
#define to_complex convert_float2
#endif

#if HAS_DOUBLES
typedef double2 WidestComplex;
#else
typedef float2 WidestComplex;
#endif

INLINE Complex conjugate(Complex a) {
    return (Complex)(a.x, -a.y);
}

INLINE Complex times_i(Complex a) {
    return (Complex)(-a.y, a.x);
}

INLINE Complex times(Complex a, Complex b) {
    return (Complex)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// sum + a b, grouped so that it takes four fused multiply-adds.
INLINE Complex add_product(Complex sum, Complex a, Complex b) {
    return (Complex)(a.x * b.x + (sum.x - a.y * b.y), a.x * b.y + (sum.y + a.y * b.x));
}

INLINE Complex divided(Complex a, Complex b) {
    return times(a, conjugate(b)) / dot(b, b);
}
