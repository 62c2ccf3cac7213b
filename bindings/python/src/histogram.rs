//! Histograms of NumPy's arrays.

use hepcl::half::f16;
use hepcl::histogram::{self, Axis, Column, Filled, Samples, Storage};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::calls::{detached, exception, named};
use crate::device::Context;

macro_rules! arrays {
    ($($name:ident: $type:ty),+) => {
        /// An array of any sample type, which is read in its place.
        #[derive(FromPyObject)]
        enum Array<'py> {
            $($name(PyReadonlyArray1<'py, $type>),)+
        }

        impl Array<'_> {
            fn column(&self) -> PyResult<Column<'_>> {
                match self {
                    $(Self::$name(array) => Ok(array.as_slice()?.into()),)+
                }
            }
        }
    };
}
arrays!(F64: f64, F32: f32, I64: i64, I32: i32, U8: u8, I8: i8, I16: i16, U16: u16, U32: u32, U64: u64, F16: f16);

#[pyclass(module = "hepcl._native")]
pub struct Hist {
    hist: histogram::Hist,
    /// What has been added to it, apart from its fills.
    added: Option<Filled>,
}

impl Hist {
    fn result(&self) -> hepcl::Result<Filled> {
        let mut filled = self.hist.result()?;
        self.added.iter().try_for_each(|added| filled.add(added)).map(|()| filled)
    }
}

#[pymethods]
impl Hist {
    /// With the axes and the contents of UHI's JSON.
    #[new]
    fn new(py: Python, context: &Context, uhi: &str, storage: &str) -> PyResult<Self> {
        use Storage::*;
        let storage = named(storage, &[Counts, Weights, Means, WeightedMeans])?;
        detached(py, || {
            let added = Filled::from_uhi(uhi)?;
            Ok(Self {
                hist: histogram::Hist::new(&context.0, added.axes(), storage)?,
                added: Some(added),
            })
        })
    }

    /// An axis holds its top edge only if that is infinite.
    #[staticmethod]
    fn with_edges(
        context: &Context,
        edges: Vec<PyReadonlyArray1<f64>>,
        is_weighted: bool,
    ) -> PyResult<Self> {
        let axis = |edges: &PyReadonlyArray1<f64>| {
            let edges = edges.as_slice()?;
            let axis = Axis::with_edges(edges).map_err(exception)?;
            Ok(if edges.last() == Some(&f64::INFINITY) { axis.closed() } else { axis })
        };
        let axes = edges.iter().map(axis).collect::<PyResult<Vec<_>>>()?;
        let storage = if is_weighted { Storage::Weights } else { Storage::Counts };
        Ok(Self {
            hist: histogram::Hist::new(&context.0, axes, storage).map_err(exception)?,
            added: None,
        })
    }

    fn fill(
        &mut self,
        py: Python,
        variables: Vec<Array>,
        weights: Option<Array>,
        values: Option<Array>,
    ) -> PyResult<()> {
        let mut samples = Samples::default();
        for variable in &variables {
            samples = samples.and(variable.column()?);
        }
        if let Some(weights) = &weights {
            samples = samples.weights(weights.column()?);
        }
        if let Some(values) = &values {
            samples = samples.values(values.column()?);
        }
        detached(py, || self.hist.fill(&samples))
    }

    fn add(&mut self, py: Python, uhi: &str) -> PyResult<()> {
        detached(py, || {
            let mut added = Filled::from_uhi(uhi)?;
            self.added.iter().try_for_each(|earlier| added.add(earlier))?;
            self.added = Some(added);
            Ok(())
        })
    }

    fn values<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        detached(py, || Ok(self.result()?.values())).map(|values| PyArray1::from_vec(py, values))
    }

    fn to_uhi(&self, py: Python) -> PyResult<String> {
        detached(py, || self.result()?.to_uhi())
    }
}
