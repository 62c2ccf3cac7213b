// The clover field strength's energy and charge, with a thread for each site and pair of dual
// planes.
// Defines: DUAL_PAIRS.

// In local memory: with these in registers, the paths would spill.
typedef local Complex (*Strength)[MAX_THREADS];

// Four times the field strength has two leaves through the link that leaves the site along mu, and
// two through the one that arrives.
INLINE void add_leaves(Site site, uint mu, uint nu, bool is_arriving, Strength strength) {
    if (is_arriving) {
        step_back(&site, mu);
    }
    Link staples = staple(&site, mu, nu, -ACROSS, 1);
    const Link above = staple(&site, mu, nu, ACROSS, 1);
    su3_add(&staples, -1, &above);
    const Link u = link_at(&site, mu, nu, 0, 0, mu), inverse = su3_adjoint(&u);
    Algebra part;
    if (is_arriving) {
        const Link leaves = su3_product(&inverse, &staples);
        part = algebra_part(&leaves, 1);
    } else {
        const Link leaves = su3_product(&staples, &inverse);
        part = algebra_part(&leaves, 1);
    }
    UNROLL for (uint i = 0; i < ALGEBRA_ELEMENTS; i++) {
        local Complex *own = &strength[i][get_local_id(0)];
        *own = is_arriving ? *own + part.at[i] : part.at[i];
    }
}

// 16 times -tr(F F) of the plane of `rho` and t and of its dual, and -tr of their product.
INLINE Totals dual_pair(const Site *site, uint rho, Strength strengths) {
    LOOP for (uint turn = 0; turn < 4; turn++) {
        const uint is_dual = turn / 2, mu = (rho + is_dual) % TIME,
                   nu = is_dual ? (rho + 2) % TIME : TIME;
        add_leaves(*site, mu, nu, turn % 2, strengths + is_dual * ALGEBRA_ELEMENTS);
    }
    Algebra electric, magnetic;
    UNROLL for (uint i = 0; i < ALGEBRA_ELEMENTS; i++) {
        electric.at[i] = strengths[i][get_local_id(0)];
        magnetic.at[i] = strengths[ALGEBRA_ELEMENTS + i][get_local_id(0)];
    }
    return (Totals){
        {widen(inner_product(&electric, &electric) + inner_product(&magnetic, &magnetic)),
         widen(inner_product(&electric, &magnetic))}};
}

// Each slice has its own sums.
KERNEL void gauge_clover(ARGUMENTS) {
    local Complex strengths[2 * ALGEBRA_ELEMENTS][MAX_THREADS];
    local ReduceScratch scratch;
    const Task task = OWN_TASK(DUAL_PAIRS);
    Totals totals = reduce_start();
    if (task.is_inside && !is_on_open_boundary(&task.site)) {
        totals = dual_pair(&task.site, task.share, strengths);
    }
    reduce_group(totals, &scratch, partials, task.tile);
}
