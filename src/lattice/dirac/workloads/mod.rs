//! Workloads named `OP/TYPE/LATTICE/BATCH[/GRID]`, where `OP` is `hop` or `dirac`;
//! `docs/performance.md` lists the parts.

pub(in crate::lattice) mod reference;

use std::marker::PhantomData;

use num_complex::Complex;
use num_traits::AsPrimitive;

use self::reference::{Reference, Site, widened};
use super::Quark;
use super::kernels::{self, Spinor};
use crate::lattice::field::geometry::{DIRECTIONS, TIME};
use crate::lattice::field::mirrors::Mirrors;
use crate::lattice::field::real::convert;
use crate::lattice::{
    Boundary, Fixed16, GaugeField, Order, Parity, Precision, Shape, SiteOrder, SpinorField, Storage,
};
use crate::registry::Specialisation;
use crate::workload::input::generate;
use crate::workload::{Domain, Set, Trial, Workload};
use crate::{Context, Error, Result};

pub const DOMAIN: Domain = Domain {
    names,
    parse: |name| {
        Case::<f64>::parse(name)
            .or_else(|| Case::<f32>::parse(name))
            .or_else(|| Case::<Fixed16>::parse(name))
    },
    known_case,
};

/// How often a run applies the operator, as a solver would without waiting.
const APPLICATIONS: u64 = 10;
/// For each site and member, as QUDA counts them.
const HOP_FLOPS: u64 = 1320;
const DIRAC_FLOPS: u64 = 2 * (HOP_FLOPS + 504) + 48;
const SEED: u64 = 1;
const KAPPA: f64 = 0.1345;
const CSW: f64 = 1.769;
/// The even-odd form is checked on at most this many spinors, as each takes nine site terms.
const CHECKED_SPINORS: usize = 4099;

fn names(set: Set) -> Vec<String> {
    let all = |operation, batch| {
        ["f64", "f32", "f16"].map(|real| format!("{operation}/{real}/32x32x32x32/{batch}"))
    };
    match set {
        Set::Tiny => ["hop/f64/4x2x2x2/1", "hop/f32/2x4x2x4/2/2x1x1x2", "dirac/f16/4x2x2x2/6"]
            .map(String::from)
            .into(),
        Set::Default => vec!["hop/f32/16x16x16x16/1".into()],
        Set::Large => {
            let further =
                ["hop/f32/24x24x24x48/1", "hop/f32/32x32x32x32/12/1x1x1x2"].map(String::from);
            [&all("hop", 1)[..], &all("hop", 12), &further, &all("dirac", 1), &all("dirac", 12)]
                .concat()
        }
    }
}

fn known_case(program: &Specialisation) -> Option<String> {
    let name = program.values.kernel().name;
    let is_16_bit =
        program.variant.get("input_LAYOUT").is_some_and(|own| own.contains("bits = 16"));
    let bits = if is_16_bit { "16" } else { program.variant.get("REAL_BITS")? };
    let operation = if program.variant.get("HAS_TERM") == Some("1") { "dirac" } else { "hop" };
    let grid = if name == kernels::PACK.name { "/1x1x1x2" } else { "" };
    [kernels::HOP.name, kernels::PACK.name]
        .contains(&name)
        .then(|| format!("{operation}/f{bits}/4x2x2x2/1{grid}"))
}

struct Case<P> {
    name: String,
    /// Whether it is the even-odd form, or the hopping term alone.
    is_dirac: bool,
    shape: Shape,
    /// The ranks along each direction, of which this is one.
    grid: [usize; DIRECTIONS],
    precision: PhantomData<P>,
}

impl<P: Precision> Case<P> {
    fn parse(name: &str) -> Option<Box<dyn Workload>> {
        let (operation @ ("hop" | "dirac"), rest) = name.split_once('/')? else { return None };
        let (lattice, rest) = rest.strip_prefix(&format!("{}/", P::NAME))?.split_once('/')?;
        let (batch, grid) = Mirrors::split_grid(rest)?;
        let shape =
            Shape::wilson(lattice.parse().ok()?).ok()?.with_batch(batch.parse().ok()?).ok()?;
        Some(Box::new(Self {
            name: name.into(),
            is_dirac: operation == "dirac",
            shape: shape.with_parity(Parity::Even).ok()?,
            grid,
            precision: PhantomData,
        }))
    }

    fn sites(&self) -> u64 {
        self.shape.lattice().volume() as u64 / 2
    }

    /// The spinors of the output that are checked, with their numbers.
    fn expected(
        &self,
        reference: &Reference<P::Real>,
        input: &[Complex<P::Real>],
    ) -> Result<Vec<(usize, Spinor<P::Real>)>> {
        let (sites, input): (_, &[Spinor<P::Real>]) =
            (reference.sites, bytemuck::cast_slice(input));
        let (half, all) = (sites.volume() / 2, input.len());
        let count = if self.is_dirac { all.min(CHECKED_SPINORS) } else { all };
        let number = |checked: usize| (checked as u128 * all as u128 / count as u128) as usize;
        let spinors = generate(count, 0, |_, checked| {
            let (member, pair) = (number(checked) / half, number(checked) % half * 2);
            let site = sites.site(pair + Parity::of(sites.site(pair)) as usize);
            let psi =
                |site: Site| widened(&input[member * half + sites.index(site).unwrap_or(0) / 2]);
            let spinor = if self.is_dirac {
                reference.even_odd(site, psi)
            } else {
                reference.hop(site, psi)
            };
            spinor.map(|colours| colours.map(convert))
        })?;
        Ok((0..count).map(number).zip(spinors).collect())
    }
}

impl<P: Precision> Workload for Case<P> {
    fn name(&self) -> &str {
        &self.name
    }

    fn family(&self) -> String {
        let ranks = if self.grid == [1; DIRECTIONS] { "" } else { " on ranks" };
        format!("hop {}{ranks}", kernels::class(P::BITS, self.shape.batch(), self.is_dirac))
    }

    fn is_tunable(&self) -> bool {
        self.grid == [1; DIRECTIONS]
    }

    /// A hop reads eight links of 12 reals, and for each member has a spinor in and a spinor out.
    /// The even-odd form has two hops, each with a site term of 72 reals, and reads its input
    /// again.
    fn bytes(&self) -> u64 {
        let spinors = 24 * self.shape.batch() as u64;
        let hop = 8 * 12 + 2 * spinors;
        let reals = if self.is_dirac { 2 * (hop + 72) + spinors } else { hop };
        APPLICATIONS * self.sites() * reals * u64::from(P::BITS / 8)
    }

    fn flops(&self) -> u64 {
        let flops = if self.is_dirac { DIRAC_FLOPS } else { HOP_FLOPS };
        APPLICATIONS * flops * self.sites() * self.shape.batch() as u64
    }

    fn prepare(&self, context: &Context) -> Result<Box<dyn Trial>> {
        let lattice = self.shape.lattice();
        let partition = Mirrors::partition(lattice, self.grid)?.with_border(1);
        let mut links =
            GaugeField::<P::Real>::random(context, partition.lattice()?, Storage::TwoRows, SEED)?;
        partition.fill_borders(&mut links)?;
        // Each rank sees the same neighbours as it would alone, but only one would have the sign.
        let time = if self.grid[TIME] == 1 { Boundary::Antiperiodic } else { Boundary::Periodic };
        let quark = Quark { kappa: KAPPA, csw: CSW, time, ..Default::default() };
        let (apply, shape): (Apply<P>, _) = if self.is_dirac {
            let mut dirac = partition.dirac(&links, quark)?;
            (Box::new(move |from, to| dirac.apply_even_odd(from, to)), self.shape)
        } else {
            let mut hopping = partition.hopping(&links, time)?;
            (
                Box::new(move |from, to| hopping.apply(from, to)),
                self.shape.with_parity(Parity::Odd)?,
            )
        };
        let (links, numbers) =
            (links.export(Order::Lexicographic)?, SpinorField::<P>::random_numbers(shape, SEED)?);
        let reference =
            Reference { sites: lattice.interior(), links: bytemuck::cast_slice(&links), quark };
        let mut input = SpinorField::<P>::zeros(context, shape)?;
        input.import(&numbers, SiteOrder::Lexicographic)?;
        Ok(Box::new(Applications {
            apply,
            input,
            output: SpinorField::zeros(context, self.shape)?,
            expected: self.expected(&reference, &numbers)?,
        }))
    }
}

type Apply<P> = Box<dyn FnMut(&SpinorField<P>, &mut SpinorField<P>) -> Result<()>>;

struct Applications<P: Precision> {
    apply: Apply<P>,
    input: SpinorField<P>,
    output: SpinorField<P>,
    expected: Vec<(usize, Spinor<P::Real>)>,
}

impl<P: Precision> Trial for Applications<P> {
    fn run(&mut self) -> Result<()> {
        (0..APPLICATIONS).try_for_each(|_| (self.apply)(&self.input, &mut self.output))
    }

    fn check(&mut self) -> Result<()> {
        // The sums have a size of about 3.
        let tolerance = match P::BITS {
            64 => 64.0 * f64::EPSILON,
            32 => 64.0 * f64::from(f32::EPSILON),
            _ => 1e-3,
        };
        self.output.numbers.clear()?;
        (self.apply)(&self.input, &mut self.output)?;
        let found = self.output.export(SiteOrder::Lexicographic)?;
        let found: &[Spinor<P::Real>] = bytemuck::cast_slice(&found);
        for (number, expected) in &self.expected {
            let pairs = found[*number].as_flattened().iter().zip(expected.as_flattened());
            let mut errors = pairs.map(|(a, b)| (a - b).norm_sqr().as_());
            if let Some(squared) = errors.find(|own: &f64| own.is_nan() || *own > tolerance.powi(2))
            {
                let error = squared.sqrt();
                return Err(Error::WrongResult(format!("spinor {number} is off by {error:e}")));
            }
        }
        Ok(())
    }
}
