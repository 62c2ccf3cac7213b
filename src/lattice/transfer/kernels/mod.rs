//! The transfer's kernels: their registry entries, and their launches.

mod apply;
mod copy;
mod orthogonalise;

pub(in crate::lattice) use apply::LARGEST_BATCH;
pub use apply::{PROLONG, RESTRICT};
pub(super) use apply::{prolong, restrict};
pub use copy::{COLUMNS, ROUND};
pub(super) use copy::{copy_columns, round};
pub use orthogonalise::ORTHOGONALISE;
pub(super) use orthogonalise::Orthogonaliser;

use super::Blocking;
use crate::lattice::field::real::arithmetic;
use crate::lattice::field::{LONGEST_BRICK, define_list, uint4};
use crate::lattice::{Real, SpinorField};
use crate::registry::{Class, Defines, Source, embed};

const BLOCKS: Source = embed!("lattice/transfer/blocks.cl");

const TAGS: &[&str] =
    &["f32 f64 short medium tall narrow wide widest single batch few many rounded"];

/// The class of a blocking's problems, by the rows and the columns of a block.
pub(super) fn class<T: Real>(blocking: &Blocking, further: &str) -> Class {
    let rows = match blocking.rows() {
        0..=128 => "short",
        129..=512 => "medium",
        _ => "tall",
    };
    let columns = match blocking.vectors() {
        0..=24 => "narrow",
        25..=40 => "wide",
        _ => "widest",
    };
    Class::new(&format!("{} {rows} {columns} {further}", T::NAME))
}

pub(super) fn batch_tags(fields: usize) -> &'static str {
    match fields {
        1 => "single",
        2..=12 => "batch few",
        _ => "batch many",
    }
}

/// Whether a block's rows have its even sites first. They do where such fields keep them apart.
fn is_by_parity<T: Real>(blocking: &Blocking, fine: &SpinorField<T>) -> bool {
    let has_pairs = blocking.extents().iter().any(|extent| extent % 2 == 0);
    blocking.fine().is_staggered() || fine.numbers.layout.run_sites > 1 && has_pairs
}

/// The rows of a block that a kernel goes through for such fields.
fn rows<T: Real>(blocking: &Blocking, fine: &SpinorField<T>) -> usize {
    blocking.rows() >> usize::from(fine.shape().parity().is_some() && is_by_parity(blocking, fine))
}

/// What [`BLOCKS`] needs, for a kernel that takes fields like `fine`.
fn defines<T: Real>(blocking: &Blocking, fine: &[SpinorField<T>], is_rounded: bool) -> Defines {
    let shape = blocking.fine();
    let (batch, rows) = (fine[0].shape().batch(), rows(blocking, &fine[0]));
    let members = (0..fine.len() * batch).map(|i| format!(" f({i}, {}, {})", i / batch, i % batch));
    define_list("fine", fine, arithmetic::<T>())
        .with("EACH_MEMBER(f)", String::from_iter(members))
        .flag("IS_EVEN_ONLY", fine[0].shape().parity().is_some())
        .flag("IS_BY_PARITY", is_by_parity(blocking, &fine[0]))
        .with("COLUMN_PITCH", format!("{}u", if is_rounded { rows } else { blocking.rows() }))
        .flag("IS_ROUNDED", is_rounded)
        .flag("IS_STAGGERED", shape.is_staggered())
        .with("COMPONENTS", shape.site_numbers() >> usize::from(!shape.is_staggered()))
        .with("LONGEST_BRICK", LONGEST_BRICK)
        .with("BLOCK", uint4(blocking.extents()))
        .with("COARSE", uint4(blocking.coarse().lattice().extents()))
        .with("ROWS", format!("{rows}u"))
        .with("VECTORS", blocking.vectors())
}
