//! Measured flows, and the errors of ensembles.

use std::ops::ControlFlow;

use hepcl::lattice::{
    Action, Boundary, Ensemble, Estimate, FlowHistory, FlowPlan, FlowStep, Scale, Scales,
};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::chain::cold;
use crate::common::{assert_fails, device_contexts, random};
use crate::links::assert_close;

/// A chain of unit variance whose autocorrelation falls by `memory` in each step.
fn correlated(memory: f64, count: usize, seed: u64) -> Vec<f64> {
    let mut random = random(seed);
    let mut value: f64 = random.sample(StandardNormal);
    let mut next = || {
        value = memory * value
            + (1.0 - memory * memory).sqrt() * random.sample::<f64, _>(StandardNormal);
        value
    };
    (0..count).map(|_| next()).collect()
}

#[test]
fn errors_allow_for_autocorrelation() {
    const CHAINS: u64 = 400;
    for (memory, count) in [(0.0, 30), (0.5, 200), (0.9, 2000)] {
        let found = Vec::from_iter(
            (0..CHAINS).map(|seed| Estimate::of_mean(&correlated(memory, count, seed))),
        );
        let mean = |part: fn(&Estimate) -> f64| found.iter().map(part).sum::<f64>() / CHAINS as f64;
        let tau = (1.0 + memory) / (1.0 - memory) / 2.0;
        let scatter = mean(|own| own.value * own.value).sqrt();
        assert_close([mean(|own| own.error) / scatter, mean(|own| own.tau) / tau], [1.0; 2], 0.2);
    }
    assert!(Estimate::of_mean(&[2.0]).error.is_nan());
    assert_eq!([[1.0, 3.0], [2.0, 2.0]].map(|two| Estimate::of_mean(&two).error), [1.0, 0.0]);
}

/// With t²E = `slope` t, which has t₀ = w₀² = 0.3 / `slope`, and Q = t.
fn linear(slope: f64, step: f64) -> FlowHistory {
    let at = |t: f64| {
        let (energy, slices) = (slope / t.max(step), Vec::new);
        FlowStep {
            t,
            plaquette: 1.0,
            energy,
            window_energy: energy,
            charge: t,
            slice_energies: slices(),
            slice_charges: slices(),
        }
    };
    let steps = (0..(4.0 / step) as usize).map(|count| at(count as f64 * step)).collect();
    let (action, boundary, scales) =
        (Action::Wilson, Boundary::Periodic, Scales { t0: None, w0: None });
    FlowHistory { dims: [4; 4], action, boundary, window: [0, 3], steps, scales }
}

#[test]
fn the_scales_come_from_the_mean_energy_whatever_the_steps() {
    let slopes = Vec::from_iter(correlated(0.6, 100, 1).iter().map(|noise| 0.1 + 0.02 * noise));
    let flows = Vec::from_iter(
        slopes
            .iter()
            .zip([0.1, 0.07, 0.13].iter().cycle())
            .map(|(&slope, &step)| linear(slope, step)),
    );
    let (ensemble, slope) = (Ensemble::new(&flows).unwrap(), Estimate::of_mean(&slopes));
    let [t0, w0] = [Scale::T0, Scale::W0].map(|scale| ensemble.scale(scale).unwrap());
    let (time, relative) = (0.3 / slope.value, slope.error / slope.value);
    assert_close([t0.value, t0.error, t0.tau], [time, time * relative, slope.tau], 1e-9);
    assert_close([w0.value, w0.error], [time.sqrt(), time.sqrt() * relative / 2.0], 1e-9);
    assert!(ensemble.charges().iter().all(|charge| (charge - ensemble.end()).abs() < 1e-12));

    let open = FlowHistory { boundary: Boundary::Open, ..linear(0.1, 0.1) };
    assert_fails(Ensemble::new([&flows[0], &open]), "with open time");
    assert!(Ensemble::new([&linear(0.01, 0.1)]).unwrap().scale(Scale::T0).is_none());
}

#[test]
fn adaptive_steps_reach_t0_in_a_third_of_the_steps() {
    // So small a field may have no t₀. This one has, and so few updates give it on every device.
    let mut chain = cold::<f64>(&device_contexts()[0], [8; 4], 5.8, 3);
    let links = chain.update(8).and_then(|()| chain.links()).unwrap();
    let flow = |plan: FlowPlan| {
        let plan = FlowPlan { until: Some(Scale::T0), ..plan };
        let history =
            links.try_clone().unwrap().measure_flow(&plan, |_| ControlFlow::Continue(())).unwrap();
        (history.scales.t0.unwrap(), Vec::from_iter(history.steps.iter().map(|step| step.t)))
    };
    let (t0, times) = flow(FlowPlan::default());
    assert!(times[times.len() - 3] < t0 && t0 <= times[times.len() - 2]);
    // The second starts with a step that has to be undone.
    for (tolerance, step) in [(1e-4, 0.02), (1e-4, 0.15), (1e-2, 0.02)] {
        let (found, own_times) =
            flow(FlowPlan { tolerance: Some(tolerance), step, ..Default::default() });
        assert_close([found / t0], [1.0], tolerance);
        assert!(3 * own_times.len() < times.len(), "{own_times:?}");
        assert!(
            own_times[1] < 0.15
                && own_times.windows(2).all(|pair| pair[1] - pair[0] < 0.15 + 1e-12)
        );
    }
}
