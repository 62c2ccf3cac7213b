/// A piece of OpenCL C.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    /// The file name that compiler messages show.
    pub name: &'static str,
    /// The code.
    pub text: &'static str,
}

/// Embeds a file of this crate's `cl/` folder.
macro_rules! embed {
    ($path:literal) => {
        $crate::registry::Source {
            name: concat!("cl/", $path),
            text: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/cl/", $path)),
        }
    };
}
pub(crate) use embed;

/// Shared OpenCL C that any kernel can list before its own source.
pub mod headers {
    use super::Source;

    /// `KERNEL`, `INLINE` and `UNROLL`. Every kernel gets it without asking.
    pub const PRELUDE: Source = embed!("common/prelude.cl");
    /// 64-bit counters and atomic sums of doubles.
    pub const ATOMICS: Source = embed!("common/atomics.cl");
    /// `Real` and `Complex`, of `REAL_BITS` bits.
    pub const COMPLEX: Source = embed!("common/complex.cl");
    /// `fetch_early`.
    pub const PREFETCH: Source = embed!("common/prefetch.cl");
    /// `random_bits`, a counter-based generator.
    pub const RANDOM: Source = embed!("common/random.cl");
    /// `Wide`: a double, or else a float with its rounding error.
    pub const WIDE: Source = embed!("common/wide.cl");
    /// The groups' part of a [`Reduction`](crate::runtime::Reduction). It follows [`WIDE`].
    pub const REDUCE: Source = embed!("common/reduce.cl");
}
