//! What every gauge kernel is told about its field.

use bytemuck::{Pod, Zeroable};

use super::ALGEBRA_ELEMENTS;
use crate::Result;
use crate::lattice::gauge::Storage;
use crate::lattice::gauge::slabs::{Part, RUN_SITES, Slabs};
use crate::lattice::gauge::su3::COLOURS;
use crate::lattice::{Lattice, Real};
use crate::registry::{Class, Defines, Kernel};
use crate::runtime::Program;

/// The class of a field's problems.
pub fn class<T: Real>(lattice: &Lattice, storage: Storage, further: &str) -> Class {
    let size = match lattice.volume() >> 18 {
        0 => "small",
        1..16 => "medium",
        _ => "large",
    };
    Class::new(&format!("{} r{} {size} {further}", T::NAME, 2 * COLOURS * storage.rows()))
}

/// The kernels' `Slab`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SlabArgument {
    extents: [u32; 3],
    slices: u32,
    origin: [u32; 4],
    size: [u32; 4],
    slice_elements: u64,
}

impl SlabArgument {
    pub fn new<T: Real>(slabs: &Slabs<T>, part: &Part) -> Self {
        let [x, y, z, _] = slabs.lattice.whole().size.map(|extent| extent as u32);
        Self {
            extents: [x, y, z],
            slices: slabs.slices_in(part.slab) as u32,
            origin: part.sites.origin.map(|start| start as u32),
            size: part.sites.size.map(|extent| extent as u32),
            slice_elements: (slabs.slice_rows * COLOURS) as u64,
        }
    }
}

/// `tag` and `variant` add to what the field decides.
pub fn compile<T: Real>(
    kernel: &'static Kernel,
    slabs: &Slabs<T>,
    tag: &str,
    variant: Defines,
) -> Result<Program> {
    let variant = variant
        .with("REAL_BITS", T::BITS)
        .with("ROWS", slabs.storage.rows())
        .with("RUN_SITES", RUN_SITES)
        .with("ALGEBRA_ELEMENTS", ALGEBRA_ELEMENTS);
    let class = class::<T>(&slabs.lattice, slabs.storage, tag);
    slabs.context.program(kernel, &class, variant)
}
