//! What a coarse operator's even-odd form needs, from its couplings.

use num_complex::Complex;

use super::common::{HOPS, MATRICES, NEIGHBOURS, allocate, defines};
use super::pack::SiteHalo;
use crate::lattice::Shape;
use crate::lattice::field::Field;
use crate::lattice::field::kernels::{FACES, FIELD, SITES};
use crate::registry::headers::COMPLEX;
use crate::registry::{Class, Grid, Kernel, embed};
use crate::runtime::Arguments;
use crate::{Buffer, Result, arguments};

arguments! {
    struct Invert<'a> {
        couplings: &'a Field,
        term: &'a mut Field,
        inverse: &'a mut Field,
    }
}

/// Builds the coarse site term, and inverts it.
pub static INVERT: Kernel = Kernel::new(
    "coarse_invert",
    &[COMPLEX, SITES, FIELD, FACES, NEIGHBOURS, MATRICES, embed!("lattice/multigrid/invert.cl")],
)
.arguments(Invert::SIGNATURE)
.min_blocks(|_| 0, &[]);

/// The site term and its inverse, for fields of the shape `coarse`.
pub fn site_terms(coarse: Shape, (couplings, halo): (&Field, &SiteHalo)) -> Result<[Field; 2]> {
    let context = &couplings.context;
    let mut term = allocate(context, coarse, 1, 32)?;
    let mut inverse = term.allocate_like()?;
    let program = context.cached((INVERT.name, coarse), || {
        let variant = couplings.define("couplings", defines(coarse.colours(), halo.faces));
        let variant = inverse.define("inverse", term.define("term", variant));
        context.program(&INVERT, &Class::default(), variant)
    })?;
    let arguments = Invert { couplings, term: &mut term, inverse: &mut inverse };
    // SAFETY: all three have that shape's sites and matrices, and each group has a site.
    unsafe { program.run(Grid::Groups(coarse.lattice().volume()), arguments) }?;
    Ok([term, inverse])
}

arguments! {
    struct Links<'a> {
        couplings: &'a Field,
        halo: &'a Buffer<Complex<f32>>,
        inverse: &'a Field,
        links: &'a mut Field,
    }
}

/// Multiplies the hops onto each coarse site by the inverse of its site term.
pub static LINKS: Kernel = Kernel::new(
    "coarse_links",
    &[COMPLEX, SITES, FIELD, FACES, NEIGHBOURS, MATRICES, embed!("lattice/multigrid/links.cl")],
)
.arguments(Links::SIGNATURE)
.max_threads(|target| target.default_threads().min(128), &[64, 128, 256])
.min_blocks(|_| 1, &[1, 2, 4]);

/// With numbers of that many bits.
pub fn links(
    coarse: Shape,
    (couplings, halo): (&Field, &SiteHalo),
    inverse: &Field,
    bits: u32,
) -> Result<Field> {
    let context = &couplings.context;
    let mut links = allocate(context, coarse, HOPS, bits)?;
    let program = context.cached((LINKS.name, coarse, bits, halo.faces), || {
        let variant = couplings.define("couplings", defines(coarse.colours(), halo.faces));
        let variant = links.define("links", inverse.define("inverse", variant));
        context.program(&LINKS, &Class::default(), variant)
    })?;
    let arguments = Links { couplings, halo: halo.incoming(), inverse, links: &mut links };
    // SAFETY: all have that shape's sites and matrices, and each group has a site.
    unsafe { program.run(Grid::Groups(coarse.lattice().volume()), arguments) }?;
    Ok(links)
}
