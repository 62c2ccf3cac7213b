#![doc = include_str!("../README.md")]
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

// Each layer uses only those above it, and no domain uses another.
mod error;
pub mod files;
mod threads;

mod parts;
pub mod registry;

pub mod runtime;

pub mod team;

pub mod workload;

pub mod histogram;
pub mod lattice;
pub mod tracking;

pub mod catalog;
#[cfg(feature = "mpi")]
mod distributed;

pub use error::{Error, Result};
pub use half;
#[cfg(feature = "mpi")]
pub use mpi;
pub use runtime::{Buffer, Context, Device, Input, Options, View};
