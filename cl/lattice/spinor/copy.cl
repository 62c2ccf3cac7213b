INLINE uint4 even_odd_site(uint index) {
    const uint is_odd = index >= volume(LATTICE) / 2;
    const uint pair = 2 * (index - is_odd * (volume(LATTICE) / 2));
    const uint is_second = parity(lexicographic_site(pair, LATTICE)) != is_odd;
    return lexicographic_site(pair + is_second, LATTICE);
}

// Copies between a field and `count` numbers of a host array, from its number `first` on.
KERNEL void spinor_copy(global Complex *field, global Complex *piece, uint first, uint count,
                        uint is_even_odd, uint is_import) {
    if (get_global_id(0) >= count) {
        return;
    }
    const uint number = first + get_global_id(0);
    const uint index = number / (SPINS * COLOURS), in_site = number % (SPINS * COLOURS);
    const uint4 site = is_even_odd ? even_odd_site(index) : lexicographic_site(index, LATTICE);
    const uint chirality = IS_STAGGERED ? parity(site) : in_site / COMPONENTS;
    const uint place = place_of(site, chirality, in_site % COMPONENTS);
    if (is_import) {
        field[place] = piece[get_global_id(0)];
    } else {
        piece[get_global_id(0)] = field[place];
    }
}
