// What follows the hopping term at a site. STATEMENT runs for each chirality, on the half spinors
// `hop`, `out[]` and `in[]`. It may use `kappa`, `gamma5`, the scalars `own`, `sums[]`, and these
// functions. Defines: HAS_TERM, unless the site term is 1.

#define FOR_NUMBERS(i) UNROLL for (uint i = 0; i < HALF_SPINOR_NUMBERS; i++)

INLINE HalfSpinor scaled(Real factor, HalfSpinor a) {
    FOR_NUMBERS(i) {
        a.at[i] *= factor;
    }
    return a;
}

// a + factor b.
INLINE HalfSpinor plus(HalfSpinor a, Real factor, HalfSpinor b) {
    FOR_NUMBERS(i) {
        a.at[i] += factor * b.at[i];
    }
    return a;
}

// The site term times a.
#define term(a) (HAS_TERM ? block_times(&block, a) : (a))

// Adds the real part of the sum of conj(a) b.
INLINE void add_real_dot(Real *sum, HalfSpinor a, HalfSpinor b) {
    FOR_NUMBERS(i) {
        *sum = a.at[i].x * b.at[i].x + (a.at[i].y * b.at[i].y + *sum);
    }
}

INLINE void add_squares(Real *sum, HalfSpinor a) {
    add_real_dot(sum, a, a);
}

// Adds the real part to `sums[0]`, and the imaginary part to `sums[1]`.
INLINE void add_dot(Real *sums, HalfSpinor a, HalfSpinor b) {
    Complex sum = (Complex)(sums[0], sums[1]);
    FOR_NUMBERS(i) {
        sum = add_product(sum, conjugate(a.at[i]), b.at[i]);
    }
    sums[0] = sum.x, sums[1] = sum.y;
}

// Random bits for a site of the whole lattice.
INLINE uint site_hash(uint4 site) {
    const uint4 spread = site * (uint4)(0x9e3779b1u, 0x85ebca77u, 0xc2b2ae3du, 0x27d4eb2fu);
    uint bits = spread.x + spread.y + spread.z + spread.w + 0x165667b1u;
    bits = (bits ^ bits >> 15) * 0x2c1b3c6du;
    bits = (bits ^ bits >> 12) * 0x297a2d39u;
    return bits ^ bits >> 15;
}

// `add_dot` with a fixed random vector that takes no memory. Its numbers are real, with either sign
// and a size from 1 to 2.
#define add_noise_dot(sums, a) add_hashed_dot(sums, chirality ? ~hash : hash, a)

INLINE void add_hashed_dot(Real *sums, uint bits, HalfSpinor a) {
    const uint exponent = as_uint(INFINITY);
    FOR_NUMBERS(i) {
        bits = bits * 0x2c9277b5u + 0xac564b05u;
        const Real noise = as_float((bits & ~exponent) | as_uint(1.0f));
        sums[0] += noise * a.at[i].x, sums[1] += noise * a.at[i].y;
    }
}

// What a statement needs at a site, for every member.
typedef struct {
    Field operands[OPERANDS], term;
    local const SiteMatrices *shared;
    Real kappa;
    uint hash;
} StatementSite;

INLINE void do_chirality(const StatementSite *site, OperandPlace at, const Spinor *hops,
                         MemberScalars own, uint chirality, Complex numbers[][SPINOR_NUMBERS],
                         Real *sums) {
    const uint first = chirality * HALF_SPINOR_NUMBERS, hash = site->hash;
    const Real kappa = site->kappa, gamma5 = chirality ? -1 : 1;
    LOAD_NO_EARLIER();
    load_operands(site->operands, at, first, first + HALF_SPINOR_NUMBERS, numbers);
#if SHARES_TERM
    const Block block = site->shared->term[chirality];
#else
    Block block;
    if (HAS_TERM) {
        block =
            block_load(&site->term, field_place(&site->term, at.index, at.parity, 0), chirality);
    }
#endif
    HalfSpinor hop, out[OPERANDS], *in = out + OUTPUTS;
    FOR_NUMBERS(i) {
        hop.at[i] = hops->at[first + i];
        UNROLL for (uint k = 0; k < OPERANDS; k++) {
            out[k].at[i] = numbers[k][first + i];
        }
    }
    STATEMENT;
    FOR_NUMBERS(i) {
        UNROLL for (int k = 0; k < OUTPUTS; k++) {
            numbers[k][first + i] = out[k].at[i];
            COMPUTE_NOW(numbers[k][first + i]);
        }
    }
}

// Not a loop: Intel's compiler would keep the numbers in memory.
INLINE void do_statement(const StatementSite *site, OperandPlace at, const Spinor *hops,
                         MemberScalars own, Real *sums) {
    Complex numbers[OPERANDS][SPINOR_NUMBERS];
    do_chirality(site, at, hops, own, 0, numbers, sums);
    do_chirality(site, at, hops, own, 1, numbers, sums);
    store_outputs(site->operands, at, numbers);
}
