// A stencil's halo has two faces for each direction that is cut: first for the hops from the rank
// ahead, then for those from the rank behind. Each has the members of a batch one after another.
// Defines: CUTS, which is 1 along the directions where other ranks are the neighbours; and
// FACE_PARITIES, the parities that a face holds.

INLINE uint face_sites(const Field *field, uint mu) {
    return box_volume(site_with(field->extents, mu, 1)) / (2 / FACE_PARITIES);
}

// The sites in the halo before a member's face.
INLINE size_t face_start(const Field *field, uint mu, bool is_forward, uint member) {
    size_t earlier = is_forward ? 0 : face_sites(field, mu);
    UNROLL for (uint nu = 0; nu < DIRECTIONS; nu++) {
        earlier += nu < mu && site_coordinate(CUTS, nu) ? 2 * face_sites(field, nu) : 0;
    }
    return earlier * field->batch + (size_t)member * face_sites(field, mu);
}

// A site's number in its face.
INLINE uint face_number(const Field *field, uint mu, uint4 site) {
    return box_index(site_with(field->extents, mu, 1), site_with(site, mu, 0)) /
           (2 / FACE_PARITIES);
}

// The site that a rank sends with that number. `parity` counts only if a face holds one.
INLINE uint4 face_site(const Field *field, uint mu, bool is_forward, uint parity, uint number) {
    // The rank behind hops forward onto the first layer. The last layer's coordinate is odd.
    const uint layer = is_forward ? 0 : site_coordinate(field->extents, mu) - 1;
    const uint4 face = site_with(field->extents, mu, 1);
    return site_with(FACE_PARITIES == 2 ? box_site(face, number)
                                        : box_parity_site(face, (parity + layer) % 2, number),
                     mu, layer);
}
