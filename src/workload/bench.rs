//! Benchmark runs: each case is verified, then timed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::timing::timed_values;
use super::{Effort, Workload, bandwidth};
use crate::registry::Value;
use crate::{Context, Error, Result};

/// The version of the JSON form of a [`Run`].
const FORMAT: u32 = 1;

/// The cases that were run on one device.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    /// The version of this format.
    pub format: u32,
    /// The version of hepcl.
    pub version: String,
    /// Where it ran.
    pub device: DeviceRecord,
    /// The cases that ran.
    pub cases: Vec<Case>,
    /// The cases that the device cannot hold or run.
    pub skipped: Vec<Skipped>,
}

/// A device, as a [`Run`] records it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeviceRecord {
    /// Its name.
    pub name: String,
    /// The version of its driver.
    pub driver: String,
    /// Its vendor.
    pub vendor: String,
    /// Its architecture.
    pub architecture: String,
    /// Its number of compute units.
    pub compute_units: u32,
    /// The rate at which it read memory in this run.
    pub bandwidth_gb_per_s: f64,
}

/// The measurement of one workload.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    /// The workload's name.
    pub name: String,
    /// The median wall time of a warm call, in microseconds.
    pub median_us: f64,
    /// Whether its result was right.
    pub verified: bool,
    /// The workload's bytes over its time.
    pub gb_per_s: f64,
    /// That as a share of the device's bandwidth. Inputs that fit a cache can pass 1.
    pub bandwidth_share: f64,
    /// The workload's floating-point operations over its time; 0 if it counts none.
    pub gflop_per_s: f64,
    /// For each kernel that was timed, the values that it ran with.
    pub parameters: BTreeMap<String, BTreeMap<String, Value>>,
}

/// A workload that did not run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skipped {
    /// The workload's name.
    pub name: String,
    /// Why not.
    pub reason: String,
}

impl Run {
    /// A run with no cases yet. It measures the device's bandwidth.
    pub fn begin(context: &Context) -> Result<Self> {
        let (device, target) = (context.device(), context.target());
        let device = DeviceRecord {
            name: device.name.clone(),
            driver: device.driver.clone(),
            vendor: target.vendor.to_string(),
            architecture: target.architecture.clone(),
            compute_units: target.compute_units,
            bandwidth_gb_per_s: bandwidth::measure(context)?,
        };
        let version = env!("CARGO_PKG_VERSION").to_owned();
        Ok(Self { format: FORMAT, version, device, cases: vec![], skipped: vec![] })
    }

    /// Adds `workload` to the cases, or with the reason to the skipped ones.
    ///
    /// # Errors
    /// If it was skipped for a fault, and not because the device is too small or lacks a feature.
    pub fn add(&mut self, context: &Context, workload: &dyn Workload) -> Result<()> {
        let Err(error) = self.measure(&context.fork(), workload).map(|case| self.cases.push(case))
        else {
            return Ok(());
        };
        self.skipped.push(Skipped { name: workload.name().into(), reason: error.to_string() });
        if error.is_beyond_device() { Ok(()) } else { Err(error) }
    }

    fn measure(&self, context: &Context, workload: &dyn Workload) -> Result<Case> {
        let mut trial = workload.prepare(context)?;
        let verified = match trial.check() {
            Err(error @ Error::WrongResult(_)) => {
                log::error!("{}: {error}", workload.name());
                false
            }
            checked => checked.map(|()| true)?,
        };
        let timed = timed_values(context, std::slice::from_mut(&mut trial))?;
        let nanoseconds = Effort::THOROUGH.median(context, &mut *trial)?.as_nanos().max(1) as f64;
        let gb_per_s = workload.bytes() as f64 / nanoseconds;
        let parameters = timed.into_iter().map(|(_, values)| {
            let named = values.iter().map(|(name, value, _)| (name.to_owned(), value.clone()));
            (values.kernel().name.to_owned(), named.collect())
        });
        Ok(Case {
            name: workload.name().to_owned(),
            median_us: nanoseconds / 1e3,
            verified,
            gb_per_s,
            bandwidth_share: gb_per_s / self.device.bandwidth_gb_per_s,
            gflop_per_s: workload.flops() as f64 / nanoseconds,
            parameters: parameters.collect(),
        })
    }

    /// Reads the runs that `hepcl bench --json` printed, one after another.
    pub fn parse_all(json: &str) -> Result<Vec<Self>> {
        let invalid =
            |why: &dyn std::fmt::Display| Error::Invalid(format!("not a benchmark run: {why}"));
        let parse = |value: serde_json::Result<serde_json::Value>| {
            let value = value.map_err(|error| invalid(&error))?;
            match value["format"].as_u64().filter(|&format| format != u64::from(FORMAT)) {
                Some(format) => Err(Error::Invalid(format!(
                    "the run has format {format}, but this version of hepcl reads format {FORMAT}"
                ))),
                None => serde_json::from_value(value).map_err(|error| invalid(&error)),
            }
        };
        let runs: Vec<Self> = serde_json::Deserializer::from_str(json)
            .into_iter()
            .map(parse)
            .collect::<Result<_>>()?;
        if runs.is_empty() { Err(invalid(&"it is empty")) } else { Ok(runs) }
    }
}
