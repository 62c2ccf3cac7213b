//! A flow with its measurements after every step.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::scales::Curve;
use super::stepper::Stepper;
use super::{Action, Boundary, Clover, FlowPlan, Flowed, GaugeField, Scale, Scales};
use crate::lattice::field::geometry::DIRECTIONS;
use crate::lattice::{Partition, Real};
use crate::{Result, team};

/// What is measured at one flow time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlowStep {
    /// The flow time.
    pub t: f64,
    /// As [`Plaquette::mean`](super::Plaquette::mean).
    pub plaquette: f64,
    /// As [`Clover::energy`], or over the plan's slices if it has any.
    pub energy: f64,
    /// The mean E over [`FlowHistory::window`], which sets the scales.
    pub window_energy: f64,
    /// As [`Clover::charge`].
    pub charge: f64,
    /// The mean E in each time slice.
    pub slice_energies: Vec<f64>,
    /// The charge in each time slice.
    pub slice_charges: Vec<f64>,
}

/// The measured flow of one field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlowHistory {
    /// The lattice's extents.
    pub dims: [usize; DIRECTIONS],
    /// The flow's action.
    pub action: Action,
    /// The links' boundary in time.
    pub boundary: Boundary,
    /// The first and last time slice of the E that sets the scales.
    pub window: [usize; 2],
    /// The measurements before the first step, and after each.
    pub steps: Vec<FlowStep>,
    /// The scales that the field has passed, in this flow or an earlier one.
    #[serde(flatten)]
    pub scales: Scales,
}

impl FlowHistory {
    /// The flow time that it has reached.
    pub fn end(&self) -> f64 {
        self.steps.last().map_or(0.0, |step| step.t)
    }

    fn energies(&self) -> impl Iterator<Item = (f64, f64)> {
        self.steps.iter().map(|step| (step.t, step.window_energy))
    }

    pub(super) fn curve(&self) -> Curve {
        Curve::of(self.energies())
    }

    /// Whether two of its times lie beyond `t`, so that further steps would change nothing there.
    fn is_settled_at(&self, t: f64) -> bool {
        self.steps.iter().rev().nth(1).is_some_and(|step| step.t >= t)
    }

    fn update_scales(&mut self, earlier: Scales) {
        let Scales { t0, w0 } = Scales::of(&Vec::from_iter(self.energies()));
        self.scales = Scales { t0: earlier.t0.or(t0), w0: earlier.w0.or(w0) };
    }

    fn has_passed(&self, scale: Scale, overshoot: f64) -> bool {
        self.scales
            .time(scale)
            .is_some_and(|t| self.is_settled_at(t) && self.end() >= overshoot * t)
    }
}

impl<T: Real> GaugeField<T> {
    /// Flows as `plan` says, and measures at the start and after every step. `watch` sees each
    /// measurement, and can end the flow there. It has the needs of [`Self::flow`].
    ///
    /// ```
    /// use std::ops::ControlFlow;
    /// use hepcl::lattice::{FlowPlan, GaugeField, Lattice, Scale, Storage};
    ///
    /// let (context, lattice) = (hepcl::Context::auto()?, Lattice::new([4; 4])?);
    /// let mut links = GaugeField::<f32>::random(&context, lattice, Storage::Full, 1)?;
    /// let plan = FlowPlan { until: Some(Scale::T0), ..Default::default() };
    /// let history = links.measure_flow(&plan, |_| ControlFlow::Continue(()))?;
    /// assert!(history.scales.t0.is_some_and(|t0| t0 < history.end()));
    /// # Ok::<(), hepcl::Error>(())
    /// ```
    pub fn measure_flow(
        &mut self,
        plan: &FlowPlan,
        watch: impl FnMut(&FlowStep) -> ControlFlow<()>,
    ) -> Result<FlowHistory> {
        Partition::alone(self.lattice())?.measure_flow(self, plan, watch)
    }
}

impl Partition<'_> {
    /// [`GaugeField::measure_flow`] of the whole lattice. Any rank's `watch` ends it for all.
    pub fn measure_flow<T: Real>(
        &self,
        field: &mut GaugeField<T>,
        plan: &FlowPlan,
        mut watch: impl FnMut(&FlowStep) -> ControlFlow<()>,
    ) -> Result<FlowHistory> {
        let start =
            team::agree(self.team, plan.check().and_then(|()| plan.start(field.metadata.flow)))?;
        let Flowed { action, time, scales } = start;
        // What the flow would refuse is refused before anything is shown.
        let boundary = self.prepare(field, Ok(()), action, plan.tolerance.is_some())?.time.boundary;
        let (dims, window) = (self.whole().extents(), plan.window(self.whole(), boundary)?);
        let mut history = FlowHistory { dims, action, boundary, window, steps: vec![], scales };
        let mut stepper = Stepper::new(plan, action, time, plan.end(self.whole()));
        loop {
            let step = self.measure_step(field, plan, stepper.time, window)?;
            let is_stopped = team::any(self.team, watch(&step).is_break());
            history.steps.push(step);
            let has_passed = plan.until.is_some_and(|scale| {
                history.update_scales(scales);
                history.has_passed(scale, plan.overshoot)
            });
            if is_stopped || has_passed || stepper.is_at_end() {
                break;
            }
            stepper.advance(self, field)?;
        }
        history.update_scales(scales);
        let flowed = Flowed { action, time: stepper.time, scales: history.scales };
        field.metadata.flow = (flowed.time > 0.0).then_some(flowed);
        Ok(history)
    }

    fn measure_step<T: Real>(
        &self,
        field: &GaugeField<T>,
        plan: &FlowPlan,
        t: f64,
        [first, last]: [usize; 2],
    ) -> Result<FlowStep> {
        let Clover { energy, charge, slice_energies, slice_charges } = self.clover(field)?;
        let window = &slice_energies[first..=last];
        let window_energy = window.iter().sum::<f64>() / window.len() as f64;
        let energy = if plan.slices.is_some() { window_energy } else { energy };
        let plaquette = self.plaquette(field)?.mean;
        Ok(FlowStep { t, plaquette, energy, window_energy, charge, slice_energies, slice_charges })
    }
}
