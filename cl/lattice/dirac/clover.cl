// The site term and its inverse, with a thread for each site. Both are zero on an open boundary.
// Defines: LEAST_PIVOT, as a share of a block's largest entry.

#define LEAVES 4
#define LEAF_STEPS 4

// Eight times the field strength: the sum of the four leaves in a plane, less its adjoint. It reads
// whole links, as those of a 32-bit file are in SU(3) only to that precision.
INLINE Link field_strength(const Field *links, uint4 site, uint mu, uint nu) {
    Link leaves = {0};
    LOOP for (uint leaf = 0; leaf < LEAVES; leaf++) {
        Link path = {{{(Complex)(1, 0)}, {0, (Complex)(1, 0)}, {0, 0, (Complex)(1, 0)}}};
        LOOP for (uint turn = leaf; turn < leaf + LEAF_STEPS; turn++) {
            const uint direction = turn % 2 ? nu : mu;
            const bool is_forward = turn % LEAF_STEPS < 2;
            const uint4 next = field_neighbour(links, site, direction, is_forward);
            Link u = gauge_load(links, field_index(links, is_forward ? site : next), direction);
            if (!is_forward) {
                u = su3_adjoint(&u);
            }
            path = su3_product(&path, &u);
            site = next;
        }
        UNROLL for (uint i = 0; i < SU3_NUMBERS; i++) {
            const uint row = i / SU3_COLOURS, column = i % SU3_COLOURS;
            leaves.at[row][column] += path.at[row][column] - conjugate(path.at[column][row]);
        }
    }
    return leaves;
}

// An entry of gamma_mu gamma_nu.
INLINE Complex gamma_product(uint mu, uint nu, uint row, uint column) {
    const uint middle = gamma_column(mu, row);
    return times_power_of_i((Complex)(gamma_column(nu, middle) == column, 0),
                            gamma_power(mu, row) + gamma_power(nu, middle));
}

INLINE void block_store(const Field *term, FieldPlace place, uint chirality, const Block *block) {
    field_store(term, place, chirality * BLOCK_NUMBERS, BLOCK_NUMBERS, block->at);
}

// Adds `weight` times gamma_mu gamma_nu times `strength`. Registers would not hold both blocks.
INLINE void add_plane(const Field *term, FieldPlace place, uint mu, uint nu, Real weight,
                      const Link *strength) {
    LOOP for (uint chirality = 0; chirality < CHIRALITIES; chirality++) {
        Block block = block_load(term, place, chirality);
        FOR_LOWER_TRIANGLE(row, column) {
            const uint first = chirality * UPPER_SPINS;
            const Complex spin =
                gamma_product(mu, nu, first + row / SU3_COLOURS, first + column / SU3_COLOURS);
            block_set(&block, row, column,
                      add_product(block_entry(&block, row, column), weight * spin,
                                  strength->at[row % SU3_COLOURS][column % SU3_COLOURS]));
        }
        block_store(term, place, chirality, &block);
    }
}

// Gauss-Jordan elimination of row and column `k`, in the form that keeps a matrix Hermitian. All
// six leave minus the inverse. False unless the pivot is larger than `least`.
INLINE bool eliminate(Block *block, uint k, Real least) {
    const Real pivot = block_entry(block, k, k).x, inverse = 1 / pivot;
    FOR_LOWER_TRIANGLE(row, column) {
        if (row != k && column != k) {
            block_set(block, row, column,
                      add_product(block_entry(block, row, column),
                                  -inverse * block_entry(block, row, k),
                                  block_entry(block, k, column)));
        }
    }
    UNROLL for (uint row = 0; row < BLOCK_ROWS; row++) {
        block_set(block, row, k, inverse * (row == k ? -1 : block_entry(block, row, k)));
    }
    return fabs(pivot) > least;
}

// False if the block is singular.
INLINE bool invert(Block *block) {
    // The unit matrix is one of its terms, whose rounding counts even if it has cancelled.
    const Real least = LEAST_PIVOT * field_largest(1, BLOCK_NUMBERS, block->at);
    // Not a loop: Intel's compiler would keep the block in memory.
    const bool is_regular = eliminate(block, 0, least) && eliminate(block, 1, least) &&
                            eliminate(block, 2, least) && eliminate(block, 3, least) &&
                            eliminate(block, 4, least) && eliminate(block, 5, least);
    UNROLL for (uint i = 0; i < BLOCK_NUMBERS; i++) {
        block->at[i] = -block->at[i];
    }
    return is_regular;
}

KERNEL void clover(ARGUMENTS) {
    const Field gauge = FIELD(links), direct = FIELD(term), inverted = FIELD(inverse);
    if (get_global_id(0) >= box_volume(direct.extents)) {
        return;
    }
    const uint4 site = field_site(&direct, get_global_id(0));
    const FieldPlace place = field_at(&direct, site, 0);
    const uint slice = time_slice(time, site.w);
    const bool is_zero = is_open_boundary(time, slice),
               is_next_to_end = slice == 1 || slice == time.slices - 2;

    Block diagonal = {0};
    UNROLL for (uint i = 0; i < BLOCK_ROWS / 2; i++) {
        diagonal.at[i] = is_zero ? 0 : 1 + is_next_to_end * boundary_term;
    }
    block_store(&direct, place, 0, &diagonal);
    block_store(&direct, place, 1, &diagonal);
    LOOP for (uint nu = 1; nu < DIRECTIONS && !is_zero; nu++) {
        LOOP for (uint mu = 0; mu < nu; mu++) {
            const Link strength = field_strength(&gauge, gauge.border + site, mu, nu);
            add_plane(&direct, place, mu, nu, -kappa_csw / 8, &strength);
        }
    }
    LOOP for (uint chirality = 0; chirality < CHIRALITIES; chirality++) {
        Block block = block_load(&direct, place, chirality);
        if (!is_zero && !invert(&block)) {
            atomic_min(first_singular, box_index(direct.extents, site));
        }
        block_store(&inverted, field_at(&inverted, site, 0), chirality, &block);
    }
}
