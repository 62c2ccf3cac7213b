//! Colour-spinor fields, block orthogonalisation, restriction and prolongation.

#[path = "../common/mod.rs"]
mod common;
mod conditioning;
mod errors;
mod oracle;
mod shapes;
