//! Devices and their benchmarks.

use hepcl::workload::Set;
use hepcl::workload::bench::Run;
use hepcl::{Device, catalog};
use pyo3::prelude::*;

use crate::calls::{check_signals, detached, json};

/// Each OpenCL device's name and driver, and whether it has doubles.
#[pyfunction]
pub fn devices(py: Python) -> Vec<(String, String, bool)> {
    let describe =
        |own: &Device| (own.name.clone(), own.driver.clone(), own.target.capabilities.doubles);
    py.detach(|| Device::all().iter().map(describe).collect())
}

#[pyclass(frozen, module = "hepcl._native")]
pub struct Context(pub hepcl::Context);

#[pymethods]
impl Context {
    #[new]
    fn new(py: Python, selector: &str) -> PyResult<Self> {
        detached(py, || hepcl::Context::open(selector)).map(Self)
    }

    #[getter]
    fn has_doubles(&self) -> bool {
        self.0.target().capabilities.doubles
    }

    fn bench(&self, py: Python, filter: &str, is_full: bool) -> PyResult<String> {
        let sets: &[_] = if is_full { &[Set::Default, Set::Large] } else { &[Set::Default] };
        detached(py, || {
            let (workloads, mut run) = (catalog::matching(filter, sets)?, Run::begin(&self.0)?);
            workloads
                .iter()
                .try_for_each(|own| check_signals().and_then(|()| run.add(&self.0, &**own)))?;
            Ok(json(&run))
        })
    }
}
