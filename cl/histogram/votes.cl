// Before it starts, a group may look at pixels that are scattered over its share, its votes. They
// only decide its speed. Defines: VALUE_FIELD, WEIGHT_FIELD.

INLINE Factors factors_of(const Pixel *pixel) {
    Factors factors = {.value = VALUE_FORMAT ? pixel->fields[VALUE_FIELD] : 0};
    UNROLL for (uint set = 0; WEIGHT_FORMAT && set < SETS; set++) {
        factors.weights[set] = pixel->fields[WEIGHT_FIELD + set];
    }
    return factors;
}

INLINE Pixel load_vote(const Region *region, Share share, uint vote) {
    const Packs packs = packs_of(&region->shape, share);
    Place place = {0, 0};
    if (packs.first < packs.end) {
        place = pack_place(&region->shape,
                           packs.first + mul_hi(vote * GOLDEN_RATIO_BITS, packs.end - packs.first));
        place.pixel += vote % PACK;
    }
    return load_pixel(region, place);
}

typedef struct {
    uint slot;
    Factors factors;
} Vote;

// Votes take turns over the channels.
INLINE Vote take_vote(const Locators *locators, const Region *region, Share share, uint number) {
    const Pixel pixel = load_vote(region, share, number);
    uint slots[PIXEL_SLOTS];
    try_slots(locators, &pixel, 1, true, slots);
    Vote vote = {slots[0], factors_of(&pixel)};
    UNROLL for (uint channel = 1; channel < PIXEL_SLOTS; channel++) {
        vote.slot = number % PIXEL_SLOTS == channel ? slots[channel] : vote.slot;
    }
    return vote;
}
