//! The sizes of a measured flow's steps.

use super::{Action, FlowPlan, GaugeField};
use crate::Result;
use crate::error::ensure;
use crate::lattice::{Partition, Real};

/// A step's error, for each unit of the relative error that such steps leave in t₀.
const ERROR_PER_TOLERANCE: f64 = 16.0;
/// The next step aims at this share of the longest that the latest error would allow.
const SAFETY: f64 = 0.9;
const MOST_GROWTH: f64 = 2.0;
/// A step that has to be shorter is swamped by rounding.
const SHORTEST_STEP: f64 = 1e-5;
/// A share of a step that can only be left over by rounding.
const NEGLIGIBLE: f64 = 1e-6;

pub(super) struct Stepper {
    action: Action,
    /// The size of the next step.
    step: f64,
    /// For adaptive steps.
    largest_error: Option<f64>,
    end: f64,
    pub time: f64,
}

impl Stepper {
    pub fn new(plan: &FlowPlan, action: Action, time: f64, end: f64) -> Self {
        let largest_error = plan.tolerance.map(|tolerance| ERROR_PER_TOLERANCE * tolerance);
        Self { action, step: plan.step, largest_error, end, time }
    }

    pub fn is_at_end(&self) -> bool {
        self.end - self.time <= NEGLIGIBLE * self.step
    }

    /// Takes one step, which is shorter if that ends the flow on time.
    pub fn advance<T: Real>(
        &mut self,
        partition: &Partition,
        field: &mut GaugeField<T>,
    ) -> Result<()> {
        let step = match self.largest_error {
            Some(largest_error) => self.adapt(partition, field, largest_error)?,
            None => {
                let step = self.step.min(self.end - self.time);
                partition.flow(field, self.action, step, 1).map(|()| step)?
            }
        };
        // Three steps of 0.1 end at 0.3, to the digits that anyone gives.
        self.time = rounded(self.time + step, 15);
        if self.is_at_end() {
            self.time = self.end;
        }
        Ok(())
    }

    /// Tries steps until one is accurate enough, and returns its size.
    fn adapt<T: Real>(
        &mut self,
        partition: &Partition,
        field: &mut GaugeField<T>,
        largest_error: f64,
    ) -> Result<f64> {
        loop {
            let step = self.step.min(self.action.longest_step()).min(self.end - self.time);
            let error = partition.try_step(field, self.action, step, largest_error)?;
            // The error goes as the step's cube. Two digits are the same on every device and grid.
            let growth = (SAFETY * (largest_error / error).cbrt()).min(MOST_GROWTH);
            self.step = rounded(step * growth, 2);
            if error <= largest_error {
                return Ok(step);
            }
            ensure!(
                self.step >= SHORTEST_STEP,
                "no step at t = {} meets the tolerance; give a larger one",
                self.time
            );
        }
    }
}

/// To that many significant digits.
fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.0$e}", digits - 1).parse().unwrap_or(value)
}
