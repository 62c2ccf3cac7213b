//! The hopping term with a statement, and the packing of its halo.

use std::sync::Arc;

use num_complex::Complex;

use super::common::{BLOCK, BLOCK_NUMBERS, GAMMA, PAIRS, SPINS};
use crate::lattice::field::geometry::{DIRECTIONS, TIME};
use crate::lattice::field::kernels::{COLUMNS, FACES, FIELD, SITES, SU3};
use crate::lattice::field::real::arithmetic;
use crate::lattice::field::tiles::{self, SIDES};
use crate::lattice::field::{AsReal, Columns, Faces, Field, FieldOutput, Layout, define_list};
use crate::lattice::gauge::su3::{COLOURS, Link};
use crate::lattice::spinor::statement::{OPERANDS, Operands, SCALARS, Statement};
use crate::lattice::{Parity, Real};
use crate::parts::divisor;
use crate::registry::headers::{COMPLEX, WIDE};
use crate::registry::{Class, Constraint, Defines, Grid, Kernel, Parameter};
use crate::registry::{Source, Target, Values, embed};
use crate::runtime::{Arguments, Program, Scalars, Uint4, Wide};
use crate::{Buffer, Result, arguments};

const PROJECTION: Source = embed!("lattice/dirac/projection.cl");

pub const HALF_SPINOR_NUMBERS: usize = SPINS / 2 * COLOURS;
/// The most sums of a statement.
const MOST_SUMS: usize = 8;
/// The most threads of a group that share a site.
const MOST_SITE_THREADS: u32 = 16;

arguments! {
    struct Pack<'a, T: Real> {
        input: &'a Field,
        halo: &'a mut Buffer<Complex<T>>,
        parity: u32,
    }
}

/// Projects the faces of a field to the half spinors that the neighbouring ranks need.
pub static PACK: Kernel = Kernel::new(
    "hopping_pack",
    &[COMPLEX, SITES, FIELD, FACES, SU3, GAMMA, PROJECTION, embed!("lattice/dirac/pack.cl")],
)
.arguments(Pack::<f32>::SIGNATURE)
.min_blocks(|_| 0, &[]);

arguments! {
    pub struct HopArguments<'a, T: Real> {
        pub pairs: &'a Field,
        /// The site term, unless it is 1.
        pub terms: &'a [&'a Field],
        /// The quarks that hop.
        pub input: &'a Field,
        pub halo: &'a Buffer<Complex<T>>,
        pub outputs: &'a [FieldOutput<'a>],
        pub inputs: &'a [&'a Field],
        pub scalars: &'a Scalars,
        pub partials: &'a mut Buffer<Wide>,
        pub kappa: AsReal<T>,
        /// The rank's first site in the whole lattice.
        pub origin: Uint4,
        /// The parity of the sites that they hop to.
        pub parity: u32,
        pub backward_sign: i32,
        pub forward_sign: i32,
        /// Whether it takes the sites that need the halo, or the others.
        pub is_outer: u32,
    }
}

/// Applies the hopping term to the sites of one parity, and then a statement.
pub static HOP: Kernel = Kernel::new(
    "hopping",
    &[
        COMPLEX,
        WIDE,
        SITES,
        FIELD,
        FACES,
        SU3,
        Columns::TYPEDEF,
        COLUMNS,
        tiles::SOURCE,
        SCALARS,
        OPERANDS,
        GAMMA,
        PROJECTION,
        PAIRS,
        BLOCK,
        embed!("lattice/dirac/neighbours.cl"),
        embed!("lattice/dirac/statement.cl"),
        embed!("lattice/dirac/hop.cl"),
    ],
)
.arguments(HopArguments::<f32>::SIGNATURE)
.tags(&["f16 f32 f64 single batch clover"])
.max_threads(|target| target.default_threads().min(128), &[64, 128, 256, 384])
.min_blocks(|_| 1, &[1, 2, 3, 4, 6, 8])
.parameters(&[
    SIDES[0],
    SIDES[1],
    SIDES[2],
    SIDES[TIME],
    Columns::SITES,
    Parameter::integer(
        "thread_members",
        "the most members of a batch that a thread takes in turn",
        [1, 64],
        |_| 1,
        &[1, 2, 3, 4, 6, 12],
    )
    .host_only(),
    Parameter::integer(
        "site_threads",
        "the most threads of a group that share the members at one site",
        [1, MOST_SITE_THREADS],
        |_| 1,
        &[1, 2, 3, 4, 6],
    )
    .host_only(),
])
.constraints(&[Constraint {
    parameters: &["max_threads"],
    check: |values, target| target.holds_local(local_bytes::<f64>(values, MOST_SUMS, 1, false)),
}]);

/// What a group needs for that many sums, and for the matrices of that many sites.
fn local_bytes<T>(values: &Values, sums: usize, shared_sites: usize, shares_term: bool) -> u32 {
    const PADDING_BYTES: usize = 16;
    let term = usize::from(shares_term) * 2 * BLOCK_NUMBERS * size_of::<Complex<T>>();
    let terms = sums.max(1) * (values.threads() + MOST_SITE_THREADS) as usize * size_of::<T>();
    (terms + shared_sites * (2 * DIRECTIONS * size_of::<Link<T>>() + term + PADDING_BYTES)) as u32
}

/// For quarks whose numbers have that many bits.
pub fn class(bits: u32, batch: usize, has_term: bool) -> Class {
    let batch = if batch > 1 { "batch" } else { "single" };
    Class::new(&format!("f{bits} {batch} {}", if has_term { "clover" } else { "" }))
}

/// The programs of the hopping term for one statement and one kind of each field.
pub struct Programs {
    hop: Program,
    /// The groups that share the sites, and those that share the members.
    pub tiles: usize,
    shares: usize,
    /// The program that packs the halo, and its threads. A rank that is alone needs none.
    pack: Option<(Program, usize)>,
}

/// Shares the sites and the members out. It returns the definitions that say how, and the groups
/// that share each.
fn spread<T: Real>(
    values: &Values,
    target: &Target,
    layout: &Layout,
    (sums, has_term): (usize, bool),
) -> (Defines, [usize; 2]) {
    let (value, threads) = (|name| values.integer(name) as usize, values.threads() as usize);
    let site_threads = divisor(layout.batch, value("site_threads").min(threads));
    let own_members = divisor(layout.batch / site_threads, value("thread_members"));
    let (group_sites, group_members) = (threads / site_threads, site_threads * own_members);
    let may_share = |term| {
        group_members > 1
            && target.holds_local(local_bytes::<T>(values, sums, group_sites, term)).is_ok()
    };
    let variant = tiles::define(values, layout, Defines::new())
        .with("OWN_MEMBERS", own_members)
        .with("SITE_THREADS", site_threads)
        .flag("SHARES_LINKS", may_share(false))
        .flag("SHARES_TERM", has_term && may_share(true));
    (variant, [tiles::visits(layout).div_ceil(group_sites), layout.batch / group_members])
}

impl Programs {
    pub fn of<T: Real>(
        pairs: &Field,
        terms: &[&Field],
        is_adjoint: bool,
        input: &Field,
        statement: Statement,
        operands: &Operands,
        faces: Faces,
    ) -> Result<Arc<Self>> {
        assert!(statement.sums <= MOST_SUMS);
        let (context, Layout { batch, element, .. }) = (&pairs.context, input.layout);
        let matrices = (pairs.layout.element, terms.first().map(|term| term.layout.element));
        let key = (statement, operands.layouts(), input.layout, matrices, is_adjoint, faces);
        context.cached(key, || {
            let common = input
                .define("input", arithmetic::<T>())
                .flag("IS_ADJOINT", is_adjoint)
                .and(faces.defines());
            let values = context.values(&HOP, &class(element.bits, batch, !terms.is_empty()))?;
            let (spread, [tiles, shares]) = spread::<T>(
                &values,
                context.target(),
                &input.layout,
                (statement.sums, !terms.is_empty()),
            );
            let variant = define_list("terms", terms, pairs.define("pairs", common.clone()))
                .flag("HAS_TERM", !terms.is_empty())
                .with("OWN_NUMBERS", element.numbers)
                .and(spread);
            let hop = context.compile(&values, statement.define(operands, variant))?;
            let pack = faces.largest().map(|sites| {
                context
                    .program(&PACK, &Class::default(), common)
                    .map(|program| (program, batch * sites))
            });
            Ok(Self { hop, tiles, shares, pack: pack.transpose()? })
        })
    }

    /// # Safety
    /// `input` must have that parity, and `halo` room for all its faces.
    pub unsafe fn pack<T: Real>(
        &self,
        input: &Field,
        halo: &mut Buffer<Complex<T>>,
        parity: Parity,
    ) -> Result<()> {
        let Some((program, threads)) = &self.pack else { return Ok(()) };
        // SAFETY: as the caller promises.
        unsafe { program.run(Grid::Items(*threads), Pack { input, halo, parity: parity as u32 }) }
    }

    /// # Safety
    /// As [`Self::pack`], where the operands must have the arguments' parity, and `input` the
    /// opposite. All must have one batch, with its scalars and with partial sums for each tile and
    /// launch.
    pub unsafe fn hop<T: Real>(&self, arguments: HopArguments<T>) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.hop.run(Grid::Groups(self.tiles * self.shares), arguments) }
    }
}
