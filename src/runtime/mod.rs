//! Devices, contexts, buffers and compiled programs. Only this module names `ocl`.

mod adopt;
mod backend;
mod buffer;
mod cache;
mod context;
mod describe;
mod device;
mod driver;
mod input;
mod kept;
mod options;
pub mod partials;
mod program;
pub mod scan;
mod select;
mod staging;
mod verdicts;
mod view;

pub use buffer::Buffer;
pub(crate) use buffer::host_zeros;
pub use context::Context;
pub use device::Device;
pub use input::Input;
pub(crate) use kept::{Kept, Lent, find_or_make};
pub(crate) use options::KnownCases;
pub use options::Options;
pub(crate) use partials::Partials;
pub use program::{Arg, Program};
pub(crate) use staging::HostArray;
pub use view::View;

/// The version of `ocl` whose queues and buffers can be adopted.
pub use ocl;

/// Locks state that stays valid even if a thread panicked while holding it.
pub(crate) fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
