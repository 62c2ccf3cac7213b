//! The couplings of a coarse operator, from the operator above it and the basis.

use num_complex::Complex;

use super::common::{COUPLINGS, MATRICES, NEIGHBOURS, allocate, defines};
use super::pack::SiteHalo;
use crate::lattice::Blocking;
use crate::lattice::dirac::kernels::{BLOCK, GAMMA, PAIRS};
use crate::lattice::field::kernels::{FACES, FIELD, PARTS, SITES, SU3};
use crate::lattice::field::{AsReal, Field, define_list, uint4};
use crate::parts::divisor;
use crate::registry::headers::COMPLEX;
use crate::registry::{Class, Grid, Kernel, Parameter, embed};
use crate::runtime::Arguments;
use crate::{Buffer, Result, arguments};

const MOST_TILE_ROWS: usize = 4;
/// The most numbers of a piece.
const PIECE_NUMBERS: usize = 6;

arguments! {
    struct Galerkin<'a> {
        vectors: &'a Field,
        halo: &'a Buffer<Complex<f32>>,
        terms: &'a [&'a Field],
        kappa: AsReal<f32>,
        forward_sign: i32,
        couplings: &'a mut Field,
    }
}

/// Sums the entries of R M P, block by block.
pub static GALERKIN: Kernel = Kernel::new(
    "coarse_galerkin",
    &[
        COMPLEX,
        SITES,
        FIELD,
        FACES,
        PARTS,
        SU3,
        GAMMA,
        PAIRS,
        BLOCK,
        NEIGHBOURS,
        MATRICES,
        embed!("lattice/multigrid/finer.cl"),
        embed!("lattice/multigrid/quark_terms.cl"),
        embed!("lattice/multigrid/coarse_terms.cl"),
        embed!("lattice/multigrid/galerkin.cl"),
    ],
)
.arguments(Galerkin::SIGNATURE)
.max_threads(|target| target.default_threads().min(128), &[64, 96, 128, 192])
.min_blocks(|_| 1, &[1, 2, 3, 4, 5])
.parameters(&[
    Parameter::integer(
        "stage_sites",
        "the most sites of a block in local memory at a time",
        [1, 64],
        |_| 4,
        &[2, 4, 8],
    )
    .host_only(),
    Parameter::integer(
        "thread_columns",
        "the most columns of a matrix that a thread sums together",
        [1, 8],
        |_| 4,
        &[2, 3, 4, 6],
    )
    .host_only(),
]);

/// The operator that is being coarsened.
pub struct FinerTerms<'a> {
    /// Pairs of links and any site term; or couplings.
    pub fields: Vec<&'a Field>,
    pub has_quarks: bool,
    pub kappa: f64,
    /// Of the hop forward across the end of this rank's time.
    pub forward_sign: i32,
}

/// `vectors` has the columns of the basis, and `halo` their faces.
pub fn couplings(
    finer: &FinerTerms,
    blocking: Blocking,
    (vectors, halo): (&Field, &SiteHalo),
) -> Result<Field> {
    let (context, count, terms) = (&vectors.context, blocking.vectors(), &finer.fields[..]);
    assert_eq!(vectors.layout.batch, count);
    let mut couplings = allocate(context, blocking.coarse(), COUPLINGS, 32)?;
    let layouts = Vec::from_iter(terms.iter().map(|own| own.layout));
    let program = context.cached((GALERKIN.name, blocking, layouts, halo.faces), || {
        let values = context.values(&GALERKIN, &Class::default())?;
        let site_bytes = PIECE_NUMBERS * (3 * count + 2) * size_of::<Complex<f32>>();
        let fitting = context.target().limits.local_bytes as usize / site_bytes;
        let columns = values.integer("thread_columns") as usize;
        let variant = defines(count, halo.faces)
            .flag("HAS_QUARKS", finer.has_quarks)
            .flag("HAS_TERM", terms.len() > 1)
            .with("BLOCK", uint4(blocking.extents()))
            .with("STAGE_PIECES", fitting.clamp(1, values.integer("stage_sites") as usize))
            .with("TILE_ROWS", divisor(count, MOST_TILE_ROWS))
            .with("TILE_COLUMNS", divisor(blocking.coarse().site_numbers(), columns));
        let variant = couplings.define("couplings", vectors.define("vectors", variant));
        context.compile(&values, define_list("terms", terms, variant))
    })?;
    let arguments = Galerkin {
        vectors,
        halo: halo.incoming(),
        terms,
        kappa: AsReal(finer.kappa as f32),
        forward_sign: finer.forward_sign,
        couplings: &mut couplings,
    };
    // SAFETY: the vectors and the terms are on the blocking's fine lattice, and each group has one
    // chirality of a coupling.
    unsafe { program.run(Grid::Groups(COUPLINGS * blocking.blocks()), arguments) }?;
    Ok(couplings)
}
