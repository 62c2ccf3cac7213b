//! Gauge fields on the host and on every device.

#[path = "../common/mod.rs"]
mod common;
mod damage;
mod fields;
mod files;
mod links;
mod reference;
