//! Colour-spinor fields.

mod field;
mod file;
pub mod kernels;
mod shape;

pub use field::{SiteOrder, SpinorField};
pub use file::VectorFile;
pub(super) use file::write_vectors;
pub use shape::Shape;
