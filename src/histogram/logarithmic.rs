//! The edges of bins whose widths grow by a constant factor.

use std::iter::successors;
use std::sync::Arc;

use dashu_float::FBig;
use dashu_float::round::mode::HalfEven;

use super::Number;

/// So many that the roundings of all steps stay far below a double's. The system's `pow` would miss
/// powers of ten, and differ between machines.
const BITS: usize = 128;

/// Both bounds must be positive and finite.
pub(super) fn edges(bins: usize, start: Number, end: Number) -> Arc<[Number]> {
    let [low, high] = [start, end].map(|bound| {
        let exact = bound.exact();
        let numerator = FBig::<HalfEven>::from_parts(exact.numerator, exact.exponent as isize);
        numerator.with_precision(BITS).value() / exact.divisor
    });
    let factor = ((high / &low).ln() / bins).exp();
    let inner = successors(Some(low), |edge| Some(edge * &factor)).take(bins).skip(1);
    let inner = inner.map(|edge| Number::Real(edge.to_f64().value()));
    [start].into_iter().chain(inner).chain([end]).collect()
}
