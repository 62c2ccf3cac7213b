//! Gauge fields, spinors and the hopping term, on the host and on every device.

mod chain;
#[path = "../common/mod.rs"]
mod common;
mod damage;
mod ensembles;
mod fields;
mod files;
mod flow;
mod hopping;
mod links;
mod metadata;
mod partitions;
mod reference;
mod spinors;
