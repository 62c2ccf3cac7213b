// Updates the links along `mu` at the sites of one parity, by a heatbath or by overrelaxation for
// the Wilson action. Each goes through three SU(2) subgroups, as Cabibbo and Marinari's does.
// Defines: IS_HEATBATH.

// The matrix with the rows (a, b) and (-conj(b), conj(a)): a multiple of one in SU(2).
typedef struct {
    Complex a, b;
} Quaternion;

INLINE Quaternion quaternion_product(Quaternion p, Quaternion q) {
    return (Quaternion){add_product(times(p.a, q.a), -p.b, conjugate(q.b)),
                        add_product(times(p.a, q.b), p.b, conjugate(q.a))};
}

// A link's random numbers. The counter has the update, the link's number in the whole lattice, and
// in its lowest bits the subgroup and the draw.
typedef struct {
    ulong seed, update, link;
} Stream;

#define SUBGROUP_BITS 2
#define DRAW_BITS 8
// Over half of the proposals are accepted, so only links that are not finite get this far.
#define LAST_DRAW ((1 << DRAW_BITS) - 1)

INLINE uint4 draw(Stream stream, uint subgroup, uint number) {
    const ulong place = (stream.link << SUBGROUP_BITS | subgroup) << DRAW_BITS | number;
    return random_bits((uint4)(place, place >> 32, stream.update, stream.update >> 32),
                       (uint2)(stream.seed, stream.seed >> 32));
}

// Above 0, and at most 1.
INLINE Real uniform(uint bits) {
    return (bits + (Real)0.5f) * 0x1p-32f;
}

// Below this alpha, Creutz's proposals are accepted more often than Kennedy and Pendleton's.
#define SMALL_ALPHA 1.7f
// Below this, exp(alpha x) is 1 to rounding.
#define LEAST_ALPHA 0x1p-60f

// 1 - x, for an x from -1 to 1 with the density sqrt(1 - x^2) exp(alpha x).
INLINE Real draw_deficit(Stream stream, uint subgroup, Real alpha) {
    alpha = fmax(alpha, (Real)LEAST_ALPHA);
    LOOP for (uint number = 0; number < LAST_DRAW; number++) {
        const uint4 bits = draw(stream, subgroup, number);
        const Real test = uniform(bits.w);
        Real deficit, chance_squared;
        if (alpha < SMALL_ALPHA) {
            deficit = -log1p(uniform(bits.x) * expm1(-2 * alpha)) / alpha;
            chance_squared = deficit * (2 - deficit);
        } else {
            const Real share = cospi(uniform(bits.y));
            deficit = -(log(uniform(bits.x)) + share * share * log(uniform(bits.z))) / alpha;
            chance_squared = 1 - deficit / 2;
        }
        if (test * test <= chance_squared) {
            return deficit;
        }
    }
    return 0;
}

// A matrix g of SU(2) with the density exp(alpha tr(g) / 2).
INLINE Quaternion draw_su2(Stream stream, uint subgroup, Real alpha) {
    const Real deficit = draw_deficit(stream, subgroup, alpha), squared = deficit * (2 - deficit);
    const uint4 bits = draw(stream, subgroup, LAST_DRAW);
    const Real height = 2 * uniform(bits.x) - 1, turns = 2 * uniform(bits.y);
    return (Quaternion){(Complex)(1 - deficit, sqrt(squared) * height),
                        sqrt(squared * (1 - height * height)) *
                            (Complex)(cospi(turns), sinpi(turns))};
}

// Updates the link within the subgroup of its first two rows.
INLINE void update_rows(Link *u, const Link *staples, Real beta, Stream stream, uint subgroup) {
    // Twice the part of u staples^+ that the subgroup sees, as its adjoint.
    Quaternion best = {
        su3_row_dot(staples->at[0], u->at[0]) + su3_row_dot(u->at[1], staples->at[1]),
        su3_row_dot(staples->at[0], u->at[1]) - su3_row_dot(u->at[0], staples->at[1])};
    const Real squared = dot(best.a, best.a) + dot(best.b, best.b);
    const Real inverse = squared > FLT_MIN ? rsqrt(squared) : 0;
    // Now it is the rotation that would make the action least. Overrelaxation goes twice as far.
    best = (Quaternion){inverse > 0 ? inverse * best.a : (Complex)(1, 0), inverse * best.b};
    const Real alpha = beta / SU3_COLOURS * (squared * inverse);
    const Quaternion g =
        quaternion_product(IS_HEATBATH ? draw_su2(stream, subgroup, alpha) : best, best);
    UNROLL for (uint i = 0; i < SU3_COLOURS; i++) {
        const Complex upper = u->at[0][i], lower = u->at[1][i];
        u->at[0][i] = add_product(times(g.a, upper), g.b, lower);
        u->at[1][i] = add_product(times(conjugate(g.a), lower), -conjugate(g.b), upper);
    }
}

INLINE void rotate_rows(Link *u) {
    UNROLL for (uint i = 0; i < SU3_COLOURS; i++) {
        const Complex first = u->at[0][i];
        u->at[0][i] = u->at[1][i], u->at[1][i] = u->at[2][i], u->at[2][i] = first;
    }
}

// `own` is the interior's place in the whole lattice, which has the extents `own.size`.
KERNEL void gauge_update(ARGUMENTS) {
    const Field field = FIELD(links);
    // The odd sites go backward, and so start with what the even ones have left in the cache.
    const uint visit = parity ? visits - 1 - (uint)get_global_id(0) : (uint)get_global_id(0);
    const uint4 at = tiles_site(&field, parity, visit), inner = at - field.border;
    if (visit >= visits || any(inner >= field_interior(&field)) || site_parity(at) != parity) {
        return;
    }
    const Site site = {field, at, field_index(&field, at)};
    const ulong4 global_site = convert_ulong4(own.origin + inner), whole = convert_ulong4(own.size);
    const ulong number =
        global_site.x +
        whole.x * (global_site.y + whole.y * (global_site.z + whole.z * global_site.w));
    const Stream stream = {seed, update, number * DIRECTIONS + mu};

    Link staples = staple_sum(&site, mu, 1);
    Link u = link_at(&site, mu, mu, 0, 0, mu);
    LOOP for (uint subgroup = 0; subgroup < SU3_COLOURS; subgroup++) {
        update_rows(&u, &staples, beta, stream, subgroup);
        rotate_rows(&u), rotate_rows(&staples);
    }
    su3_restore(&u);
    gauge_store_rows(&field, field_place(&field, site.index, parity, 0), mu, 2, &u);
}
