//! The gradient flow and stout smearing.

use super::GaugeField;
use super::kernels::Stage;
use super::su3::{self, Link};
use crate::error::ensure;
use crate::lattice::geometry::{DIRECTION_NAMES, DIRECTIONS, TIME};
use crate::lattice::{Partition, Real};
use crate::{Error, Result};

/// Far beyond the rounding of single precision, and far below any other cause.
const SU3_TOLERANCE: f64 = 1e-4;
/// Far beyond what smooths.
const LARGEST_RHO: f64 = 1.0;

/// Lüscher's third-order Runge-Kutta step, as how much of the force each stage remembers, and the
/// weight with which it moves the links.
const RUNGE_KUTTA: [[f64; 2]; 3] =
    [[0.0, 1.0 / 4.0], [-17.0 / 32.0, 8.0 / 9.0], [-32.0 / 27.0, 3.0 / 4.0]];

/// The action whose gradient is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Plaquettes.
    Wilson,
    /// Plaquettes and rectangles, with the tree-level c₁ = -1/12.
    Symanzik,
}

impl Action {
    /// Refuses a step with which the integrator would amplify the roughest modes of a smooth field.
    pub fn check_step(self, step: f64) -> Result<()> {
        let largest = if self == Self::Wilson { 0.157 } else { 0.117 };
        ensure!(
            step > 0.0 && step <= largest,
            "the step is {step}, but {self:?} flow is stable only from 0 to {largest}"
        );
        Ok(())
    }

    /// The most sites that its paths go from a link's.
    pub fn reach(self) -> usize {
        if self == Self::Wilson { 1 } else { 2 }
    }
}

/// These run on OpenCL devices, and keep a second field and its forces there. They refuse links that
/// are not in SU(3), and name open boundaries and an antiperiodic sign.
impl<T: Real> GaugeField<T> {
    /// Advances the gradient flow by `steps` third-order Runge-Kutta steps of size `step`.
    pub fn flow(&mut self, action: Action, step: f64, steps: usize) -> Result<()> {
        Partition::alone(self.lattice())?.flow(self, action, step, steps)
    }

    /// Smears all four directions at once, `steps` times, with the weight `rho`.
    pub fn stout(&mut self, rho: f64, steps: usize) -> Result<()> {
        Partition::alone(self.lattice())?.stout(self, rho, steps)
    }

    /// `origin` is that of its sites in the whole lattice.
    pub(super) fn check_su3(&self, origin: [usize; DIRECTIONS]) -> Result<()> {
        if self.slabs.context.is_host() {
            return Err(Error::Unsupported(
                "flow, charge and smearing need an OpenCL device; on a CPU, install PoCL".into(),
            ));
        }
        if *self
            .deviation
            .get_or_try_init(|| self.link_summary().map(|links| links.su3_deviation))?
            <= SU3_TOLERANCE
        {
            return Ok(());
        }
        // Boundary conditions are kept in the last slice.
        for t in (0..self.lattice().extents()[TIME]).rev() {
            let mut slice = self.lattice().interior().slice(t);
            let links = self.sites(slice)?;
            (slice.origin, slice.origin[TIME]) = (origin, origin[TIME] + t);
            for (index, link) in links.as_flattened().iter().enumerate() {
                let (site, mu) = (slice.site(index / DIRECTIONS), index % DIRECTIONS);
                if let Some(cause) = fault(su3::from_rows(link), mu) {
                    let name = DIRECTION_NAMES[mu];
                    return Err(Error::Invalid(format!(
                        "the {name} link at {site:?} {cause}; flow, charge and smearing need periodic SU(3) links"
                    )));
                }
            }
        }
        Ok(())
    }
}

fn fault(link: Link, mu: usize) -> Option<String> {
    let deviation = |link| su3::squared_deviation(&link).sqrt();
    Some(match deviation(link.map(|row| row.map(|entry| -entry))) <= SU3_TOLERANCE {
        _ if deviation(link) <= SU3_TOLERANCE => return None,
        _ if link == Link::default() => "is zero, as at an open boundary".into(),
        true if mu == TIME => "has an antiperiodic sign folded into it".into(),
        true => "has a staggered phase or an antiperiodic sign folded into it".into(),
        false => format!("is {:.1e} from SU(3)", deviation(link)),
    })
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
        let stages = RUNGE_KUTTA.iter().enumerate().map(|(index, &[memory, weight])| Stage {
            action,
            memory,
            step,
            weight,
            is_last: index + 1 == RUNGE_KUTTA.len(),
        });
        self.smooth(field, action.check_step(step), &Vec::from_iter(stages), steps)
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
        let stage =
            Stage { action: Action::Wilson, memory: 0.0, step: rho, weight: 1.0, is_last: true };
        self.smooth(field, check(), &[stage], steps)
    }

    fn smooth<T: Real>(
        &self,
        field: &mut GaugeField<T>,
        checked: Result<()>,
        stages: &[Stage],
        steps: usize,
    ) -> Result<()> {
        let (border, reach) = (field.lattice().interior().origin, stages[0].action.reach());
        let ready = checked.and_then(|()| field.check_su3(self.sites().origin)).and_then(|()| {
            for (mu, name) in DIRECTION_NAMES.into_iter().enumerate() {
                ensure!(border[mu] == 0 || border[mu] >= reach, "Symanzik flow needs {reach} sites inside and in the border along {name}; among ranks, use fewer along {name}");
                ensure!(self.is_cut(mu) || field.is_border_given[mu] == [false; 2], "the border along {name} was given, so it cannot follow the links; use a Partition");
            }
            // Nothing that can run out happens once the links have begun to change.
            field.launcher.with(|device| device.smoother.prepare(&field.slabs, stages))
        });
        self.check_exchanged(field, ready)?;

        let (shell, core) = self.shell_and_core(field.lattice());
        for stage in (0..steps).flat_map(|_| stages) {
            let run = |field: &mut GaugeField<T>, boxes: &[_]| {
                field.launcher.with(|device| device.smoother.run(&mut field.slabs, stage, boxes))
            };
            field.launcher.with(|device| device.smoother.turn_over(&mut field.slabs));
            let started = run(field, &shell);
            self.exchange(field, started, |field| run(field, &[core]))?;
        }
        if steps > 0 {
            field.data_bits = T::BITS;
        }
        Ok(())
    }
}
