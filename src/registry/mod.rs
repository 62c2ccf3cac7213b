//! Kernels and their parameters, as plain data. Nothing here calls OpenCL.
//!
//! A [`Kernel`] is declared once. Its arguments, its defines, its tuning space and its entries in
//! a [`Profile`] all follow from that declaration. `examples/own_kernel.rs` declares and runs one.

mod class;
mod defines;
mod kernel;
mod origin;
mod parameter;
mod profile;
mod resolve;
pub mod shipped;
mod signature;
mod source;
mod target;
mod tuned;

pub use class::Class;
pub use defines::{Defines, Specialisation};
pub use kernel::{Constraint, Grid, Kernel, Values};
pub use origin::Origin;
pub use parameter::{Parameter, Value};
pub use profile::Profile;
pub(crate) use resolve::Layers;
pub use signature::Signature;
pub(crate) use source::embed;
pub use source::{Source, headers};
pub use target::{Capabilities, Kind, Limits, Target, Vendor};
pub(crate) use tuned::TunedResults;
