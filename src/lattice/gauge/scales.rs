//! The scales t₀ and w₀ of the gradient flow.

/// The value of t²E at t₀, and of t d(t²E)/dt at w₀².
const REFERENCE: f64 = 0.3;
/// The points of a cubic.
const POINTS: usize = 4;

/// The flow's scales in lattice units. One that the flow has not reached is `None`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scales {
    /// The first t at which t²E reaches 0.3.
    pub t0: Option<f64>,
    /// The root of the first t at which t d(t²E)/dt reaches 0.3.
    pub w0: Option<f64>,
}

impl Scales {
    /// From pairs of a time and the energy density, in rising order of time. Between two times, t²E is
    /// taken to be the cubic through the nearest four.
    pub fn of(energies: &[(f64, f64)]) -> Self {
        let curve: Vec<_> = energies.iter().map(|&(t, energy)| (t, t * t * energy)).collect();
        let t0 = first_crossing(&curve, |points, t| interpolate(points, t).0);
        let w0 = first_crossing(&curve, |points, t| t * interpolate(points, t).1).map(f64::sqrt);
        Self { t0, w0 }
    }
}

fn first_crossing(curve: &[(f64, f64)], value: impl Fn(&[(f64, f64)], f64) -> f64) -> Option<f64> {
    let count = POINTS.min(curve.len());
    let around =
        |end: usize| &curve[end.saturating_sub(POINTS / 2).min(curve.len() - count)..][..count];
    let end = (1..curve.len()).find(|&end| value(around(end), curve[end].0) >= REFERENCE)?;
    let (mut low, mut high) = (curve[end - 1].0, curve[end].0);
    if end == 1 && value(around(end), low) > REFERENCE {
        return None;
    }
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = low.midpoint(high);
        *(if value(around(end), middle) < REFERENCE { &mut low } else { &mut high }) = middle;
    }
    Some(high)
}

/// The value and the derivative of the polynomial through `points`, by Neville's scheme.
fn interpolate(points: &[(f64, f64)], t: f64) -> (f64, f64) {
    let [(first, _), .., (last, _)] = *points else { return (points[0].1, 0.0) };
    let [left, right] =
        [&points[..points.len() - 1], &points[1..]].map(|part| interpolate(part, t));
    let blend = |left: f64, right: f64| ((last - t) * left + (t - first) * right) / (last - first);
    (blend(left.0, right.0), blend(left.1, right.1) + (right.0 - left.0) / (last - first))
}
