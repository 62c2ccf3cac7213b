//! Colour-spinor fields.

mod algebra;
mod field;
mod file;
pub mod kernels;
mod shape;
pub(super) mod statement;
pub(crate) mod workloads;

pub use field::{SiteOrder, SpinorField};
pub use file::VectorFile;
pub(super) use file::write_vectors;
pub use shape::Shape;
