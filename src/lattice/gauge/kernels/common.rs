//! What the gauge field's kernels share.

use crate::lattice::Lattice;
use crate::lattice::Real;
use crate::lattice::field::Field;
use crate::lattice::field::geometry::DIRECTIONS;
use crate::lattice::field::real::arithmetic;
use crate::registry::{Class, Defines, Source, embed};
use crate::runtime::Reduction;

/// `gauge_load` and the other accessors of links. It follows the headers of
/// [`field::kernels`](crate::lattice::field::kernels).
pub const GAUGE: Source = embed!("lattice/gauge/gauge.cl");

pub const TAGS: &[&str] = &["f32 f64 r12 r18 small medium large wilson symanzik"];
pub const TWO_SUMS: Reduction = Reduction::of_sums(2);

/// The class of the problems of a field that stores `numbers` complex numbers for each link.
pub fn class<T: Real>(lattice: &Lattice, numbers: usize, further: &str) -> Class {
    let size = match lattice.volume() >> 18 {
        0 => "small",
        1..16 => "medium",
        _ => "large",
    };
    Class::new(&format!("{} r{} {size} {further}", T::NAME, 2 * numbers))
}

pub fn link_numbers(links: &Field) -> usize {
    links.layout.element.numbers / DIRECTIONS
}

pub fn class_of<T: Real>(links: &Field, further: &str) -> Class {
    class::<T>(&links.layout.lattice, link_numbers(links), further)
}

/// For a kernel whose argument `links` is like these.
pub fn defines<T: Real>(links: &Field) -> Defines {
    links.define("links", arithmetic::<T>().with("LINK_NUMBERS", link_numbers(links)))
}
