// A thread takes one site and member of each face.
KERNEL void hopping_pack(ARGUMENTS) {
    const Field field = FIELD(input);
    UNROLL for (uint face = 0; face < 2 * DIRECTIONS; face++) {
        const uint mu = face / 2, sites = face_sites(&field, mu);
        if (!site_coordinate(CUTS, mu) || get_global_id(0) / sites >= field.batch) {
            continue;
        }
        // The rank behind hops forward onto the first layer. The last layer's coordinate is odd.
        const bool is_forward = face % 2 == 0;
        const uint layer = is_forward ? 0 : site_coordinate(field.extents, mu) - 1,
                   member = get_global_id(0) / sites;
        const uint4 in_face = box_parity_site(site_with(field.extents, mu, 1), (parity + layer) % 2,
                                              get_global_id(0) % sites);
        const uint4 site = site_with(in_face, mu, layer);
        const HalfSpinor upper = project(&field, field_at(&field, site, member), mu, is_forward);
        global Complex *own = halo + halo_place(&field, mu, is_forward, member, site);
        UNROLL for (uint i = 0; i < HALF_SPINOR_NUMBERS; i++) {
            own[i * sites] = upper.at[i];
        }
    }
}
