//! The headers for kernels on lattice fields, and the kernels that copy them in and out.
//!
//! `examples/wilson_loops.rs` has a kernel of a user's.

use num_complex::Complex;

use super::{BoxArgument, Field, Real};
use crate::registry::headers::COMPLEX;
use crate::registry::{Kernel, Source, embed};
use crate::runtime::Arguments;
use crate::{Buffer, arguments};

/// Sites and boxes: `site_*` and `box_*`.
pub const SITES: Source = embed!("lattice/field/sites.cl");
/// `FIELD(name)` and the accessors `field_*`. It follows [`COMPLEX`] and [`SITES`].
pub const FIELD: Source = embed!("lattice/field/field.cl");
/// `Link` and its algebra, `su3_*`. It follows [`COMPLEX`].
pub const SU3: Source = embed!("lattice/field/su3.cl");

pub(in crate::lattice) const COLUMNS: Source = embed!("lattice/field/columns.cl");
pub(in crate::lattice) const FACES: Source = embed!("lattice/field/faces.cl");

const COPY: &[Source] =
    &[COMPLEX, SITES, FIELD, SU3, BoxArgument::TYPEDEF, embed!("lattice/field/copy.cl")];

arguments! {
    /// `count` of the selected sites from number `first` on, which the array has from its number `start`.
    #[derive(Clone, Copy)]
    pub(super) struct Piece {
        pub sites: BoxArgument,
        pub has_parity: u32,
        pub parity: u32,
        pub member: u32,
        pub first_part: u32,
        pub first: u32,
        pub count: u32,
        pub start: u64,
    }
}

arguments! {
    pub(super) struct Import<'a, T: Real> {
        pub stored: &'a mut Field,
        pub array: &'a Buffer<Complex<T>>,
        pub piece: Piece,
    }
}

arguments! {
    pub(super) struct Export<'a, T: Real> {
        pub stored: &'a Field,
        pub array: &'a mut Buffer<Complex<T>>,
        pub piece: Piece,
    }
}

/// Copies an array of sites into a field.
pub static IMPORT: Kernel =
    Kernel::new("field_import", COPY).arguments(Import::<f32>::SIGNATURE).min_blocks(|_| 0, &[]);

/// Copies sites of a field into an array.
pub static EXPORT: Kernel =
    Kernel::new("field_export", COPY).arguments(Export::<f32>::SIGNATURE).min_blocks(|_| 0, &[]);

/// `PARTS` and `FOR_OWN`.
pub(in crate::lattice) const PARTS: Source = embed!("lattice/field/parts.cl");
