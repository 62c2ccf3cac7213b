//! Histogram workloads, named `hist/OP/TYPE/BINS/DATA/SIZE`; `docs/performance.md` lists the parts.

mod case;
mod trial;

use half::{bf16, f16};

use self::case::Case;
use super::kernels::EXTENT;
use crate::workload::{Domain, Set, Workload};

/// Each program of the fill is verified by itself, where it is compiled.
pub(crate) const DOMAIN: Domain = Domain {
    names,
    parse,
    known_case: |program| {
        let is_extent = program.values.kernel().name == EXTENT.name;
        is_extent.then(|| "hist/extent/f32/1/normal/9KiB".into())
    },
};

/// The cases that the peers were measured on.
const COMPARED: [&str; 18] = [
    "even/u8/256",
    "multi/u8/256",
    "even/u16/256",
    "even/u16/4096",
    "even/u16/65536",
    "even/i32/100",
    "even/i32/2048",
    "even/f32/100",
    "even/f32/256",
    "even/f32/2048",
    "even/f32/10000",
    "even/f32/65536",
    "even/f32/1048576",
    "even/f64/100",
    "even/f64/2048",
    "range/f32/100",
    "range/f32/2048",
    "multi/f32/256",
];

/// What analyses fill.
const ANALYSES: [&str; 7] = [
    "wide/f32/100/falling",
    "weighted/f32/100/falling",
    "weighted/f32/10001/uniform",
    "weighted/f32/100003/sorted",
    "mean/f32/100/falling",
    "vary10/f32/100/falling",
    "mixed/f32/50/falling",
];

const TINY: [&str; 16] = [
    "even/u8/256/uniform/9KiB",
    "multi/u8/100/normal/9KiB",
    "even/i16/20000/uniform/9KiB",
    "even/f32/100/normal/9KiB",
    "even/f32/300000/two/9KiB",
    "range/f32/500/uniform/9KiB",
    "log/f64/50/normal/9KiB",
    "range/u64/50/sorted/9KiB",
    "region/f16/30/uniform/40KiB",
    "weighted/f32/100/two/9KiB",
    "weighted/f32/3000/normal/9KiB",
    "weighted-mean/f64/10/falling/9KiB",
    "vary3/i32/10/falling/9KiB",
    "mixed/f32/10/falling/9KiB",
    "joint/f32/40/normal/9KiB",
    "extent/f32/1/normal/9KiB",
];

fn names(set: Set) -> Vec<String> {
    let across = |data: &'static [&str], size: &'static str| {
        COMPARED
            .iter()
            .flat_map(move |case| data.iter().map(move |data| format!("hist/{case}/{data}/{size}")))
    };
    let sized = |size| format!("hist/even/f32/256/uniform/{size}");
    let further = |size| {
        ["weighted/f32/100", "joint/f32/100"]
            .map(|case| ["uniform", "normal"].map(|data| format!("hist/{case}/{data}/{size}")))
    };
    let analyses = |size| ANALYSES.map(|case| format!("hist/{case}/{size}"));
    match set {
        Set::Tiny => TINY.iter().map(|case| format!("hist/{case}")).collect(),
        Set::Default => (["256KiB", "4MiB"].map(sized).into_iter())
            .chain(across(&["uniform", "constant"], "64MiB"))
            .chain(analyses("64MiB"))
            .chain(further("64MiB").into_iter().flatten())
            .collect(),
        Set::Large => across(&["uniform", "normal", "constant"], "1GiB")
            .chain(analyses("1GiB"))
            .chain(further("1GiB").into_iter().flatten())
            .chain([format!("from-host/{}", sized("1GiB"))])
            .collect(),
    }
}

fn parse(name: &str) -> Option<Box<dyn Workload>> {
    macro_rules! typed {
        ($($type:ident)+) => { None$(.or_else(|| Case::<$type>::parse(name)))+ };
    }
    typed!(u8 i8 u16 i16 u32 i32 u64 i64 f16 bf16 f32 f64)
}
