// The scalar part of a Krylov method, with a thread for each member of the batch. STATEMENT calls
// one of these steps with the sums that the operator has just measured.

#define LEAST_COSINE 0.7f
// What is left of a sum of squares is rounding below this share of it.
#define ROUNDING_SHARE 0x1p-20f

INLINE bool is_finite(Complex a) {
    return isfinite(a.x) && isfinite(a.y);
}

// Stops a member until the host restarts it.
INLINE void break_down_unless(MemberScalars *own, bool is_sound) {
    if (!is_sound) {
        own->is_running = false, own->must_restart = true;
    }
}

INLINE void end_iteration(MemberScalars *own, Real squared) {
    own->iterations += 1;
    own->squared = squared;
    own->peak = fmax(own->peak, squared);
    own->is_due = own->is_due || squared < own->due_share * own->peak;
    own->is_running = squared > own->goal;
    break_down_unless(own, isfinite(squared) && is_finite(own->beta));
}

// From (shadow, v).
INLINE void bicgstab_alpha(MemberScalars *own, const Real *sums) {
    own->alpha = divided(own->rho, vload2(0, sums));
    break_down_unless(own, is_finite(own->alpha));
}

// From (t, s), (shadow, t), (shadow, s), (t, t) and (s, s). They also give the next residual's
// product with the shadow and its norm, so the update needs no reduction.
INLINE void bicgstab_omega(MemberScalars *own, const Real *sums) {
    const Complex ts = vload2(0, sums), shadow_t = vload2(1, sums), shadow_s = vload2(2, sums);
    const Real tt = sums[6], ss = sums[7];
    // Where s and t are nearly orthogonal, the least residual would leave rho too small to be
    // accurate. This is Sleijpen and van der Vorst's remedy.
    const Real cosine = length(ts / sqrt(tt) / sqrt(ss));
    own->omega = cosine > 0 ? ts / tt * fmax((Real)1, LEAST_COSINE / cosine) : 0;
    own->has_stepped = is_finite(own->omega) && isfinite(tt + ss);
    const Complex rho = add_product(shadow_s, -own->omega, shadow_t);
    own->beta = times(divided(rho, own->rho), divided(own->alpha, own->omega));
    own->rho = rho;
    const Real least = ROUNDING_SHARE * ss,
               squared = ss - 2 * dot(own->omega, ts) + dot(own->omega, own->omega) * tt;
    end_iteration(own, squared < least ? least : squared);
}

// From (p, p).
INLINE void cg_alpha(MemberScalars *own, const Real *sums) {
    own->alpha.x = own->squared / sums[0];
    break_down_unless(own, is_finite(own->alpha));
}

// From the new residual's products with itself and with the old one. This is Polak and Ribiere's
// form, which suffers less from rounding.
INLINE void cg_beta(MemberScalars *own, const Real *sums) {
    own->beta.x = fdim(sums[0], sums[1]) / own->squared;
    end_iteration(own, sums[0]);
}

// From (w, w), (r, r) and (w, r), and the products of each kept direction with w and with r.
INLINE void gcr_step(MemberScalars *own, const Real *sums) {
    const Real ww = sums[0], rr = sums[1];
    Complex wr = vload2(1, sums);
    Real squared = rr, orthogonal = ww;
    const int kept = SUMS / 4 - 1;
    UNROLL for (int k = 0; k < kept; k++) {
        const bool is_direction = k + own->directions >= kept;
        const Complex overlap = own->overlaps[k] = is_direction ? vload2(2 + 2 * k, sums) : 0,
                      remainder = own->remainders[k] = is_direction ? vload2(3 + 2 * k, sums) : 0;
        orthogonal -= dot(overlap, overlap);
        squared -= dot(remainder, remainder);
        wr = add_product(wr, -conjugate(overlap), remainder);
    }
    own->inverse_norm = rsqrt(orthogonal);
    own->alpha = own->inverse_norm * wr;
    squared = fmax(squared - dot(own->alpha, own->alpha), ROUNDING_SHARE * rr);
    const bool is_sound = orthogonal > ROUNDING_SHARE * ww && is_finite(own->alpha);
    own->has_stepped = is_sound;
    own->directions += 1;
    own->peak = fmax(own->peak, rr);
    end_iteration(own, is_sound ? squared : rr);
    break_down_unless(own, is_sound);
}

KERNEL void solver_recurrence(ARGUMENTS) {
    const uint member = get_global_id(0);
    if (member >= members) {
        return;
    }
    MemberScalars own =
        starts ? (MemberScalars){.is_running = true} : load_scalars(scalars, member);
    Real sums[SUMS];
    UNROLL for (uint k = 0; k < SUMS; k++) {
        sums[k] = unwiden(totals[member * SUMS + k]);
    }
    own.has_stepped = false;
    if (own.is_running) {
        STATEMENT(&own, sums);
    } else {
        own.directions = 0;
    }
    store_scalars(scalars, member, own);
}
