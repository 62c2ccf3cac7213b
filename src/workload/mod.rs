//! Workloads, and the timing, tuning and reports built on them. None of these knows any domain.

pub mod bandwidth;
pub mod bench;
mod evaluator;
pub(crate) mod input;
pub mod report;
mod search;
mod timing;
mod tuner;

pub use timing::Effort;
pub use tuner::{Outcome, Tuned, Tuner};

use crate::registry::Specialisation;
use crate::{Context, Result};

/// One operation on one problem. Implement it to time and tune kernels of your own.
pub trait Workload {
    /// A name that fixes the problem and its size.
    fn name(&self) -> &str;

    /// Workloads of one family use the same classes of parameters, and are tuned together.
    fn family(&self) -> String {
        self.name().to_owned()
    }

    /// False if something other than its kernels, such as a copy from the host, takes most of its
    /// time. The tuner skips its family, which would store noise over what others have found.
    fn is_tunable(&self) -> bool {
        true
    }

    /// Other inputs to the same problem that the tuner should time with it, so that what suits
    /// this one does not harm them.
    fn relatives(&self) -> Vec<Box<dyn Workload>> {
        vec![]
    }

    /// The fewest bytes that a run must move through the device's memory.
    fn bytes(&self) -> u64;

    /// The floating-point operations of a run, where they matter.
    fn flops(&self) -> u64 {
        0
    }

    /// Makes seeded input of its own on `context`, and works out the right answer.
    fn prepare(&self, context: &Context) -> Result<Box<dyn Trial>>;
}

/// A workload that is ready to run. It must follow the context's values when they change.
pub trait Trial {
    /// Does the operation once. It need not wait for the device.
    fn run(&mut self) -> Result<()>;

    /// Does it once from a fresh state, so that nothing left by an earlier run can pass.
    ///
    /// # Errors
    /// [`Error::WrongResult`](crate::Error::WrongResult) if the output is not right.
    fn check(&mut self) -> Result<()>;
}

/// A list of built-in workloads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Set {
    /// Inputs small enough for an emulator, which between them take every path of every kernel.
    Tiny,
    /// Inputs that any device can hold.
    Default,
    /// Inputs that fill a large GPU.
    Large,
}

/// A domain's workloads.
pub(crate) struct Domain {
    pub names: fn(Set) -> Vec<String>,
    pub parse: fn(&str) -> Option<Box<dyn Workload>>,
    /// The tiny workload that a driver must get right before one of the domain's programs is used.
    pub known_case: fn(&Specialisation) -> Option<String>,
}
