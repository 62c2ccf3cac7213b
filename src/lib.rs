#![doc = include_str!("../README.md")]
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

// Each layer uses only those above it, and no domain uses another.
mod error;
pub mod files;

pub mod registry;

pub mod runtime;

pub mod workload;

pub mod histogram;
pub mod lattice;
pub mod tracking;

pub mod catalog;

pub use error::{Error, Result};
pub use half;
pub use runtime::{Buffer, Context, Device, Input, Options, View};
