//! Hopping workloads, named `hop/TYPE/LATTICE/BATCH[/GRID]`; `docs/performance.md` lists the parts.

use std::array::from_fn;
use std::marker::PhantomData;

use num_complex::{Complex, Complex64};
use num_traits::AsPrimitive;

use super::{Hopping, kernels};
use crate::lattice::field::geometry::{DIRECTIONS, TIME};
use crate::lattice::field::mirrors::Mirrors;
use crate::lattice::field::real::convert;
use crate::lattice::gauge::su3::{self, COLOURS, Link};
use crate::lattice::{
    Boundary, Fixed16, GaugeField, Lattice, Order, Parity, Precision, Shape, SiteOrder,
    SpinorField, Storage,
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

/// How often a run applies the hopping term, as a solver would without waiting.
const APPLICATIONS: u64 = 10;
/// For each site and member, as QUDA counts them.
const FLOPS: u64 = 1320;
const SEED: u64 = 1;
const SPINS: usize = 4;

type Spinor<T = f64> = [[Complex<T>; COLOURS]; SPINS];

fn names(set: Set) -> Vec<String> {
    let all =
        |lattice, batch| ["f64", "f32", "f16"].map(|real| format!("hop/{real}/{lattice}/{batch}"));
    match set {
        Set::Tiny => ["hop/f64/4x2x2x2/1", "hop/f32/2x4x2x4/2/2x1x1x2", "hop/f16/4x2x2x2/6"]
            .map(String::from)
            .into(),
        Set::Default => vec!["hop/f32/16x16x16x16/1".into()],
        Set::Large => {
            let further =
                ["hop/f32/24x24x24x48/1", "hop/f32/32x32x32x32/12/1x1x1x2"].map(String::from);
            [&all("32x32x32x32", 1)[..], &all("32x32x32x32", 12), &further].concat()
        }
    }
}

fn known_case(program: &Specialisation) -> Option<String> {
    let is_16_bit = program.variant.get("input_LAYOUT")?.contains(".bits = 16");
    let bits = if is_16_bit { "16" } else { program.variant.get("REAL_BITS")? };
    let grid = if program.values.kernel().name == kernels::PACK.name { "/1x1x1x2" } else { "" };
    program
        .values
        .kernel()
        .name
        .starts_with("hopping")
        .then(|| format!("hop/f{bits}/4x2x2x2/1{grid}"))
}

#[derive(Clone)]
struct Case<P> {
    name: String,
    shape: Shape,
    /// The ranks along each direction, of which this is one.
    grid: [usize; DIRECTIONS],
    precision: PhantomData<P>,
}

impl<P: Precision> Case<P> {
    fn parse(name: &str) -> Option<Box<dyn Workload>> {
        let (lattice, rest) = name.strip_prefix(&format!("hop/{}/", P::NAME))?.split_once('/')?;
        let (batch, grid) = Mirrors::split_grid(rest)?;
        let shape =
            Shape::wilson(lattice.parse().ok()?).ok()?.with_batch(batch.parse().ok()?).ok()?;
        Some(Box::new(Self {
            name: name.into(),
            shape: shape.with_parity(Parity::Even).ok()?,
            grid,
            precision: PhantomData,
        }))
    }

    fn sites(&self) -> u64 {
        self.shape.lattice().volume() as u64 / 2
    }
}

impl<P: Precision> Workload for Case<P> {
    fn name(&self) -> &str {
        &self.name
    }

    fn family(&self) -> String {
        let ranks = if self.grid == [1; DIRECTIONS] { "" } else { " on ranks" };
        format!("hop {}{ranks}", kernels::class::<P>(self.shape.batch()))
    }

    fn is_tunable(&self) -> bool {
        self.grid == [1; DIRECTIONS]
    }

    /// Eight links of 12 reals, and for each member a spinor in and a spinor out.
    fn bytes(&self) -> u64 {
        APPLICATIONS
            * self.sites()
            * (8 * 12 + 2 * 24 * self.shape.batch() as u64)
            * u64::from(P::BITS / 8)
    }

    fn flops(&self) -> u64 {
        APPLICATIONS * FLOPS * self.sites() * self.shape.batch() as u64
    }

    fn prepare(&self, context: &Context) -> Result<Box<dyn Trial>> {
        let (lattice, odd) = (self.shape.lattice(), self.shape.with_parity(Parity::Odd)?);
        let partition = Mirrors::partition(lattice, self.grid)?.with_border(1);
        let mut links =
            GaugeField::<P::Real>::random(context, partition.lattice()?, Storage::TwoRows, SEED)?;
        partition.fill_borders(&mut links)?;
        // Each rank sees the same neighbours as it would alone, but only one would have the sign.
        let in_time =
            if self.grid[TIME] == 1 { Boundary::Antiperiodic } else { Boundary::Periodic };
        let numbers = SpinorField::<P>::random_numbers(odd, SEED)?;
        Ok(Box::new(Hops {
            hopping: partition.hopping(&links, in_time)?,
            input: SpinorField::<P>::random(context, odd, SEED)?,
            output: SpinorField::zeros(context, self.shape)?,
            expected: expected::<P>(
                lattice,
                &links.export(Order::Lexicographic)?,
                &numbers,
                in_time,
            )?,
        }))
    }
}

/// γ_μ ψ, from the table of the DeGrand-Rossi basis: each row's column, and its entry as a power of i.
fn gamma(mu: usize, psi: &Spinor) -> Spinor {
    const ROWS: [[(usize, i32); SPINS]; DIRECTIONS] = [
        [(3, 1), (2, 1), (1, 3), (0, 3)],
        [(3, 2), (2, 0), (1, 0), (0, 2)],
        [(2, 1), (3, 3), (0, 3), (1, 1)],
        [(2, 0), (3, 0), (0, 0), (1, 0)],
    ];
    ROWS[mu].map(|(column, power)| psi[column].map(|number| number * Complex64::I.powi(power)))
}

/// The hopping term by its definition, from the odd sites to the even ones.
fn expected<P: Precision>(
    lattice: Lattice,
    links: &[Complex<P::Real>],
    odd: &[Complex<P::Real>],
    in_time: Boundary,
) -> Result<Vec<Spinor<P::Real>>> {
    let (all, half) = (lattice.interior(), lattice.volume() / 2);
    let links: &[su3::Site<P::Real>] = bytemuck::cast_slice(links);
    let odd: &[Spinor<P::Real>] = bytemuck::cast_slice(odd);
    generate(odd.len(), 0, |_, index| {
        let pair = index % half * 2;
        let own = pair + Parity::of(all.site(pair)) as usize;
        let (site, mut sum) = (all.site(own), Spinor::<f64>::default());
        for (mu, is_forward) in (0..DIRECTIONS).flat_map(|mu| [(mu, false), (mu, true)]) {
            let mut next = site;
            next[mu] = (site[mu] + if is_forward { 1 } else { all.size[mu] - 1 }) % all.size[mu];
            let wraps = site[mu] == if is_forward { all.size[mu] - 1 } else { 0 };
            let sign =
                if mu == TIME && wraps && in_time == Boundary::Antiperiodic { -1.0 } else { 1.0 };
            let next = all.index(next).unwrap_or_default();
            let link = su3::from_rows(&links[if is_forward { own } else { next }][mu]);
            let link: Link = if is_forward { link } else { su3::adjoint(&link) };
            let moved = odd[index / half * half + next / 2].map(|colours| {
                link.map(|row| {
                    (0..COLOURS).map(|k| sign * row[k] * convert(colours[k])).sum::<Complex64>()
                })
            });
            let (turned, sense) = (gamma(mu, &moved), if is_forward { -1.0 } else { 1.0 });
            sum = from_fn(|spin| {
                from_fn(|k| sum[spin][k] + moved[spin][k] + sense * turned[spin][k])
            });
        }
        sum.map(|colours| colours.map(convert))
    })
}

struct Hops<P: Precision> {
    hopping: Hopping<'static, P>,
    input: SpinorField<P>,
    output: SpinorField<P>,
    expected: Vec<Spinor<P::Real>>,
}

impl<P: Precision> Trial for Hops<P> {
    fn run(&mut self) -> Result<()> {
        (0..APPLICATIONS).try_for_each(|_| self.hopping.apply(&self.input, &mut self.output))
    }

    fn check(&mut self) -> Result<()> {
        // The sums have a size of about 3.
        let tolerance = match P::BITS {
            64 => 64.0 * f64::EPSILON,
            32 => 64.0 * f64::from(f32::EPSILON),
            _ => 1e-3,
        };
        self.output.numbers.clear()?;
        self.hopping.apply(&self.input, &mut self.output)?;
        let found = self.output.export(SiteOrder::Lexicographic)?;
        let pairs = found.iter().zip(self.expected.as_flattened().as_flattened());
        let mut errors = pairs.map(|(a, b)| (a - b).norm_sqr().as_()).enumerate();
        match errors
            .find(|&(_, squared): &(_, f64)| squared.is_nan() || squared > tolerance * tolerance)
        {
            Some((index, squared)) => {
                Err(Error::WrongResult(format!("number {index} is off by {:e}", squared.sqrt())))
            }
            None => Ok(()),
        }
    }
}
