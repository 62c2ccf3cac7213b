//! Gauge fields on the host and on every device.

#[path = "../common/mod.rs"]
mod common;
mod damage;
mod fields;
mod files;
mod flow;
mod links;
mod metadata;
mod partitions;
mod reference;
