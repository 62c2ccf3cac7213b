//! The gradient flow and stout smearing.

use super::exchange::Rows;
use super::kernels::{Smoother, Stage};
use super::{Action, GaugeField};
use crate::error::ensure;
use crate::lattice::field::geometry::DIRECTION_NAMES;
use crate::lattice::{Partition, Real};
use crate::{Error, Result, team};

/// Far beyond what smooths.
const LARGEST_RHO: f64 = 1.0;

/// Lüscher's third-order Runge-Kutta step, as how much of the force each stage remembers, and the
/// weight with which it moves the links.
const RUNGE_KUTTA: [[f64; 2]; 3] =
    [[0.0, 1.0 / 4.0], [-17.0 / 32.0, 8.0 / 9.0], [-32.0 / 27.0, 3.0 / 4.0]];

/// The action's error, in units of the links' rounding error or of their distance from SU(3).
const ACTION_ROUNDINGS: f64 = 16.0;

/// These run on OpenCL devices, and keep a second field and its forces there. They refuse links that
/// are not in SU(3), and name open boundaries and an antiperiodic sign.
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
        self.prepare(field, action.check_step(step), action)?;
        let parts = action.parts_of(step);
        self.integrate(field, action, step / parts as f64, steps.saturating_mul(parts))
    }

    /// Takes the steps as they are, on a field that is prepared.
    fn integrate<T: Real>(
        &self,
        field: &mut GaugeField<T>,
        action: Action,
        step: f64,
        steps: usize,
    ) -> Result<()> {
        // A shorter step overshoots no mode, so it goes down the gradient and needs no measuring.
        let may_rise = steps > 0 && step * action.fastest_rate() > 1.0;
        let mut watched = None;
        if may_rise {
            let rounding = self.su3_deviation(field)? + T::epsilon().as_();
            watched = Some((self.action(field, action, Ok(()))?, ACTION_ROUNDINGS * rounding));
        }
        let mut so_far = Ok(());
        for _ in 0..steps {
            so_far = self.smooth(field, &runge_kutta(action, step), so_far);
            field.metadata.note_flow(action, step);
            let Some((lowest, error)) = &mut watched else { continue };
            match self.action(field, action, std::mem::replace(&mut so_far, Ok(())))? {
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
            [Stage { action: Action::Wilson, memory: 0.0, step: rho, weight: 1.0, is_last: true }];
        self.prepare(field, check(), Action::Wilson)?;
        let mut so_far = Ok(());
        for _ in 0..steps {
            field.metadata.note_smearing();
            so_far = self.smooth(field, &stages, so_far);
        }
        team::agree(self.team, so_far)
    }

    /// Agrees that the field can flow with `action`, and that `checked` is fine.
    fn prepare<T: Real>(
        &self,
        field: &mut GaugeField<T>,
        checked: Result<()>,
        action: Action,
    ) -> Result<()> {
        let (border, reach) = (field.lattice().interior().origin, action.reach());
        let ready = checked.and(self.check_box(field)).and_then(|()| field.check_su3(self.sites().origin)).and_then(|()| {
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
            // Nothing that can run out happens once the links have begun to change.
            let smoother = field.smoother.take().map_or_else(|| Smoother::new(&field.links), Ok)?;
            field.smoother.insert(smoother).program::<T>(action)?;
            self.prepare_halo(field, Rows::Two)
        });
        self.check_exchanged(field, ready)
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
        for stage in stages {
            let begun = so_far.and_then(|()| {
                smoother.turn_over(&mut field.links);
                shell
                    .iter()
                    .try_for_each(|&sites| smoother.run::<T>(&mut field.links, stage, sites))
            });
            so_far = self
                .exchange(field, Rows::Two, begun, |links| smoother.run::<T>(links, stage, core));
        }
        field.smoother = Some(smoother);
        // The last stage has taken the links back to SU(3).
        (field.data_bits, field.deviation) = (T::BITS, T::epsilon().as_().into());
        so_far
    }
}

fn runge_kutta(action: Action, step: f64) -> [Stage; RUNGE_KUTTA.len()] {
    std::array::from_fn(|index| {
        let [memory, weight] = RUNGE_KUTTA[index];
        Stage { action, memory, step, weight, is_last: index + 1 == RUNGE_KUTTA.len() }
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
        alone.prepare(field, Ok(()), action)?;
        alone.integrate(field, action, step, steps)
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
