//! Gauge fields, their flow and their generation.

use std::path::PathBuf;

use hepcl::lattice::gauge::file::Format;
use hepcl::lattice::{self, Action, Complex, FlowPlan, Lattice, Order, Scale, Storage};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::calls::{check_signals, detached, exception, json, named, watch_signals};
use crate::device::Context;

/// The same thing in either precision.
#[derive(FromPyObject)]
pub enum Either<S, D> {
    Single(S),
    Double(D),
}

/// Evaluates an expression in which `$name` is what an [`Either`] holds. With `map`, the result goes
/// into another of the same precision.
macro_rules! either {
    (map $either:expr, $name:ident => $body:expr) => {
        match $either {
            Either::Single($name) => Either::Single($body),
            Either::Double($name) => Either::Double($body),
        }
    };
    ($either:expr, $name:ident => $body:expr) => {
        match $either {
            Either::Single($name) => $body,
            Either::Double($name) => $body,
        }
    };
}
pub(crate) use either;

pub type Numbers<'py> =
    Either<PyReadonlyArray1<'py, Complex<f32>>, PyReadonlyArray1<'py, Complex<f64>>>;

const ORDERS: [Order; 3] = [Order::Lexicographic, Order::Milc, Order::Qdp];
const ACTIONS: [Action; 2] = [Action::Wilson, Action::Symanzik];

#[pyclass(module = "hepcl._native")]
pub struct GaugeField(pub Either<lattice::GaugeField<f32>, lattice::GaugeField<f64>>);

#[pymethods]
impl GaugeField {
    #[new]
    fn new(
        py: Python,
        context: &Context,
        dims: [usize; 4],
        numbers: Numbers,
        order: &str,
    ) -> PyResult<Self> {
        let (lattice, order) = (Lattice::new(dims).map_err(exception)?, named(order, &ORDERS)?);
        Ok(Self(either!(map &numbers, own => {
            let links = own.as_slice()?;
            detached(py, || lattice::GaugeField::from_host(&context.0, lattice, Storage::Full, links, order))?
        })))
    }

    /// Random links, or without a seed unit ones.
    #[staticmethod]
    fn start(
        py: Python,
        context: &Context,
        dims: [usize; 4],
        seed: Option<u64>,
        is_double: bool,
    ) -> PyResult<Self> {
        fn start<T: lattice::Real>(
            context: &Context,
            dims: [usize; 4],
            seed: Option<u64>,
        ) -> hepcl::Result<lattice::GaugeField<T>> {
            match (seed, Lattice::new(dims)?) {
                (Some(seed), lattice) => {
                    lattice::GaugeField::random(&context.0, lattice, Storage::Full, seed)
                }
                (None, lattice) => lattice::GaugeField::unit(&context.0, lattice, Storage::Full),
            }
        }
        detached(py, || match is_double {
            true => start(context, dims, seed).map(Either::Double),
            false => start(context, dims, seed).map(Either::Single),
        })
        .map(Self)
    }

    #[staticmethod]
    fn read(py: Python, context: &Context, path: PathBuf, is_double: bool) -> PyResult<Self> {
        detached(py, || match is_double {
            true => lattice::GaugeField::read(&context.0, path).map(Either::Double),
            false => lattice::GaugeField::read(&context.0, path).map(Either::Single),
        })
        .map(Self)
    }

    fn write(&self, py: Python, path: PathBuf, format: &str) -> PyResult<()> {
        let format = named(format, &Format::ALL)?;
        detached(py, || either!(&self.0, own => own.write(path, format)))
    }

    #[getter]
    fn dims(&self) -> [usize; 4] {
        either!(&self.0, own => own.lattice().extents())
    }

    #[getter]
    fn is_double(&self) -> bool {
        matches!(self.0, Either::Double(_))
    }

    fn export<'py>(&self, py: Python<'py>, order: &str) -> PyResult<Bound<'py, PyAny>> {
        let order = named(order, &ORDERS)?;
        either!(&self.0, own => Ok(PyArray1::from_vec(py, detached(py, || own.export(order))?).into_any()))
    }

    fn plaquette(&self, py: Python) -> PyResult<[f64; 3]> {
        let found = detached(py, || either!(&self.0, own => own.plaquette()))?;
        Ok([found.mean, found.spatial, found.temporal])
    }

    fn clover(&self, py: Python) -> PyResult<[f64; 2]> {
        let found = detached(py, || either!(&self.0, own => own.clover()))?;
        Ok([found.energy, found.charge])
    }

    fn flow(
        &mut self,
        py: Python,
        time: Option<f64>,
        until: Option<&str>,
        action: Option<&str>,
        step: f64,
        tolerance: Option<f64>,
    ) -> PyResult<String> {
        let until = until.map(|name| named(name, &[Scale::T0, Scale::W0])).transpose()?;
        let action = action.map(|name| named(name, &ACTIONS)).transpose()?;
        let plan = FlowPlan { time, until, action, step, tolerance, ..FlowPlan::default() };
        detached(py, || {
            let history =
                either!(&mut self.0, own => own.measure_flow(&plan, |_| watch_signals()))?;
            check_signals().map(|()| json(&history))
        })
    }
}

#[pyclass(unsendable, module = "hepcl._native")]
pub struct Chain(
    Either<lattice::Chain<'static, f32>, lattice::Chain<'static, f64>>,
    hepcl::Context,
);

#[pymethods]
impl Chain {
    #[new]
    fn new(
        py: Python,
        context: &Context,
        start: &GaugeField,
        beta: f64,
        seed: u64,
    ) -> PyResult<Self> {
        let chain =
            either!(map &start.0, own => detached(py, || lattice::Chain::new(own, beta, seed))?);
        Ok(Self(chain, context.0.clone()))
    }

    fn update(&mut self, py: Python, count: u64) -> PyResult<GaugeField> {
        let Self(chain, context) = self;
        Ok(GaugeField(either!(map chain, own => detached(py, || {
            // Work that is only queued could not be ended.
            (0..count).try_for_each(|_| own.update(1).and(context.finish()).and_then(|()| check_signals()))?;
            own.links()
        })?)))
    }
}
