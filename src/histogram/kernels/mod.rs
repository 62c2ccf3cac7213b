//! The histogram kernels: their registry entries, and their launches.

mod declarations;
mod extent;
mod fill;
mod layout;
mod plan;
mod queues;
mod tables;
mod terms;
mod verify;
mod walk;

pub use declarations::{DEQUEUE, EXTENT, FILL, SCATTER};
pub(super) use extent::extent;
pub(super) use fill::{Filler, class};
