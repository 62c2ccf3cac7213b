//! The Wilson-clover operator's solver.

use hepcl::lattice::{
    self, Boundary, Complex, Dirac, Quark, Real, Report, Shape, SiteOrder, SpinorField,
};
use numpy::PyArray1;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::calls::{detached, json, watch_signals};
use crate::device::Context;
use crate::gauge::{Either, GaugeField, Numbers, either};

/// The solutions, and each source's iterations and residual.
type Solved<'py> = (Bound<'py, PyAny>, Vec<usize>, Vec<f64>);

#[pyclass(unsendable, module = "hepcl._native")]
pub struct Solver(Either<Typed<f32>, Typed<f64>>);

struct Typed<T: Real> {
    solver: lattice::Solver<'static, T>,
    context: hepcl::Context,
    shape: Shape,
}

impl<T: Real> Typed<T> {
    fn new(
        context: &Context,
        links: &lattice::GaugeField<T>,
        quark: Quark,
        method: &str,
    ) -> hepcl::Result<Self> {
        let solver = lattice::Solver::new(&Dirac::<T>::new(links, quark)?, method.parse()?)?;
        let solver = solver.with_watch(|_| watch_signals());
        Ok(Self { solver, context: context.0.clone(), shape: Shape::wilson(links.lattice())? })
    }

    fn solve<'py>(
        &mut self,
        py: Python<'py>,
        sources: &[Complex<T>],
        tolerance: f64,
    ) -> PyResult<Solved<'py>>
    where
        Complex<T>: numpy::Element,
    {
        let (solutions, Report { iterations, residuals }) = detached(py, || {
            let shape = self.shape.with_batch(sources.len() / self.shape.numbers())?;
            let sources = SpinorField::<T>::from_host(
                &self.context,
                shape,
                sources,
                SiteOrder::Lexicographic,
            )?;
            let mut solutions = SpinorField::zeros(&self.context, shape)?;
            let report = self.solver.solve(&sources, &mut solutions, tolerance)?;
            Ok((solutions.export(SiteOrder::Lexicographic)?, report))
        })?;
        Ok((PyArray1::from_vec(py, solutions).into_any(), iterations, residuals))
    }
}

#[pymethods]
impl Solver {
    #[new]
    fn new(
        py: Python,
        context: &Context,
        links: &GaugeField,
        coefficients: [f64; 3],
        is_periodic: bool,
        method: &str,
    ) -> PyResult<Self> {
        let [kappa, csw, cf] = coefficients;
        let time = if is_periodic { Boundary::Periodic } else { Boundary::Antiperiodic };
        let quark = Quark { kappa, csw, cf, time };
        Ok(Self(
            either!(map &links.0, own => detached(py, || Typed::new(context, own, quark, method))?),
        ))
    }

    fn solve<'py>(
        &mut self,
        py: Python<'py>,
        sources: Numbers,
        tolerance: f64,
    ) -> PyResult<Solved<'py>> {
        match (&mut self.0, &sources) {
            (Either::Single(own), Either::Single(sources)) => {
                own.solve(py, sources.as_slice()?, tolerance)
            }
            (Either::Double(own), Either::Double(sources)) => {
                own.solve(py, sources.as_slice()?, tolerance)
            }
            _ => Err(PyTypeError::new_err("the sources must have the links' precision")),
        }
    }

    fn mesons(&mut self, py: Python, site: [usize; 4], tolerance: f64) -> PyResult<String> {
        detached(
            py,
            || either!(&mut self.0, own => Ok(json(&own.solver.propagator(site, tolerance)?.0.mesons()?))),
        )
    }
}
