// Copies sites between a field and an array in lexicographic order, with a thread for each site.
// It takes PARTS parts of a site from `first_part` on. Each has STORED_PART numbers in the field
// and PACKED_PART in the array. Where those differ, they are links with two and with three rows.
// Defines: IS_IMPORT, PARTS, STORED_PART, PACKED_PART.

#define FOR_PARTS(part) LOOP for (uint part = 0; part < PARTS; part++)

#if IS_IMPORT
#define COPY_KERNEL field_import
#else
#define COPY_KERNEL field_export
#endif

typedef union {
    Complex numbers[SU3_NUMBERS];
    Link link;
} Part;

INLINE Part packed_part(global const Complex *packed, uint part) {
    Part own;
    UNROLL for (uint i = 0; i < PACKED_PART; i++) {
        own.numbers[i] = packed[part * PACKED_PART + i];
    }
    if (PACKED_PART < STORED_PART) {
        su3_complete(&own.link);
    }
    return own;
}

KERNEL void COPY_KERNEL(ARGUMENTS) {
    if (get_global_id(0) >= count) {
        return;
    }
    const Field field = FIELD(stored);
    const uint index = first + get_global_id(0);
    const uint4 site =
        has_parity ? box_parity_site(sites.size, parity, index) : box_site(sites.size, index);
    const FieldPlace place = field_at(&field, sites.origin + site, member);
    array += start + get_global_id(0) * (PARTS * PACKED_PART);
#if IS_IMPORT
    float largest = 0;
    FOR_PARTS(part) {
        const Part own = packed_part(array, part);
        largest = field.bits == 16 ? field_largest(largest, STORED_PART, own.numbers) : 0;
    }
    FOR_PARTS(part) {
        const Part own = packed_part(array, part);
        field_store_part(&field, place, (first_part + part) * STORED_PART, STORED_PART, own.numbers,
                         largest);
    }
#else
    FOR_PARTS(part) {
        Part own;
        field_load(&field, place, (first_part + part) * STORED_PART, STORED_PART, own.numbers);
        if (STORED_PART < PACKED_PART) {
            su3_complete(&own.link);
        }
        UNROLL for (uint i = 0; i < PACKED_PART; i++) {
            array[part * PACKED_PART + i] = own.numbers[i];
        }
    }
#endif
}
