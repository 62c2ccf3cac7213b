// Copies the faces of a field to its halo. A thread takes a word of one member on each face.

#define WORD_NUMBERS 2

KERNEL void coarse_pack(ARGUMENTS) {
    const Field field = FIELD(input);
    const uint words = field.numbers / WORD_NUMBERS;
    const uint first = get_global_id(0) % words * WORD_NUMBERS, item = get_global_id(0) / words;
    UNROLL for (uint face = 0; face < 2 * DIRECTIONS; face++) {
        const uint mu = face / 2, sites = face_sites(&field, mu), member = item / sites;
        if (site_coordinate(CUTS, mu) && member < field.batch) {
            const uint4 site = face_site(&field, mu, face % 2, parity, item % sites);
            UNROLL for (uint i = first; i < first + WORD_NUMBERS; i++) {
                halo[remote_place(&field, mu, face % 2, member, site) + i] =
                    field_number(&field, field_at(&field, site, member), i);
            }
        }
    }
}
