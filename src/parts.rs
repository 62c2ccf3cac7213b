//! Work that is cut into parts.

/// The greatest divisor of `whole` up to `most`.
pub fn divisor(whole: usize, most: usize) -> usize {
    (1..=most).rfind(|&part| whole.is_multiple_of(part)).unwrap_or(1)
}

/// The size of the fewest equal parts of `whole` that are no larger than `most`.
pub fn even_part(whole: usize, most: usize) -> usize {
    whole.div_ceil(whole.div_ceil(most.max(1)))
}
