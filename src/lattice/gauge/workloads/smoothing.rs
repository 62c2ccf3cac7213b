//! Flow workloads, named `OP/TYPE/LATTICE[/GRID]`; `docs/performance.md` lists the parts.

use std::array::from_fn;
use std::marker::PhantomData;

use super::wave::Wave;
use crate::lattice::field::geometry::DIRECTIONS;
use crate::lattice::field::mirrors::Mirrors;
use crate::lattice::gauge::su3::{self, Link};
use crate::lattice::gauge::{Action, GaugeField, Storage, kernels};
use crate::lattice::{Lattice, Partition, Real};
use crate::registry::Specialisation;
use crate::workload::input::generate;
use crate::workload::{Domain, Set, Trial, Workload};
use crate::{Context, Error, Result};

pub const DOMAIN: Domain = Domain {
    names,
    parse: |name| Case::<f32>::parse(name).or_else(|| Case::<f64>::parse(name)),
    known_case,
};

const SEED: u64 = 1;
const STEP: f64 = 0.01;
/// Its error is far above rounding.
const LONG_STEP: f64 = 0.06;

fn names(set: Set) -> Vec<String> {
    let names: &[&str] = match set {
        Set::Tiny => &[
            "flow/wilson/f64/3x2x2x3/1x1x2x2",
            "flow/symanzik/f32/3x2x2x3",
            "adaptive/wilson/f32/3x3x3x3",
            "action/symanzik/f32/3x3x3x3",
            "action/wilson/f64/3x3x3x3",
            "charge/f32/3x3x3x3",
            "charge/f64/3x3x3x3",
        ],
        Set::Default => &["flow/wilson/f64/16x16x16x16", "charge/f64/16x16x16x16"],
        Set::Large => &[
            "flow/wilson/f64/32x32x32x32",
            "flow/wilson/f32/32x32x32x32",
            "flow/symanzik/f64/32x32x32x32",
            "stout/f64/32x32x32x32",
            "charge/f64/32x32x32x32",
            "charge/f32/32x32x32x32",
            "borders/f64/32x32x32x32/1x1x1x2",
            "flow/wilson/f64/32x32x32x32/1x1x1x2",
            "borders/f64/32x32x32x32/1x2x2x2",
            "flow/wilson/f64/32x32x32x32/1x2x2x2",
            "borders/f64/32x32x32x32/2x2x4x4",
            "flow/wilson/f64/32x32x32x32/2x2x4x4",
        ],
    };
    names.iter().map(|&name| name.into()).collect()
}

fn known_case(program: &Specialisation) -> Option<String> {
    let action =
        if program.variant.get("HAS_RECTANGLES") == Some("1") { "symanzik" } else { "wilson" };
    let operation = match program.values.kernel().name {
        "gauge_smooth" => format!("flow/{action}"),
        "gauge_rectangles" => "flow/symanzik".into(),
        "gauge_step_error" => "adaptive/wilson".into(),
        "gauge_action" => format!("action/{action}"),
        "gauge_clover" => "charge".into(),
        _ => return None,
    };
    Some(format!("{operation}/f{}/3x3x3x3", program.variant.get("REAL_BITS")?))
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    Flow(Action),
    /// A step of Wilson flow, with its error.
    Adaptive,
    Action(Action),
    Stout,
    Charge,
    Borders,
}

#[derive(Clone)]
struct Case<T> {
    name: String,
    operation: Operation,
    lattice: Lattice,
    /// The ranks along each direction, of which this is one.
    grid: [usize; DIRECTIONS],
    real: PhantomData<T>,
}

impl<T: Real> Case<T> {
    fn parse(name: &str) -> Option<Box<dyn Workload>> {
        let (operation, extents) = name.split_once(&format!("/{}/", T::NAME))?;
        let (extents, grid) = Mirrors::split_grid(extents)?;
        let operation = match operation {
            "flow/wilson" => Operation::Flow(Action::Wilson),
            "flow/symanzik" => Operation::Flow(Action::Symanzik),
            "adaptive/wilson" => Operation::Adaptive,
            "action/wilson" => Operation::Action(Action::Wilson),
            "action/symanzik" => Operation::Action(Action::Symanzik),
            "stout" => Operation::Stout,
            "charge" => Operation::Charge,
            "borders" => Operation::Borders,
            _ => return None,
        };
        Some(Box::new(Self {
            name: name.into(),
            operation,
            lattice: extents.parse().ok()?,
            grid,
            real: PhantomData,
        }))
    }

    fn partition(&self) -> Result<Partition<'static>> {
        let border = match self.operation {
            Operation::Flow(action) | Operation::Action(action) => action.reach(),
            _ => 1,
        };
        Ok(Mirrors::partition(self.lattice, self.grid)?.with_border(border))
    }
}

impl<T: Real> Workload for Case<T> {
    fn name(&self) -> &str {
        &self.name
    }

    fn family(&self) -> String {
        let operation = match self.operation {
            Operation::Stout | Operation::Adaptive => Operation::Flow(Action::Wilson),
            other => other,
        };
        format!(
            "{operation:?} {}",
            kernels::class::<T>(&self.lattice, Storage::Full.link_numbers(), "")
        )
        .to_lowercase()
    }

    /// Two rows of each link are read, and written but for the last time; a force has 8 reals.
    fn bytes(&self) -> u64 {
        let reals = match self.operation {
            Operation::Flow(_) => 5 * 12 + 18 + 4 * 8,
            Operation::Adaptive => 5 * 12 + 18 + 10 * 8,
            Operation::Stout => 12 + 18,
            Operation::Action(_) | Operation::Charge => 12,
            Operation::Borders => 0,
        };
        (self.lattice.volume() * DIRECTIONS * reals * size_of::<T>()) as u64
    }

    fn prepare(&self, context: &Context) -> Result<Box<dyn Trial>> {
        let (wave, rotations) = (
            Wave::new(self.lattice),
            generate(self.lattice.volume(), SEED, |random, _| su3::random(random))?,
        );
        let field = GaugeField::unit(context, self.partition()?.lattice()?, Storage::Full)?;
        let mut trial = Smoothing { case: self.clone(), field, wave, rotations };
        trial.reset().map(|()| Box::new(trial) as _)
    }
}

struct Smoothing<T> {
    case: Case<T>,
    field: GaugeField<T>,
    wave: Wave,
    rotations: Vec<Link>,
}

impl<T: Real> Smoothing<T> {
    /// The links of one time slice of `wave`, rotated.
    fn slice(&self, wave: &Wave, t: usize) -> Result<Vec<su3::Site<T>>> {
        let whole = self.case.lattice.interior();
        let rotation = |site| &self.rotations[whole.index(site).unwrap_or_default()];
        generate(whole.slice_volume(), 0, |_, index| {
            let site = whole.slice(t).site(index);
            from_fn(|mu| {
                let end =
                    rotation(from_fn(|nu| (site[nu] + usize::from(nu == mu)) % whole.size[nu]));
                let back = su3::adjoint(end);
                su3::rounded(su3::product(
                    &su3::product(rotation(site), &wave.link(site, mu)),
                    &back,
                ))
            })
        })
    }

    fn action(&self, action: Action) -> Result<f64> {
        let partition = self.case.partition()?;
        partition.action(&self.field, action, partition.time_of(&self.field, Ok(()))?, Ok(()))
    }

    fn try_step(&mut self, step: f64, largest_error: f64) -> Result<f64> {
        self.case.partition()?.try_step(&mut self.field, Action::Wilson, step, largest_error)
    }

    fn reset(&mut self) -> Result<()> {
        let inside = self.field.lattice().interior();
        for t in 0..inside.size[3] {
            self.field.replace(inside.slice(t), &self.slice(&self.wave, t)?)?;
        }
        self.case.partition()?.fill_borders(&mut self.field)
    }
}

fn compare<T: Real>(what: &str, differences: impl IntoIterator<Item = f64>) -> Result<()> {
    match differences
        .into_iter()
        .find(|difference| difference.is_nan() || difference.abs() > 30.0 * T::epsilon().as_())
    {
        Some(difference) => Err(Error::WrongResult(format!("{what} is off by {difference:e}"))),
        None => Ok(()),
    }
}

impl<T: Real> Trial for Smoothing<T> {
    fn run(&mut self) -> Result<()> {
        let (partition, field) = (self.case.partition()?, &mut self.field);
        match self.case.operation {
            Operation::Flow(action) => partition.flow(field, action, STEP, 1),
            Operation::Adaptive => self.try_step(STEP, f64::INFINITY).map(drop),
            Operation::Action(action) => self.action(action).map(drop),
            Operation::Stout => partition.stout(field, STEP, 1),
            Operation::Charge => partition.clover(field).map(|_| ()),
            Operation::Borders => partition.fill_borders(field),
        }
    }

    fn check(&mut self) -> Result<()> {
        // Nothing is to be left from earlier runs.
        (self.field.smoother, self.field.halos) = Default::default();
        self.field.links.context.release_scratch();
        self.reset()?;
        let whole = self.field.lattice().interior();
        let expected = match self.case.operation {
            Operation::Flow(action) => self.wave.flowed(STEP, action.c1()),
            Operation::Action(action) => {
                return compare::<T>(
                    "the action",
                    [self.action(action)? - self.wave.action(action.c1())],
                );
            }
            Operation::Adaptive => {
                let error = self.try_step(LONG_STEP, 0.0)?;
                compare::<T>("a step's error", [error - self.wave.step_error(LONG_STEP)])?;
                self.wave.flowed(STEP, 0.0)
            }
            Operation::Stout => self.wave.moved(0.0, &[(STEP, &self.wave)]),
            // The clover reads the borders.
            Operation::Charge | Operation::Borders => {
                let (found, sites) = (self.field.clover()?, whole.slice_volume() as f64);
                let slices = self
                    .wave
                    .clover()
                    .into_iter()
                    .zip(found.slice_energies)
                    .zip(found.slice_charges);
                let differences = slices.flat_map(|((right, energy), charge)| {
                    [energy - right[0], charge / sites - right[1]]
                });
                return compare::<T>("a slice's energy or charge", differences);
            }
        };
        self.run()?;
        (0..whole.size[3]).try_for_each(|t| {
            let (found, expected) = (self.field.sites(whole.slice(t))?, self.slice(&expected, t)?);
            let pairs = bytemuck::cast_slice::<_, T>(&found)
                .iter()
                .zip(bytemuck::cast_slice::<_, T>(&expected));
            compare::<T>("a link", pairs.map(|(&a, &b)| (a - b).as_()))
        })
    }
}
