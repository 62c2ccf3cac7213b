//! How far a measured flow goes, and in which steps.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::{Action, Boundary, Flowed, Scale, Scales, Storage};
use crate::Result;
use crate::error::ensure;
use crate::lattice::field::geometry::TIME;
use crate::lattice::{Lattice, Real};

const MOST_STEPS: f64 = 1e6;
const TOLERANCES: RangeInclusive<f64> = 1e-9..=1e-2;

/// What [`GaugeField::measure_flow`](super::GaugeField::measure_flow) is to do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct FlowPlan {
    /// By default that with which the field has flowed so far, or else Wilson's.
    pub action: Option<Action>,
    /// The size of the steps, 0.02 by default. With a tolerance, that of the first.
    pub step: f64,
    /// For adaptive steps: about the relative error that they may leave in t₀.
    pub tolerance: Option<f64>,
    /// The flow time to reach. With `until` it is a limit, by default the time at which the radius of
    /// smoothing, √(8t), is twice the shortest extent.
    pub time: Option<f64>,
    /// The flow stops once it has passed this scale.
    pub until: Option<Scale>,
    /// With `until`: how many times the scale's flow time it reaches at least. 1 by default.
    pub overshoot: f64,
    /// The first and last time slice of the E that sets the scales. By default all, or with open
    /// boundaries the central half.
    pub slices: Option<[usize; 2]>,
}

impl Default for FlowPlan {
    fn default() -> Self {
        Self {
            action: None,
            step: 0.02,
            tolerance: None,
            time: None,
            until: None,
            overshoot: 1.0,
            slices: None,
        }
    }
}

impl FlowPlan {
    /// Refuses what no field could do.
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.time.is_some() || self.until.is_some(),
            "the flow needs a time or a scale to reach"
        );
        let time = self.time.unwrap_or(0.0);
        ensure!(time >= 0.0, "the time is {time}, but must be 0 or more");
        self.action.unwrap_or(Action::Wilson).check_step(self.step)?;
        // No scale is reached much before t = 1.
        let steps = (self.time.unwrap_or(1.0) / self.step).round();
        ensure!(steps <= MOST_STEPS, "{steps} steps are past the limit of {MOST_STEPS}");
        if let Some(tolerance) = self.tolerance {
            let (least, most) = TOLERANCES.into_inner();
            ensure!(
                TOLERANCES.contains(&tolerance),
                "the tolerance is {tolerance}, not from {least:e} to {most}"
            );
        }
        let [first, last] = self.slices.unwrap_or_default();
        ensure!(first <= last, "the slices {first} to {last} are in falling order");
        Ok(())
    }

    /// Where the flow starts for a field with this [`Metadata::flow`](super::Metadata::flow).
    ///
    /// # Errors
    /// If that has another action, or is past the time to reach.
    pub fn start(&self, flowed: Option<Flowed>) -> Result<Flowed> {
        let action = self.action.unwrap_or(Action::Wilson);
        let unflowed = Flowed { action, time: 0.0, scales: Scales { t0: None, w0: None } };
        let start @ Flowed { action, time, .. } =
            flowed.filter(|flow| flow.time > 0.0).unwrap_or(unflowed);
        ensure!(
            self.action.is_none_or(|given| given == action),
            "it has flowed to t = {time} with --action {action}, and can go on only with that"
        );
        let end = self.time.unwrap_or(time);
        ensure!(
            end >= time,
            "it has flowed to t = {time} already, and --time {end} is the time to reach"
        );
        Ok(start)
    }

    /// The flow time beyond which it does not go on `lattice`.
    pub fn end(&self, lattice: Lattice) -> f64 {
        let shortest = lattice.extents().into_iter().min().unwrap_or_default() as f64;
        self.time.unwrap_or((2.0 * shortest).powi(2) / 8.0)
    }

    /// The most device memory that a field on `lattice` takes while it flows with `action`.
    pub fn bytes<T: Real>(&self, lattice: Lattice, action: Action) -> u64 {
        let [links, two_rows] =
            [Storage::Full, Storage::TwoRows].map(|storage| storage.bytes::<T>(lattice.volume()));
        // Forces take less than half of what links do.
        let copies = links + links / 2;
        let products = if action == Action::Symanzik { links + two_rows } else { 0 };
        links + products + copies * if self.tolerance.is_some() { 2 } else { 1 }
    }

    /// The first and last slice of the E that sets the scales.
    pub(super) fn window(&self, lattice: Lattice, in_time: Boundary) -> Result<[usize; 2]> {
        let slices = lattice.extents()[TIME];
        let inner = in_time.inner_slices(slices);
        let margin = if in_time == Boundary::Open { inner.start.max(slices / 4) } else { 0 };
        let window @ [first, last] = self.slices.unwrap_or([margin, slices - 1 - margin]);
        ensure!(
            inner.contains(&first) && inner.contains(&last),
            "the slices {first} to {last} are not within {} to {}, where E is defined with {in_time} time",
            inner.start,
            inner.end - 1
        );
        Ok(window)
    }
}
