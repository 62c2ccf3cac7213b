//! Every built-in kernel and workload. What is listed here can be profiled, timed and tuned.

use crate::lattice::{dirac, field, gauge, multigrid, solve, spinor, transfer};
use crate::registry::Kernel;
use crate::runtime::KnownCases;
use crate::workload::{Domain, Set, Workload, bandwidth};
use crate::{Context, Error, Options, Result, histogram, runtime, tracking};

/// The built-in kernels.
pub static KERNELS: &[&Kernel] = &[
    &bandwidth::READ,
    &histogram::kernels::FILL,
    &histogram::kernels::SCATTER,
    &histogram::kernels::DEQUEUE,
    &histogram::kernels::EXTENT,
    &runtime::reduce::TOTAL,
    &field::kernels::IMPORT,
    &field::kernels::EXPORT,
    &gauge::kernels::LINKS,
    &gauge::kernels::PLAQUETTE,
    &gauge::kernels::POLYAKOV,
    &gauge::kernels::SMOOTH,
    &gauge::kernels::RECTANGLES,
    &gauge::kernels::STEP_ERROR,
    &gauge::kernels::UPDATE,
    &gauge::kernels::CLOVER,
    &gauge::kernels::ACTION,
    &spinor::kernels::UPDATE,
    &dirac::kernels::LINKS,
    &dirac::kernels::PACK,
    &dirac::kernels::HOP,
    &dirac::kernels::CLOVER,
    &solve::kernels::RECURRENCE,
    &solve::kernels::MESONS,
    &transfer::kernels::ORTHOGONALISE,
    &transfer::kernels::RESTRICT,
    &transfer::kernels::PROLONG,
    &transfer::kernels::COLUMNS,
    &transfer::kernels::ROUND,
    &multigrid::kernels::NOISE,
    &multigrid::kernels::PACK,
    &multigrid::kernels::GALERKIN,
    &multigrid::kernels::INVERT,
    &multigrid::kernels::LINKS,
    &multigrid::kernels::MULTIPLY,
    &runtime::scan::SCAN,
    &tracking::kernels::TALLY,
    &tracking::kernels::ROWS,
    &tracking::kernels::BIN,
    &tracking::kernels::SORT,
    &tracking::kernels::NEIGHBOURS,
    &tracking::kernels::CLEAN,
    &tracking::kernels::STARTS,
    &tracking::kernels::SEED,
    &tracking::kernels::PROBE,
    &tracking::kernels::FOLLOW,
    &tracking::kernels::SELECT,
    &tracking::kernels::FIT,
    &tracking::kernels::JOIN,
    &tracking::kernels::GATHER,
    &tracking::kernels::KINKS,
    &tracking::kernels::SPLIT,
    &tracking::kernels::LOOPS,
    &tracking::kernels::REPORT,
];

const DOMAINS: &[Domain] = &[
    bandwidth::DOMAIN,
    histogram::workloads::DOMAIN,
    gauge::workloads::measuring::DOMAIN,
    gauge::workloads::smoothing::DOMAIN,
    gauge::workloads::updating::DOMAIN,
    spinor::workloads::DOMAIN,
    dirac::workloads::DOMAIN,
    multigrid::workloads::DOMAIN,
    solve::workloads::DOMAIN,
    transfer::workloads::DOMAIN,
    tracking::workloads::DOMAIN,
];

const KNOWN_CASES: KnownCases = KnownCases {
    first: "hist/even/f32/100/uniform/9KiB",
    of_program: |program| DOMAINS.iter().find_map(|domain| (domain.known_case)(program)),
    run: |context, name| workload(name).iter().try_for_each(|case| case.prepare(context)?.check()),
};

/// The workloads of `set`.
pub fn workloads(set: Set) -> Vec<Box<dyn Workload>> {
    let cases = DOMAINS
        .iter()
        .flat_map(|domain| (domain.names)(set).into_iter().map(move |name| (domain, name)));
    cases.filter_map(|(domain, name)| (domain.parse)(&name)).collect()
}

/// The workload that `name` describes, such as `hist/even/i16/777/sorted/3MiB`, even if no set
/// lists it.
pub fn workload(name: &str) -> Option<Box<dyn Workload>> {
    DOMAINS.iter().find_map(|domain| (domain.parse)(name))
}

/// The workload that `filter` describes in full, or else those of `sets` whose names contain it.
///
/// # Errors
/// If there is none.
pub fn matching(filter: &str, sets: &[Set]) -> Result<Vec<Box<dyn Workload>>> {
    let listed = || sets.iter().flat_map(|&set| workloads(set));
    let mut names = std::collections::HashSet::new();
    let found = match workload(filter) {
        Some(workload) => vec![workload],
        None => listed()
            .filter(|w| w.name().contains(filter) && names.insert(w.name().to_owned()))
            .collect(),
    };
    if found.is_empty() {
        let example = listed().last().map(|w| format!("; names look like {}", w.name()));
        return Err(Error::Invalid(format!(
            "no case matches `{filter}`{}",
            example.unwrap_or_default()
        )));
    }
    Ok(found)
}

impl Default for Options {
    /// The built-in kernels, the environment's profile and cache, and no restrictions.
    fn default() -> Self {
        Self { known_cases: Some(KNOWN_CASES), ..Self::from_environment(KERNELS) }
    }
}

impl Context {
    /// Opens what `HEPCL_DEVICE` names, else the best GPU, an OpenCL CPU device or the host.
    pub fn auto() -> Result<Self> {
        Self::open("auto")
    }

    /// [`Self::open_with`] the default options.
    pub fn open(selector: &str) -> Result<Self> {
        Self::open_with(selector, &Options::default())
    }
}
