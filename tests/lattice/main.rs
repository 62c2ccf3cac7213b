//! Gauge fields, spinors, quarks and solvers, on the host and on every device.

mod chain;
#[path = "../common/mod.rs"]
mod common;
mod damage;
mod dirac;
mod ensembles;
mod fields;
mod files;
mod flow;
mod hopping;
mod links;
mod mesons;
mod metadata;
mod multigrid;
mod partitions;
mod quarks;
mod reference;
mod solver;
mod spinors;
