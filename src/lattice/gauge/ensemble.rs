//! The scales and the charge of an ensemble, from the flows of its fields.

use super::scales::{Curve, first_crossing};
use super::{FlowHistory, Scale};
use crate::error::ensure;
use crate::lattice::Estimate;
use crate::{Error, Result};

/// The flows of an ensemble's fields, in the order of their Markov chain. Their steps may differ.
#[derive(Clone, Debug)]
pub struct Ensemble<'a> {
    flows: Vec<&'a FlowHistory>,
    curves: Vec<Curve>,
    times: Vec<f64>,
}

impl<'a> Ensemble<'a> {
    /// # Errors
    /// If there are none, or [`FlowHistory::check_like`] refuses one.
    pub fn new(flows: impl IntoIterator<Item = &'a FlowHistory>) -> Result<Self> {
        let flows = Vec::from_iter(flows);
        let shortest = flows.iter().min_by(|a, b| a.end().total_cmp(&b.end()));
        let shortest = shortest.filter(|flow| !flow.steps.is_empty());
        let shortest =
            shortest.ok_or_else(|| Error::Invalid("the ensemble has no measurements".into()))?;
        flows.iter().try_for_each(|flow| flow.check_like(shortest))?;
        let curves = flows.iter().map(|flow| flow.curve()).collect();
        Ok(Self { times: shortest.curve().times(), flows, curves })
    }

    /// The flow times that all fields have reached: those of the shortest flow.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// The mean at `t` of what defines `scale`: t²E for t₀, and t d(t²E)/dt for w₀.
    pub fn condition(&self, scale: Scale, t: f64) -> Estimate {
        Estimate::of_mean(&Vec::from_iter(
            self.curves.iter().map(|curve| curve.condition(scale, t)),
        ))
    }

    /// The last of [`Self::times`].
    pub fn end(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    fn crossing(&self, scale: Scale, times: &[f64]) -> Option<f64> {
        first_crossing(times, |t| self.condition(scale, t).value)
    }

    /// Whether the flows go so far past `scale` that further steps would not change it.
    pub fn has_passed(&self, scale: Scale) -> bool {
        self.crossing(scale, &self.times[..self.times.len() - 1]).is_some()
    }

    /// t₀ or w₀ from the mean E, if all fields have flowed that far.
    pub fn scale(&self, scale: Scale) -> Option<Estimate> {
        /// The slope is taken over this share of the time.
        const DIFFERENCE: f64 = 1e-3;
        let (t, mean) = (self.crossing(scale, &self.times)?, |t| self.condition(scale, t).value);
        let slope = (mean(t) - mean(t * (1.0 - DIFFERENCE))) / (t * DIFFERENCE);
        let time = self.condition(scale, t).propagated(t, 1.0 / slope);
        Some(if scale == Scale::T0 { time } else { time.propagated(t.sqrt(), 0.5 / t.sqrt()) })
    }

    /// Each field's charge at [`Self::end`], linearly between its own times.
    pub fn charges(&self) -> Vec<f64> {
        let t = self.end();
        let charge = |flow: &&FlowHistory| {
            let next = flow.steps.partition_point(|step| step.t < t);
            let (before, after) = (&flow.steps[next.saturating_sub(1)], &flow.steps[next]);
            let share = if after.t > t { (after.t - t) / (after.t - before.t) } else { 0.0 };
            after.charge + share * (before.charge - after.charge)
        };
        self.flows.iter().map(charge).collect()
    }
}

impl FlowHistory {
    /// Refuses a flow that cannot be averaged with `other`.
    pub fn check_like(&self, other: &Self) -> Result<()> {
        let [own, other] = [self, other].map(|flow| {
            let Self { dims: [x, y, z, t], action, boundary, window: [first, last], steps, .. } = flow;
            let start = steps.first().map_or(0.0, |step| step.t);
            format!("{action} flow from t = {start} on {x}x{y}x{z}x{t} with {boundary} time and the slices {first} to {last}")
        });
        ensure!(own == other, "one ensemble cannot have both {own}, and {other}");
        Ok(())
    }
}
