//! Workloads named `solve/METHOD/LATTICE/KAPPA/BATCH[/UPDATES]`,
//! `propagator/LATTICE/KAPPA[/UPDATES]` and `mesons/TYPE/LATTICE`; `docs/performance.md` lists the
//! parts.

use std::marker::PhantomData;

use num_complex::Complex64;

use super::kernels::MESONS;
use super::propagator::SOURCES;
use super::{Channel, Correlators, Method, Propagator, Solver};
use crate::lattice::dirac::kernels::{SPINS, Spinor};
use crate::lattice::dirac::workloads::reference::{gamma, gamma5, widened};
use crate::lattice::field::geometry::{DIRECTIONS, TIME};
use crate::lattice::gauge::su3::COLOURS;
use crate::lattice::{
    Chain, Dirac, GaugeField, Lattice, Partition, Quark, Real, Shape, SpinorField, Storage,
};
use crate::workload::{Domain, Set, Trial, Workload};
use crate::{Context, Error, Result};

pub const DOMAIN: Domain = Domain {
    names,
    parse: |name| {
        Solve::parse(name)
            .map(|case| Box::new(case) as _)
            .or_else(|| Mesons::<f64>::parse(name))
            .or_else(|| Mesons::<f32>::parse(name))
    },
    // A solver's own kernels need none: the operator judges what they find.
    known_case: |program| {
        let bits = program.variant.get("REAL_BITS")?;
        (program.values.kernel().name == MESONS.name).then(|| format!("mesons/f{bits}/4x2x2x2"))
    },
};

const BETA: f64 = 6.0;
/// Its value at that β.
const CSW: f64 = 1.769;
const UPDATES: u64 = 200;
const SEED: u64 = 1;

fn names(set: Set) -> Vec<String> {
    let names: &[&str] = match set {
        Set::Tiny => &["solve/bicgstab/4x2x2x2/0.01/1/1", "mesons/f32/4x2x2x2"],
        Set::Default => &[],
        Set::Large => &[
            "solve/bicgstab/32x32x32x32/0.1320/1",
            "solve/bicgstab/32x32x32x32/0.1345/1",
            "solve/cg/32x32x32x32/0.1345/1",
            "solve/bicgstab/32x32x32x32/0.1320/12",
            "solve/bicgstab/32x32x32x32/0.1345/12",
            "solve/multigrid/32x32x32x32/0.1345/1",
            "solve/multigrid/32x32x32x32/0.1345/12",
            "propagator/32x32x32x32/0.1320",
            "propagator/32x32x32x32/0.1345",
            "mesons/f64/16x16x16x32",
        ],
    };
    names.iter().map(|&name| name.into()).collect()
}

#[derive(Clone)]
struct Solve {
    name: String,
    method: Method,
    shape: Shape,
    quark: Quark,
    updates: u64,
    /// Whether a run also builds the operator and the solver.
    has_set_up: bool,
}

impl Solve {
    fn parse(name: &str) -> Option<Self> {
        let parts = Vec::from_iter(name.split('/'));
        let (method, lattice, kappa, batch, rest) = match parts[..] {
            ["solve", method, lattice, kappa, batch, ref rest @ ..] => {
                (method.parse().ok()?, lattice, kappa, batch.parse().ok()?, rest)
            }
            ["propagator", lattice, kappa, ref rest @ ..] => {
                (Method::Auto, lattice, kappa, SOURCES, rest)
            }
            _ => return None,
        };
        let updates = match rest {
            [] => UPDATES,
            [updates] => updates.parse().ok()?,
            _ => return None,
        };
        Some(Self {
            name: name.into(),
            method,
            shape: Shape::wilson(lattice.parse().ok()?).ok()?.with_batch(batch).ok()?,
            quark: Quark { kappa: kappa.parse().ok()?, csw: CSW, ..Default::default() },
            updates,
            has_set_up: parts[0] == "propagator",
        })
    }

    fn prepare_in<T: Real>(&self, context: &Context, tolerance: f64) -> Result<Box<dyn Trial>> {
        let (shape, lattice) = (self.shape, self.shape.lattice());
        let cold = GaugeField::<T>::unit(context, lattice, Storage::TwoRows)?;
        let mut chain = Chain::new(&cold, BETA, SEED)?;
        chain.update(self.updates)?;
        let mut sources = SpinorField::zeros(context, shape)?;
        let numbers = Vec::from_iter((0..shape.batch()).map(|member| member % SOURCES));
        Partition::alone(lattice)?.write_points(&mut sources, [0; DIRECTIONS], &numbers)?;
        let (links, solutions) = (chain.links()?, SpinorField::zeros(context, shape)?);
        Ok(Box::new(Solves {
            case: self.clone(),
            links,
            solver: None,
            sources,
            solutions,
            tolerance,
        }))
    }
}

impl Workload for Solve {
    fn name(&self) -> &str {
        &self.name
    }

    /// Its kernels are tuned on the operator's and the linear algebra's own cases.
    fn is_tunable(&self) -> bool {
        false
    }

    /// The sources and the solutions. What lies between depends on the iterations.
    fn bytes(&self) -> u64 {
        2 * (self.shape.numbers() * size_of::<Complex64>()) as u64
    }

    fn prepare(&self, context: &Context) -> Result<Box<dyn Trial>> {
        match context.target().capabilities.doubles {
            true => self.prepare_in::<f64>(context, 1e-10),
            false => self.prepare_in::<f32>(context, 1e-5),
        }
    }
}

struct Solves<T: Real> {
    case: Solve,
    links: GaugeField<T>,
    solver: Option<Solver<'static, T>>,
    sources: SpinorField<T>,
    solutions: SpinorField<T>,
    tolerance: f64,
}

impl<T: Real> Trial for Solves<T> {
    fn run(&mut self) -> Result<()> {
        let Solve { name, method, quark, has_set_up, .. } = &self.case;
        let mut solver = match self.solver.take().filter(|_| !has_set_up) {
            Some(solver) => solver,
            None => Solver::new(&Dirac::new(&self.links, *quark)?, *method)?,
        };
        let report = solver.solve(&self.sources, &mut self.solutions, self.tolerance)?;
        log::info!("{name} took {:?} iterations", report.iterations);
        self.solver = Some(solver);
        Ok(())
    }

    fn check(&mut self) -> Result<()> {
        self.solutions.numbers.clear()?;
        self.run()?;
        let mut residuals = self.sources.try_clone()?;
        let solver = self.solver.as_mut().expect("that of the run");
        solver.dirac.apply(&self.solutions, &mut residuals)?;
        residuals.axpy(-1.0, &self.sources)?;
        match residuals.norm()?.into_iter().find(|norm| norm.is_nan() || *norm > self.tolerance) {
            Some(norm) => Err(Error::WrongResult(format!("a residual is {norm:e}"))),
            None => Ok(()),
        }
    }
}

struct Mesons<T> {
    name: String,
    shape: Shape,
    precision: PhantomData<T>,
}

impl<T: Real> Mesons<T> {
    fn parse(name: &str) -> Option<Box<dyn Workload>> {
        let lattice: Lattice = name.strip_prefix(&format!("mesons/{}/", T::NAME))?.parse().ok()?;
        let shape = Shape::wilson(lattice).ok()?.with_batch(SOURCES).ok()?;
        Some(Box::new(Self { name: name.into(), shape, precision: PhantomData }))
    }
}

impl<T: Real> Workload for Mesons<T> {
    fn name(&self) -> &str {
        &self.name
    }

    fn family(&self) -> String {
        "mesons".into()
    }

    fn bytes(&self) -> u64 {
        (self.shape.numbers() * 2 * size_of::<T>()) as u64
    }

    fn prepare(&self, context: &Context) -> Result<Box<dyn Trial>> {
        let numbers = SpinorField::<T>::random_numbers(self.shape, SEED)?;
        let (sites, spinors) = (self.shape.lattice().interior(), bytemuck::cast_slice(&numbers));
        let expected = (0..sites.size[TIME]).map(|t| {
            let slice = t * sites.slice_volume()..(t + 1) * sites.slice_volume();
            let terms = slice.flat_map(|site| (0..COLOURS).map(move |colour| (site, colour)));
            terms.fold([0.0; Channel::ALL.len()], |sums, (site, colour)| {
                let own = contraction(std::array::from_fn(|spin| {
                    widened::<T>(&spinors[(spin * COLOURS + colour) * sites.volume() + site])
                }));
                std::array::from_fn(|channel| sums[channel] + own[channel])
            })
        });
        Ok(Box::new(Contractions {
            expected: expected.collect(),
            propagator: Propagator::new(SpinorField::<T>::random(context, self.shape, SEED)?)?,
        }))
    }
}

/// Each channel's Re tr [G S G† S†] with G = γ₅ Γ, for the columns of S that have one colour.
fn contraction(columns: [Spinor; SPINS]) -> [f64; Channel::ALL.len()] {
    let trace = |g: &dyn Fn(&Spinor) -> Spinor| -> f64 {
        let turned = columns.each_ref().map(g);
        let column = |spin: usize| {
            let mut unit = Spinor::default();
            unit[spin][0] = Complex64::ONE;
            let entries = g(&unit).into_iter().map(|colours| colours[0]).zip(&columns);
            let pairs = |(entry, other): (Complex64, &Spinor)| {
                let numbers = turned[spin].as_flattened().iter().zip(other.as_flattened());
                numbers.map(|(a, b)| (a * (entry * b).conj()).re).sum::<f64>()
            };
            entries.map(pairs).sum::<f64>()
        };
        (0..SPINS).map(column).sum()
    };
    let mean = |g: &dyn Fn(usize, &Spinor) -> Spinor| {
        (0..TIME).map(|mu| trace(&|psi| g(mu, psi))).sum::<f64>() / TIME as f64
    };
    [
        trace(&|psi| *psi),
        mean(&|mu, psi| gamma5(&gamma(mu, psi))),
        trace(&gamma5),
        mean(&|mu, psi| gamma5(&gamma(mu, &gamma5(psi)))),
    ]
}

struct Contractions<T> {
    propagator: Propagator<'static, T>,
    expected: Vec<[f64; Channel::ALL.len()]>,
}

impl<T: Real> Trial for Contractions<T> {
    fn run(&mut self) -> Result<()> {
        self.propagator.mesons().map(drop)
    }

    fn check(&mut self) -> Result<()> {
        const ROUNDINGS: f64 = 256.0;
        let found: Correlators = self.propagator.mesons()?;
        for (t, expected) in self.expected.iter().enumerate() {
            // The pion is the sum of all the terms' sizes.
            let tolerance = ROUNDINGS * T::epsilon().as_() * expected[Channel::Pion as usize];
            let is_right =
                |&own: &Channel| (found[own][t] - expected[own as usize]).abs() <= tolerance;
            if let Some(channel) = Channel::ALL.iter().find(|own| !is_right(own)) {
                return Err(Error::WrongResult(format!("the {channel} is wrong on slice {t}")));
            }
        }
        Ok(())
    }
}
