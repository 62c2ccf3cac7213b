//! hepcl's interface for C. `include/hepcl.h` is generated from it.
//!
//! The `unsafe` here trusts what the header asks of a caller: that a pointer which is not null is
//! valid for the length that its function states.

#![warn(clippy::undocumented_unsafe_blocks)]
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod context;
mod histogram;
mod links;
mod pointers;
mod solver;
mod status;
mod tracker;
