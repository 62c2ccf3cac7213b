//! The gradient flow and stout smearing.

use std::array::from_fn;

use super::boundary::Deviations;
use super::exchange::Rows;
use super::kernels::{Scheme, Smoother, Stage};
use super::{Action, Boundaries, Boundary, GaugeField};
use crate::error::ensure;
use crate::lattice::field::geometry::{DIRECTION_NAMES, DIRECTIONS, TIME};
use crate::lattice::{Partition, Real};
use crate::{Error, Result, team};

/// Far beyond what smooths.
const LARGEST_RHO: f64 = 1.0;

/// Lüscher's third-order Runge-Kutta step. Each stage has how much of the force it remembers, the
/// weight with which it moves the links, and its force's share in the difference from a second-order step.
const RUNGE_KUTTA: [[f64; 3]; 3] = [
    [0.0, 1.0 / 4.0, 5.0 / 4.0],
    [-17.0 / 32.0, 8.0 / 9.0, -2.0],
    [-32.0 / 27.0, 3.0 / 4.0, 3.0 / 4.0],
];

/// The action's error, in units of the links' rounding error or of their distance from SU(3).
const ACTION_ROUNDINGS: f64 = 16.0;

/// These run on OpenCL devices, and keep a second field and its forces there. The links must be
/// in SU(3), but may be antiperiodic in time, and for Wilson flow open.
impl<T: Real> GaugeField<T> {
    /// Advances the gradient flow by `steps` third-order Runge-Kutta steps of size `step`. A step
    /// above 0.15 for Wilson flow or 0.09 for Symanzik flow is taken in two halves, which are stable.
    ///
    /// # Errors
    /// [`Error::WrongResult`] if the action rises; the links are then those after that step.
    pub fn flow(&mut self, action: Action, step: f64, steps: usize) -> Result<()> {
        Partition::alone(self.lattice())?.flow(self, action, step, steps)
    }

    /// Smears all four directions at once, `steps` times, with the weight `rho`.
    pub fn stout(&mut self, rho: f64, steps: usize) -> Result<()> {
        Partition::alone(self.lattice())?.stout(self, rho, steps)
    }
}

impl Partition<'_> {
    /// [`GaugeField::flow`] of the whole lattice. Borders travel while the interior is computed.
    pub fn flow<T: Real>(
        &self,
        field: &mut GaugeField<T>,
        action: Action,
        step: f64,
        steps: usize,
    ) -> Result<()> {
        let scheme = self.prepare(field, action.check_step(step), action, false)?;
        let parts = action.parts_of(step);
        self.integrate(field, scheme, step / parts as f64, steps.saturating_mul(parts))
    }

    /// Takes one stable step, and measures its error: the root mean square over the links of their
    /// distance from a second-order step's. The step is undone if that is above `largest_error`.
    pub(super) fn try_step<T: Real>(
        &self,
        field: &mut GaugeField<T>,
        action: Action,
        step: f64,
        largest_error: f64,
    ) -> Result<f64> {
        let scheme = self.prepare(field, action.check_step(step), action, true)?;
        let before = (field.metadata.clone(), field.deviations.clone(), field.data_bits);
        self.integrate(field, scheme, step, 1)?;
        let smoother = field.smoother.as_mut().expect("a prepared field");
        let sum = self.sum(smoother.squared_error::<T>())?[0];
        let error = (sum / (DIRECTIONS * self.whole().volume()) as f64).sqrt();
        if error > largest_error {
            smoother.undo_step(&mut field.links);
            (field.metadata, field.deviations, field.data_bits) = before;
        }
        Ok(error)
    }

    /// Takes the steps as they are, on a field that is prepared.
    fn integrate<T: Real>(
        &self,
        field: &mut GaugeField<T>,
        Scheme { action, time, .. }: Scheme,
        step: f64,
        steps: usize,
    ) -> Result<()> {
        // A shorter step overshoots no mode, so it goes down the gradient and needs no measuring.
        let may_rise = steps > 0 && step * action.fastest_rate() > 1.0;
        let mut watched = None;
        if may_rise {
            let rounding = self.merge_deviations(field)?.su3_deviation + T::epsilon().as_();
            watched =
                Some((self.action(field, action, time, Ok(()))?, ACTION_ROUNDINGS * rounding));
        }
        let mut so_far = Ok(());
        for _ in 0..steps {
            so_far = self.smooth(field, &runge_kutta(step), so_far);
            field.metadata.note_flow(action, step);
            let Some((lowest, error)) = &mut watched else { continue };
            match self.action(field, action, time, std::mem::replace(&mut so_far, Ok(())))? {
                now if now <= *lowest + *error => *lowest = lowest.min(now),
                now => {
                    return Err(Error::WrongResult(format!(
                        "the action rose from {lowest:.6e} to {now:.6e} for each plaquette, so a \
                         step of {step} is unstable on this field; take a smaller one"
                    )));
                }
            }
        }
        team::agree(self.team, so_far)
    }

    /// [`GaugeField::stout`] of the whole lattice.
    pub fn stout<T: Real>(&self, field: &mut GaugeField<T>, rho: f64, steps: usize) -> Result<()> {
        let check = || {
            ensure!(
                (0.0..=LARGEST_RHO).contains(&rho),
                "rho is {rho}, not from 0 to {LARGEST_RHO}"
            );
            Ok(())
        };
        let stages =
            [Stage { memory: 0.0, step: rho, weight: 1.0, error_weight: 0.0, is_last: true }];
        let Scheme { time, .. } = self.prepare(field, check(), Action::Wilson, false)?;
        ensure!(
            time.boundary != Boundary::Open,
            "stout smearing is not defined with open boundaries"
        );
        let mut so_far = Ok(());
        for _ in 0..steps {
            field.metadata.note_smearing();
            so_far = self.smooth(field, &stages, so_far);
        }
        team::agree(self.team, so_far)
    }

    /// Agrees that the field can flow with `action`, and that `checked` is fine.
    pub(super) fn prepare<T: Real>(
        &self,
        field: &mut GaugeField<T>,
        checked: Result<()>,
        action: Action,
        is_adaptive: bool,
    ) -> Result<Scheme> {
        let time = self.time_of(field, checked)?;
        let scheme = Scheme { action, time, is_adaptive };
        ensure!(
            time.boundary != Boundary::Open || action == Action::Wilson,
            "Symanzik flow is not defined with open boundaries; Wilson flow is"
        );
        let ready = self.check_borders_follow(field, action.reach()).and_then(|()| {
            // Nothing that can run out happens once the links have begun to change.
            let smoother = field.smoother.take().filter(|smoother| smoother.scheme == scheme);
            let smoother = smoother.map_or_else(|| Smoother::new::<T>(&field.links, scheme), Ok)?;
            field.smoother.insert(smoother).programs::<T>()?;
            self.prepare_halo(field, halo_rows(time.boundary))
        });
        team::agree(self.team, ready).map(|()| scheme)
    }

    fn check_borders_follow<T: Real>(&self, field: &GaugeField<T>, reach: usize) -> Result<()> {
        let border = field.lattice().interior().origin;
        for (mu, name) in DIRECTION_NAMES.into_iter().enumerate() {
            ensure!(
                border[mu] == 0 || border[mu] >= reach,
                "Symanzik flow needs {reach} sites inside and in the border along {name}; among \
                 ranks, use fewer along {name}"
            );
            ensure!(
                self.is_cut(mu) || field.is_border_given[mu] == [false; 2],
                "the border along {name} was given, so it cannot follow the links; use a Partition"
            );
        }
        Ok(())
    }

    /// After an error `so_far`, it only keeps the neighbours from waiting.
    fn smooth<T: Real>(
        &self,
        field: &mut GaugeField<T>,
        stages: &[Stage],
        mut so_far: Result<()>,
    ) -> Result<()> {
        let (shell, core) = self.shell_and_core(field.lattice());
        let mut smoother = field.smoother.take().expect("a prepared field");
        let in_time = smoother.scheme.time.boundary;
        for stage in stages {
            let begun = so_far.and_then(|()| {
                smoother.begin_stage::<T>(&mut field.links)?;
                shell
                    .iter()
                    .try_for_each(|&sites| smoother.run::<T>(&mut field.links, stage, sites))
            });
            so_far = self.exchange(field, halo_rows(in_time), begun, |links| {
                smoother.run::<T>(links, stage, core)
            });
            smoother.end_stage(stage);
        }
        field.smoother = Some(smoother);
        // The last stage has taken the links back to SU(3).
        let along =
            from_fn(|mu| if mu == TIME && self.is_last(mu) { in_time } else { Boundary::Periodic });
        field.deviations =
            Deviations::of(Boundaries { along, su3_deviation: T::epsilon().as_() }).into();
        field.data_bits = T::BITS;
        so_far
    }
}

/// Two rows do not tell a link's sign.
fn halo_rows(in_time: Boundary) -> Rows {
    if in_time == Boundary::Antiperiodic { Rows::AsStored } else { Rows::Two }
}

fn runge_kutta(step: f64) -> [Stage; RUNGE_KUTTA.len()] {
    from_fn(|index| {
        let [memory, weight, error_weight] = RUNGE_KUTTA[index];
        Stage { memory, step, weight, error_weight, is_last: index + 1 == RUNGE_KUTTA.len() }
    })
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::*;
    use crate::Context;
    use crate::lattice::{Lattice, Storage};

    /// Steps that [`GaugeField::flow`] would halve.
    fn whole_steps(
        field: &mut GaugeField<f64>,
        action: Action,
        step: f64,
        steps: usize,
    ) -> Result<()> {
        let alone = Partition::alone(field.lattice())?;
        let scheme = alone.prepare(field, Ok(()), action, false)?;
        alone.integrate(field, scheme, step, steps)
    }

    #[test]
    fn a_rising_action_is_an_error() {
        let (context, lattice) = (Context::auto().unwrap(), Lattice::new([4; 4]).unwrap());
        for (action, step) in [(Action::Symanzik, 0.1), (Action::Wilson, 0.17)] {
            let mut field = GaugeField::random(&context, lattice, Storage::Full, 1).unwrap();
            let error = whole_steps(&mut field, action, step, 300).unwrap_err();
            assert!(error.to_string().contains("the action rose"), "{error}");
        }
    }

    /// MILC's steps of 0.1 are unstable, but its table ends before that shows.
    #[test]
    #[ignore = "needs HEPCL_REFERENCE_DATA"]
    fn milcs_symanzik_flow() {
        let folder = PathBuf::from(std::env::var_os("HEPCL_REFERENCE_DATA").unwrap()).join("gauge");
        let text = std::fs::read_to_string(folder.join("further-answers.md")).unwrap();
        let section = text.split("\n## ").find(|part| part.starts_with("milc_be_4x4x4x8")).unwrap();
        let row = |line: &str| {
            Vec::from_iter(line.split('|').filter_map(|cell| cell.trim().parse().ok()))
        };
        let table: Vec<[f64; 4]> =
            section.lines().filter_map(|line| row(line).try_into().ok()).collect();
        assert_eq!(table.len(), 11);
        for device in 0..crate::Device::all().len() {
            let context = Context::open(&device.to_string()).unwrap();
            let mut links = GaugeField::read(&context, folder.join("milc_be_4x4x4x8")).unwrap();
            for &[t, temporal, spatial, charge] in &table {
                whole_steps(&mut links, Action::Symanzik, 0.1, (t > 0.0).into()).unwrap();
                let clover = links.clover().unwrap();
                assert!((clover.energy / (temporal + spatial) - 1.0).abs() <= 1e-5, "{t}");
                assert!((clover.charge - charge).abs() <= 1e-7, "{t}");
            }
        }
    }
}
