// Before it starts, a group looks at scattered pixels, its votes. They only decide its speed.

#define VOTES 512
// With more repeats than this among the votes, runs save more than they cost.
#define FEW_REPEATS (VOTES * 3 / 4)
#define NO_SLOT UINT_MAX
// Above every slot.
#define UNCONFIRMED (1u << 31)
#define SILVER_RATIO_BITS 0x6a09e667u

// What decides how weights are summed in fixed point.
typedef struct {
    uint exponent_key;
    // The pixels that share a slot with their neighbour.
    uint repeats;
} Survey;

INLINE Place scattered_place(const Region *region, uint vote) {
    const uint ticket = get_group_id(0) * VOTES + vote;
    return (Place){mul_hi(ticket * SILVER_RATIO_BITS, region->shape.rows),
                   mul_hi(ticket * GOLDEN_RATIO_BITS, region->shape.row_pixels)};
}

INLINE void take_survey(const Visitor *self, const Region *region, local Survey *survey) {
    FOR_GROUP(vote, VOTES) {
        const Place place = scattered_place(region, vote);
        const Place before = {place.row, sub_sat(place.pixel, 1u)};
        const Pixel pixels[2] = {load_pixel(region, before), load_pixel(region, place)};
        uint slots[2 * TALLIES];
        find_slots(self, pixels, 2, false, slots);
        atomic_max(&survey->exponent_key, exponent_key(pixels[1].weight));
        if (slots[0] == slots[1]) {
            atomic_inc(&survey->repeats);
        }
    }
}

// Each vote claims its slot's cell, so the more frequent a slot, the likelier its win. Beside
// queues, rare owners would only send neighbouring threads different ways, so there the next
// group's votes must confirm a claim.
INLINE void elect_owners(const Visitor *self, const Region *region, bool confirms) {
    FOR_GROUP(vote, VOTES) {
        const Pixel pixel = load_pixel(region, scattered_place(region, confirms * VOTES + vote));
        uint slots[TALLIES];
        find_slots(self, &pixel, 1, true, slots);
        UNROLL for (uint tally = 0; tally < TALLIES; tally++) {
            local uint *owner = &self->owners[cell_of(self, slots[tally])];
            const uint claim = QUEUED ? slots[tally] | UNCONFIRMED : slots[tally];
            confirms ? atomic_cmpxchg(owner, claim, slots[tally]) : atomic_xchg(owner, claim);
        }
    }
}
