//! Kernels and their parameters, as plain data. Nothing here calls OpenCL.
//!
//! A [`Kernel`] is declared once. Its defines, its launch grid, its tuning space and its entries in
//! a [`Profile`] all follow from that declaration. `examples/own_kernel.rs` declares and runs one.

mod class;
mod defines;
mod kernel;
mod parameter;
mod profile;
mod resolve;
pub mod shipped;
mod target;
mod tuned;
mod values;

pub use class::Class;
pub use defines::{Defines, Specialisation};
pub(crate) use kernel::embed;
pub use kernel::{Constraint, Kernel, Source, headers};
pub use parameter::{Parameter, Value};
pub use profile::Profile;
pub(crate) use resolve::Layers;
pub use target::{Capabilities, Kind, Limits, Target, Vendor};
pub(crate) use tuned::TunedResults;
pub use values::{Grid, Origin, Values};
