// The share of a track's clusters, with the least charge for their path, that gives its dE/dx. The
// others are Landau's tail, or shared with other tracks.
#define KEPT_SHARE 0.7f

// Moves the `kept` least of the samples to the front, by Hoare's selection.
INLINE void partition(global float *samples, int count, int kept) {
    for (int low = 0, high = count - 1; low < high;) {
        const float pivot = samples[kept - 1];
        int left = low, right = high;
        while (left <= right) {
            for (; samples[left] < pivot; left++) {
            }
            for (; samples[right] > pivot; right--) {
            }
            if (left <= right) {
                const float swapped = samples[left];
                samples[left++] = samples[right], samples[right--] = swapped;
            }
        }
        low = right < kept - 1 ? left : low;
        high = left > kept - 1 ? right : high;
    }
}

// Zero for no samples. None may be NaN.
INLINE float truncated_mean(global float *samples, uint count) {
    const uint kept = rint(KEPT_SHARE * count);
    partition(samples, count, kept);
    float sum = 0;
    for (uint index = 0; index < kept; index++) {
        sum += samples[index];
    }
    return kept > 0 ? sum / kept : 0;
}
