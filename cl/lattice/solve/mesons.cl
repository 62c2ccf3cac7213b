// Meson correlators, from a propagator whose batch has the source's spin slower than its colour.
// Each time slice has its own groups, with a thread for each site.

enum { PION, RHO, SCALAR, AXIAL };

// By the spins of the sink and of the source, for one colour of each.
typedef Complex SpinMatrix[SPINS][SPINS];

// Re tr(G S G^+ g5 S^+ g5) is the real product of S with g5 G S (g5 G)^+. There g5 gives the
// entries that join unlike chiralities a sign.
INLINE void add_channels(SpinMatrix s, Real *sums) {
    UNROLL for (uint entry = 0; entry < SPINS * SPINS; entry++) {
        const uint row = entry / SPINS, column = entry % SPINS;
        const Real sign = row / UPPER_SPINS == column / UPPER_SPINS ? 1 : -1;
        Complex turned = 0;
        UNROLL for (uint mu = 0; mu < TIME; mu++) {
            turned += times_power_of_i(s[gamma_column(mu, row)][gamma_column(mu, column)],
                                       gamma_power(mu, row) + 3 * gamma_power(mu, column));
        }
        const Real square = dot(s[row][column], s[row][column]),
                   product = dot(s[row][column], turned) / TIME;
        sums[PION] += square, sums[SCALAR] += sign * square;
        sums[AXIAL] += product, sums[RHO] += sign * product;
    }
}

KERNEL void mesons(ARGUMENTS) {
    local ReduceScratch scratch;
    const Field field = FIELD(propagator);
    const uint slice_sites = box_volume(field.extents) / field.extents.w,
               groups = (uint)get_num_groups(0) / field.extents.w,
               number = (uint)get_group_id(0) % groups * MAX_THREADS + get_local_id(0);
    const uint colours = field.batch / SPINS, slice = (uint)get_group_id(0) / groups;
    Totals totals = reduce_start();
    LOOP for (uint pair = 0; pair < colours * SU3_COLOURS && number < slice_sites; pair++) {
        SpinMatrix s;
        UNROLL for (uint column = 0; column < SPINS; column++) {
            // The field's sites 2n and 2n + 1 are those of the two parities.
            const FieldPlace place = field_place(&field, slice * slice_sites + number, number % 2,
                                                 column * colours + pair / SU3_COLOURS);
            UNROLL for (uint row = 0; row < SPINS; row++) {
                s[row][column] =
                    field_number(&field, place, row * SU3_COLOURS + pair % SU3_COLOURS);
            }
        }
        Real sums[SUMS] = {0};
        add_channels(s, sums);
        UNROLL for (uint k = 0; k < SUMS; k++) {
            reduce_add(&totals, k, widen(sums[k]));
        }
    }
    reduce_group(totals, &scratch, partials, get_group_id(0));
}
