//! What every kind of lattice field is made of: its geometry, the order of its numbers in memory,
//! their way in and out, and the halos between ranks.

mod argument;
mod columns;
mod copy;
mod faces;
mod gather;
pub(super) mod geometry;
mod halo;
mod host;
pub mod kernels;
mod layout;
mod memory;
pub(super) mod mirrors;
mod partition;
pub(super) mod real;
pub(super) mod tiles;

pub use argument::FieldOutput;
pub(super) use argument::{HasField, bind, declare, define_list, field_argument};
pub(super) use columns::Columns;
pub(super) use faces::Faces;
pub(super) use geometry::{BoxArgument, Steps, uint4};
pub use geometry::{Lattice, Parity, Side, SiteBox};
pub(super) use halo::Halo;
pub(super) use layout::{Arrangement, Element, LONGEST_BRICK, Layout, Packing, Selection};
pub(super) use memory::Field;
pub use partition::Partition;
pub use real::{AsReal, Fixed16, Precision, Real};
