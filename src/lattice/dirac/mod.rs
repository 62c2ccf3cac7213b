//! Wilson quarks: the hopping term, and the operator with the clover term.

mod hopping;
pub mod kernels;
mod operator;
mod quark;
mod stencil;
mod terms;
pub(crate) mod workloads;

pub use hopping::Hopping;
pub use operator::Dirac;
pub(super) use operator::{EVEN_ODD_FIRST, EVEN_ODD_SECOND, check_parity};
pub use quark::Quark;
pub(super) use stencil::Stencil;
pub(super) use terms::Terms;
