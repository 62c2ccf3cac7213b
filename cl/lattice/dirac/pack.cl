// A thread takes one site and member of each face.
KERNEL void hopping_pack(ARGUMENTS) {
    const Field field = FIELD(input);
    UNROLL for (uint face = 0; face < 2 * DIRECTIONS; face++) {
        const uint mu = face / 2, sites = face_sites(&field, mu);
        if (!site_coordinate(CUTS, mu) || get_global_id(0) / sites >= field.batch) {
            continue;
        }
        const bool is_forward = face % 2 == 0;
        const uint member = get_global_id(0) / sites;
        const uint4 site = face_site(&field, mu, is_forward, parity, get_global_id(0) % sites);
        const HalfSpinor upper = project(&field, field_at(&field, site, member), mu, is_forward);
        global Complex *own = halo + halo_place(&field, mu, is_forward, member, site);
        UNROLL for (uint i = 0; i < HALF_SPINOR_NUMBERS; i++) {
            own[i * sites] = upper.at[i];
        }
    }
}
