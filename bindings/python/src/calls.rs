//! Calls into the library: without the GIL, open to Ctrl-C, and with its errors as exceptions.

use std::cell::Cell;
use std::ops::ControlFlow;

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(hepcl, Error, PyRuntimeError, "A device, a driver or a solver has failed.");

thread_local! {
    /// What a signal's handler has raised during this thread's call.
    static INTERRUPTION: Cell<Option<PyErr>> = const { Cell::new(None) };
}

pub fn exception(error: hepcl::Error) -> PyErr {
    let message = error.to_string();
    match error {
        hepcl::Error::Cancelled => INTERRUPTION.take().unwrap_or_else(|| Error::new_err(message)),
        hepcl::Error::Io { cause, .. } => std::io::Error::new(cause.kind(), message).into(),
        hepcl::Error::OutOfMemory(_) => PyMemoryError::new_err(message),
        hepcl::Error::Invalid(_) | hepcl::Error::Selection(_) | hepcl::Error::File { .. } => {
            PyValueError::new_err(message)
        }
        _ => Error::new_err(message),
    }
}

/// Carries what must stay on its thread through `detach`, which asks for `Send`.
struct OnThisThread<T>(T);

// SAFETY: `detach` runs its closure on the calling thread. It uses `Send` only to keep Python's objects
// out, and no work here touches one without attaching again.
unsafe impl<T> Send for OnThisThread<T> {}

impl<T> OnThisThread<T> {
    fn into_inner(self) -> T {
        self.0
    }
}

/// Does `work` while other Python threads run.
pub fn detached<T>(py: Python, work: impl FnOnce() -> hepcl::Result<T>) -> PyResult<T> {
    let work = OnThisThread(work);
    py.detach(move || OnThisThread(work.into_inner()())).into_inner().map_err(exception)
}

/// For a long call's watch. It breaks if a signal's handler raises, as that of Ctrl-C does.
pub fn watch_signals() -> ControlFlow<()> {
    match Python::attach(|py| py.check_signals()) {
        Ok(()) => ControlFlow::Continue(()),
        Err(error) => {
            INTERRUPTION.set(Some(error));
            ControlFlow::Break(())
        }
    }
}

/// The same, for a loop of one's own, or after a call that reports its work so far when it is ended.
pub fn check_signals() -> hepcl::Result<()> {
    let earlier = INTERRUPTION.take();
    let is_interrupted = earlier.is_some();
    INTERRUPTION.set(earlier);
    match is_interrupted || watch_signals().is_break() {
        true => Err(hepcl::Error::Cancelled),
        false => Ok(()),
    }
}

pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("results are plain data")
}

/// The one among `all` that prints as `name`.
pub fn named<T: std::fmt::Debug + Copy>(name: &str, all: &[T]) -> PyResult<T> {
    let name_of = |own: &T| format!("{own:?}").to_lowercase();
    all.iter().find(|own| name_of(own) == name.to_lowercase()).copied().ok_or_else(|| {
        let names = Vec::from_iter(all.iter().map(name_of)).join(", ");
        PyValueError::new_err(format!("there is no `{name}`; choose from {names}"))
    })
}
