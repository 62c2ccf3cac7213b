//! Gauge workloads, named `OP/TYPE/rN/LATTICE`; `docs/performance.md` lists the parts.

use std::marker::PhantomData;

use num_complex::Complex;

use crate::lattice::gauge::field::random_slice;
use crate::lattice::gauge::observables::measure_slices;
use crate::lattice::gauge::{GaugeField, Order, Storage, kernels};
use crate::lattice::{Lattice, Real};
use crate::registry::Specialisation;
use crate::workload::{Domain, Set, Trial, Workload};
use crate::{Context, Error, Result};

pub const DOMAIN: Domain = Domain {
    names,
    parse: |name| Case::<f32>::parse(name).or_else(|| Case::<f64>::parse(name)),
    known_case,
};

const FORMS: [&str; 4] = ["f64/r18", "f64/r12", "f32/r18", "f32/r12"];
const SEED: u64 = 1;
/// Two matrix products and a trace for each of six planes, as QUDA counts them.
const PLAQUETTE_FLOPS: u64 = 6 * (2 * 198 + 36);

fn names(set: Set) -> Vec<String> {
    let plaquettes = |lattice| FORMS.map(|form| format!("plaquette/{form}/{lattice}"));
    let others = |form, lattice| {
        ["links", "polyakov"].map(|operation| format!("{operation}/{form}/{lattice}"))
    };
    match set {
        Set::Tiny => [
            &plaquettes("3x4x2x3")[..],
            &others("f32/r12", "3x4x2x3"),
            &others("f64/r18", "3x2x2x3"),
        ]
        .concat(),
        Set::Default => plaquettes("16x16x16x16").into(),
        Set::Large => {
            (["24x24x24x48", "32x32x32x32", "48x48x48x96"].into_iter().flat_map(plaquettes))
                .chain(others("f64/r18", "32x32x32x32"))
                .chain(["from-host/plaquette/f64/r18/32x32x32x32".into()])
                .collect()
        }
    }
}

fn known_case(program: &Specialisation) -> Option<String> {
    let operation = program.values.kernel().name.strip_prefix("gauge_")?;
    let bits = program.variant.get("REAL_BITS")?;
    let reals = if program.variant.get("LINK_NUMBERS")? == "6" { 12 } else { 18 };
    let is_measured_here = ["plaquette", "links", "polyakov"].contains(&operation);
    is_measured_here.then(|| format!("{operation}/f{bits}/r{reals}/3x4x2x3"))
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Plaquette,
    PlaquetteFromHost,
    Links,
    Polyakov,
}

struct Case<T> {
    name: String,
    operation: Operation,
    lattice: Lattice,
    storage: Storage,
    real: PhantomData<T>,
}

impl<T: Real> Case<T> {
    fn parse(name: &str) -> Option<Box<dyn Workload>> {
        let [extents, reals, real, operation] = name.rsplitn(4, '/').collect::<Vec<_>>()[..] else {
            return None;
        };
        let operation = match operation {
            _ if real != T::NAME => return None,
            "plaquette" => Operation::Plaquette,
            "from-host/plaquette" => Operation::PlaquetteFromHost,
            "links" => Operation::Links,
            "polyakov" => Operation::Polyakov,
            _ => return None,
        };
        let storage = match reals {
            "r18" => Storage::Full,
            "r12" => Storage::TwoRows,
            _ => return None,
        };
        Some(Box::new(Self {
            name: name.into(),
            operation,
            lattice: extents.parse().ok()?,
            storage,
            real: PhantomData,
        }))
    }
}

impl<T: Real> Workload for Case<T> {
    fn name(&self) -> &str {
        &self.name
    }

    fn family(&self) -> String {
        let operation = self.name.split(&format!("/{}", T::NAME)).next().unwrap_or_default();
        format!(
            "{operation} {}",
            kernels::class::<T>(&self.lattice, self.storage.link_numbers(), "")
        )
    }

    fn is_tunable(&self) -> bool {
        self.operation != Operation::PlaquetteFromHost
    }

    fn bytes(&self) -> u64 {
        let bytes = self.storage.bytes::<T>(self.lattice.volume());
        if self.operation == Operation::Polyakov { bytes / 4 } else { bytes }
    }

    fn flops(&self) -> u64 {
        match self.operation {
            Operation::Plaquette | Operation::PlaquetteFromHost => {
                PLAQUETTE_FLOPS * self.lattice.volume() as u64
            }
            _ => 0,
        }
    }

    fn prepare(&self, context: &Context) -> Result<Box<dyn Trial>> {
        let Self { operation, lattice, storage, .. } = *self;
        let (mut field, interior) =
            (GaugeField::<T>::allocate(context, lattice, storage)?, lattice.interior());
        let (plaquette, link_trace) = measure_slices(
            &lattice,
            |t| random_slice(&lattice, SEED, t),
            |t, links| field.write_sites(interior, t * interior.slice_volume(), links),
        )?;
        let (expected, terms) = match operation {
            Operation::Links => ([link_trace, 0.0], lattice.volume()),
            Operation::Polyakov => {
                let line = GaugeField::<T>::random(&Context::reference(), lattice, storage, SEED)?
                    .polyakov_loop()?;
                ([line.re, line.im], interior.slice_volume() / lattice.extents()[3] + 1)
            }
            _ => ([plaquette.spatial, plaquette.temporal], lattice.volume()),
        };
        // The rounding errors of random links average out.
        let tolerance = 10.0 * T::epsilon().as_() / (terms as f64).sqrt();
        let on_host =
            (operation == Operation::PlaquetteFromHost).then(|| field.export(Order::Lexicographic));
        Ok(Box::new(Measuring {
            operation,
            on_host: on_host.transpose()?,
            field,
            expected,
            tolerance,
            found: [0.0; 2],
        }))
    }
}

struct Measuring<T> {
    operation: Operation,
    field: GaugeField<T>,
    on_host: Option<Vec<Complex<T>>>,
    expected: [f64; 2],
    tolerance: f64,
    found: [f64; 2],
}

impl<T: Real> Trial for Measuring<T> {
    fn run(&mut self) -> Result<()> {
        if let Some(links) = &self.on_host {
            self.field.import(links, Order::Lexicographic)?;
        }
        self.found = match self.operation {
            Operation::Links => [self.field.link_summary()?.trace, 0.0],
            Operation::Polyakov => self.field.polyakov_loop().map(|line| [line.re, line.im])?,
            _ => self.field.plaquette().map(|plaquette| [plaquette.spatial, plaquette.temporal])?,
        };
        Ok(())
    }

    fn check(&mut self) -> Result<()> {
        // No partial sums are to be left from earlier runs.
        self.field.links.context.release_scratch();
        self.run()?;
        let Self { found, expected, tolerance, .. } = *self;
        match found
            .iter()
            .zip(expected)
            .all(|(found, expected)| (found - expected).abs() <= tolerance)
        {
            true => Ok(()),
            false => Err(Error::WrongResult(format!("{found:?} should be {expected:?}"))),
        }
    }
}
