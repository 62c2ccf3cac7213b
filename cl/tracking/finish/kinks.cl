// Where a particle has decayed or been scattered, two tracks fit its hits better than one. The fit
// to the outer end has passed the inner hits first, and the other fit the outer hits, so together
// they give the chi-square of two tracks that part at any pad row.

// The bounds of the chi-square for each hit by which a track's gain is judged.
#define LEAST_MISFIT 1.0f
#define MOST_MISFIT 2.0f
// A particle that ionises over this many times as much as most is slow and heavy. It scatters and
// slows down more than the fit expects, which looks like a kink.
#define HEAVY_IONISATION 2.0f
// The hits next to a kink that could be either track's at this cost in chi-square go to neither.
#define DOUBT 2.0f

// Distortions that no map corrects make every track fit better in two parts. So the limit rises
// with the event's usual gain, where that is over what chance gives. Chance counts like this many
// tracks.
#define CHANCE_GAIN 7.0f
#define PRIOR_TRACKS 20
// An event's logarithms are summed as whole numbers, which give the same sum in any order.
#define STEPS_PER_OCTAVE 8

INLINE Bundle misfits_at(global const uchar *misfits, uint first) {
    return (Bundle){convert_uint8(*(global const uchar8 *)(misfits + first))};
}

INLINE void find_kink(const Cuts *cuts, const Candidate *track, global const uchar *outwards,
                      global const uchar *inwards, global Piece *piece) {
    // `change` is what the rows so far add if the fit from the inside takes them.
    int total = 0, change = 0, best = 0;
    uint best_row = track->inner;
    FOR_BUNDLES(first, (*track)) {
        const Bundle from_inside = misfits_at(outwards, first),
                     from_outside = misfits_at(inwards, first);
        UNROLL for (uint i = 0; i < BUNDLE; i++) {
            if (first + i >= track->inner && first + i <= track->outer) {
                total += from_outside.at[i], change += from_inside.at[i] - from_outside.at[i];
                best_row = change < best ? first + i : best_row, best = min(best, change);
            }
        }
    }
    const float unit = WORST_MISFIT / cuts->outlier_chi2;
    const float misfit =
        clamp((float)(total + best) / track->hits, LEAST_MISFIT * unit, MOST_MISFIT * unit);
    piece->kink_gain = (min(change, 0) - best) / misfit;

    const int doubt = piece->kink_gain > cuts->kink_chi2 ? DOUBT * misfit : INT_MIN;
    uint low = best_row, high = best_row + 1;
    for (int cost = 0; low > track->inner && (cost += inwards[low] - outwards[low]) < doubt;) {
        low--;
    }
    for (int cost = 0; high < track->outer && (cost += outwards[high] - inwards[high]) < doubt;) {
        high++;
    }
    piece->kink_rows[INNER] = low, piece->kink_rows[OUTER] = high;
}

INLINE void add_logarithm(global LogSum *sum, float value) {
    atomic_inc(&sum->terms);
    atomic_add(&sum->steps, convert_int_rte(STEPS_PER_OCTAVE * log2(value)));
}

// With that many further terms of 1.
INLINE float geometric_mean(LogSum sum, uint ones) {
    return exp2((float)sum.steps / (STEPS_PER_OCTAVE * max(sum.terms + ones, 1u)));
}

// First finds each track's likeliest kink. Then marks the tracks that are to be split there.
KERNEL void track_kinks(ARGUMENTS) {
    OPEN_DATA(data);
    if (own_item(data) >= count) {
        return;
    }
    const uint index = selected[own_item(data)];
    const Candidate track = candidates[index];
    marks[own_item(data)] = false;
    if (track.hits == 0) {
        return;
    }
    global Piece *piece = &pieces[index];
    global EventCounts *event = &events[event_of(data, piece->ends[INNER].state.sector)];
    if (is_marking) {
        const float slowness =
            piece->ionisation / (HEAVY_IONISATION * geometric_mean(event->ionisations, 0));
        const float roughness = square(geometric_mean(event->kink_gains, PRIOR_TRACKS));
        marks[own_item(data)] =
            piece->kink_gain > cuts.kink_chi2 * fmax(slowness, 1) * fmax(roughness, 1);
        return;
    }
    find_kink(&cuts, &track, misfits_of(data, misfits, index, OUTER),
              misfits_of(data, misfits, index, INNER), piece);
    add_logarithm(&event->kink_gains, fmax(piece->kink_gain, 1) / CHANCE_GAIN);
    if (piece->ionisation > 0) {
        add_logarithm(&event->ionisations, piece->ionisation);
    }
}
