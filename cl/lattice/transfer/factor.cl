// From a Gram matrix to the factor R that a pass divides by. Its diagonal is stored inverted, with
// zero for a column that is dropped.
// Defines: TOLERANCE, for the result's orthonormality; LEAST_REMAINDER and NOISE, in machine
// epsilons; PROBES.

#if REAL_BITS == 64
#define EPSILON DBL_EPSILON
#define LARGEST_EXPONENT (DBL_MAX_EXP - 2)
#else
#define EPSILON FLT_EPSILON
#define LARGEST_EXPONENT (FLT_MAX_EXP - 2)
#endif

// The error of an entry of the Gram matrix, relative to the norms of its columns.
#define GRAM_ERROR ((GRAM_ROUNDINGS + 4) * EPSILON / 2)
// A pivot is trusted if it is this many times its error.
#define TRUST 16
#define NOT_FINITE INT_MAX

typedef struct {
    // Squared, as are the floors: the least remainders that keep a column.
    Real norms[VECTORS];
    Real floors[VECTORS];
    // Samples of the input's rounding errors, which go through the same combinations as the
    // columns. Unlike their sizes alone, they show the errors that cancel.
    Complex probes[VECTORS][PROBES];
    Real scales[VECTORS];
    int exponents[VECTORS];
    uint trusted;
    // The leading columns that this pass leaves within TOLERANCE.
    uint finished;
    uint is_out_of_range;
} Ledger;

// A complex number of size 1. With these frequencies, no two columns' probes overlap by over 0.88.
INLINE Complex probe_phase(uint vector, uint probe) {
    const uint period = 127, frequency = probe < 2 ? probe : probe == 2 ? 21 : 100;
    const float angle = 2 * M_PI_F / period * (vector * frequency % period);
    return (Complex)(native_cos(angle), native_sin(angle));
}

// Copies the diagonal. The norms of the input, which may have been rescaled, also set the floors.
INLINE void note_norms(Matrix gram, bool is_input, local Ledger *ledger) {
    const Real largest = ldexp((Real)1, LARGEST_EXPONENT / 3), least = LEAST_REMAINDER * EPSILON;
    FOR_GROUP(k, VECTORS) {
        const Real norm = ledger->norms[k] = gram[k][k].x;
        if (is_input) {
            ledger->floors[k] = least * least * norm;
            UNROLL for (uint probe = 0; probe < PROBES; probe++) {
                ledger->probes[k][probe] = NOISE * EPSILON * sqrt(norm) * probe_phase(k, probe);
            }
        }
        if (!(norm < largest && norm * largest > 1)) {
            atomic_or(&ledger->is_out_of_range, 1);
        }
        ledger->exponents[k] = -LARGEST_EXPONENT;
    }
    if (get_local_id(0) == 0) {
        ledger->trusted = ledger->finished = VECTORS;
    }
    barrier(MATRIX_FENCE);
}

// Zero for a column that is dropped.
INLINE Real inverse_pivot(Matrix gram, uint k, local const Ledger *ledger) {
    const Real pivot = gram[k][k].x;
    return pivot > ledger->floors[k] ? 1 / pivot : 0;
}

// Gaussian elimination. Below the diagonal, row k collects the multiples of the earlier columns
// that turn column k into its remainder, whose squared norm is the pivot.
INLINE void eliminate(Matrix gram, local const Ledger *ledger) {
    for (uint k = 0; k + 1 < VECTORS; k++) {
        const Real inverse = inverse_pivot(gram, k, ledger);
        FOR_GROUP(entry, (VECTORS - 1 - k) * VECTORS) {
            const uint i = k + 1 + entry / VECTORS, j = entry % VECTORS;
            const Complex multiple = -inverse * conjugate(gram[k][i]);
            if (j == k) {
                gram[i][j] = multiple;
            } else if (j < k || j >= i) {
                gram[i][j] = add_product(gram[i][j], multiple, gram[k][j]);
            }
        }
        barrier(MATRIX_FENCE);
    }
}

// A probe of column k's remainder.
INLINE Complex remainder_probe(Matrix gram, local const Ledger *ledger, uint k, uint probe) {
    Complex sum = ledger->probes[k][probe];
    for (uint j = 0; j < k; j++) {
        sum = add_product(sum, gram[k][j], ledger->probes[j][probe]);
    }
    return sum;
}

// The squared rounding error of column k's remainder, in a later pass.
INLINE Real probed_noise(Matrix gram, local const Ledger *ledger, uint k) {
    Real sum = 0;
    UNROLL for (uint probe = 0; probe < PROBES; probe++) {
        const Complex error = remainder_probe(gram, ledger, k, probe);
        sum += dot(error, error);
    }
    return sum / PROBES;
}

// A pivot's error grows with the terms that cancelled to give it, and so does the remainder's
// noise, which is left in `scales`. A remainder that is only noise has been projected on, so trust
// ends there.
INLINE void judge_pivots(Matrix gram, bool is_input, local Ledger *ledger) {
    FOR_GROUP(k, VECTORS) {
        Real terms = ledger->norms[k];
        for (uint j = 0; j < k; j++) {
            terms += dot(gram[k][j], gram[k][j]) * ledger->norms[j];
        }
        // The input's errors are independent, so they add as the terms do.
        const Real noise =
            is_input ? NOISE * EPSILON * NOISE * EPSILON * terms : probed_noise(gram, ledger, k);
        const Real error = GRAM_ERROR * terms, pivot = gram[k][k].x, floor = ledger->floors[k];
        const bool is_noise = floor > 0 && pivot > floor && pivot <= noise;
        const bool is_trusted = !is_noise && TRUST * error <= fmax(pivot, floor);
        ledger->scales[k] = noise;
        if (!is_trusted) {
            atomic_min(&ledger->trusted, k);
        }
        if (!is_trusted || (pivot > floor && error > (Real)TOLERANCE * pivot)) {
            atomic_min(&ledger->finished, k);
        }
    }
}

#define OWN_PROBES PARTS(VECTORS *PROBES, MAX_THREADS)

// A thread's share of the probes after the projection on the trusted columns' remainders. The last
// pass needs none.
INLINE void project_probes(Matrix gram, local const Ledger *ledger, Complex *projected) {
    const uint trusted = ledger->finished < VECTORS ? ledger->trusted : 0;
    for (uint own = 0; own < OWN_PROBES; own++) {
        const uint entry = min(own * MAX_THREADS + (uint)get_local_id(0), VECTORS * PROBES - 1u);
        const uint k = entry / PROBES, probe = entry % PROBES;
        const uint count = min(k, trusted);
        Complex sum = ledger->probes[k][probe];
        for (uint j = 0; j < count; j++) {
            const Complex share = -inverse_pivot(gram, j, ledger) * conjugate(gram[j][k]);
            sum = add_product(sum, share, remainder_probe(gram, ledger, j, probe));
        }
        projected[own] = sum;
    }
}

INLINE void store_probes(const Complex *projected, local Ledger *ledger) {
    for (uint own = 0; own < OWN_PROBES; own++) {
        const GroupIndex entry = own * MAX_THREADS + get_local_id(0);
        const uint k = entry / PROBES;
        if (k < VECTORS) {
            ledger->probes[k][entry % PROBES] = projected[own] * ledger->scales[k];
        }
    }
}

// Columns past the trusted ones keep about their length, and nothing is projected on them.
INLINE void choose_scales(Matrix gram, local Ledger *ledger) {
    FOR_GROUP(k, VECTORS) {
        const Real norm = k < ledger->trusted ? gram[k][k].x : ledger->norms[k],
                   floor = ledger->floors[k], noise = ledger->scales[k];
        // Only the first of them has been projected on all the columns before it.
        const Real next_floor = k == ledger->trusted && floor > 0 ? fmax(floor, noise) : floor;
        const Real scale = ledger->scales[k] = norm > floor ? rsqrt(norm) : 0;
        // A trusted column's fate is decided.
        ledger->floors[k] = k < ledger->trusted ? 0 : next_floor * scale * scale;
    }
}

// For input whose squares overflow or vanish: the exponent of each column's largest number.
INLINE void find_exponents(const Source *source, local Ledger *ledger) {
    for (uint k = 0; k < VECTORS; k++) {
        int largest = -LARGEST_EXPONENT;
        FOR_GROUP(row, ROWS) {
            const Complex value = fabs(source_value(source, k, source_place(source, row)));
            const int exponent = min(ilogb(fmax(value.x, value.y)), LARGEST_EXPONENT);
            largest = max(largest, all(isfinite(value)) ? exponent : NOT_FINITE);
        }
        atomic_max(&ledger->exponents[k], largest);
    }
}

INLINE void choose_exact_scales(local Ledger *ledger) {
    FOR_GROUP(k, VECTORS) {
        ledger->scales[k] = ldexp((Real)1, -ledger->exponents[k]);
    }
}

INLINE void write_factor(Matrix factor, uint trusted, local const Ledger *ledger) {
    FOR_GROUP(entry, VECTORS * VECTORS) {
        const uint k = entry / VECTORS, j = entry % VECTORS;
        if (j == k) {
            factor[k][k].x = ledger->scales[k];
        } else if (j > k) {
            factor[k][j] = k < trusted ? factor[k][j] * ledger->scales[k] : (Complex)0;
        }
    }
    // The basis is about to be written, and may just have been read.
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
