//! Devices, contexts, buffers and compiled programs. Only this module names `ocl`.

mod adopt;
mod arguments;
mod backend;
mod buffer;
mod cache;
mod context;
mod describe;
mod device;
mod driver;
mod duplex;
mod input;
mod open;
mod options;
mod program;
pub mod reduce;
mod reuse;
pub mod scan;
mod select;
mod staging;
mod types;
mod verdicts;
mod view;

pub(crate) use arguments::Untyped;
pub use arguments::{Arg, Argument, Arguments, Binder, Restrict};
pub use buffer::Buffer;
pub(crate) use buffer::host_zeros;
pub use context::Context;
pub(crate) use context::KnownCases;
pub use device::Device;
pub(crate) use duplex::Duplex;
pub use input::Input;
pub use options::Options;
pub use program::Program;
pub use reduce::{Reduction, Scalars, Wide};
pub(crate) use reuse::find_or_make;
pub use types::{ClType, Uint4};
pub use view::View;

#[doc(hidden)]
pub use const_format::concatcp;
/// The version of `ocl` whose queues and buffers can be adopted.
pub use ocl;

/// Locks state that stays valid even if a thread panicked while holding it.
pub(crate) fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
