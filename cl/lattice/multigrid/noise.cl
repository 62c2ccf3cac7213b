// Fills a field of even sites with random numbers, which depend on the site in the whole lattice. A
// thread takes a site of one member.

// Each takes 32 random bits.
#define DRAWN_NUMBERS 4

KERNEL void multigrid_noise(ARGUMENTS) {
    const Field field = FIELD(output);
    const uint sites = box_volume(field.extents) / 2, member = get_global_id(0) / sites;
    if (member >= field.batch) {
        return;
    }
    const uint4 site = box_parity_site(field.extents, 0, get_global_id(0) % sites);
    const uint2 key = (uint2)(member, box_index(whole, site_with(origin + site, TIME, 0)));
    LOOP for (uint first = 0; first < field.numbers; first += DRAWN_NUMBERS) {
        const uint4 bits = random_bits((uint4)(origin.w + site.w, first, 0, 0), key);
        Complex numbers[DRAWN_NUMBERS];
        UNROLL for (uint i = 0; i < DRAWN_NUMBERS; i++) {
            numbers[i] = convert_float2(as_short2(site_coordinate(bits, i))) / -SHRT_MIN;
        }
        field_store_part(&field, field_at(&field, site, member), first, DRAWN_NUMBERS, numbers, 1);
    }
}
