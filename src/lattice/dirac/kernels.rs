//! The hopping term's kernels, each with its declaration and its launch.

use std::sync::Arc;

use num_complex::Complex;

use crate::lattice::field::geometry::{DIRECTIONS, TIME};
use crate::lattice::field::kernels::{COLUMNS, FIELD, SITES, SU3};
use crate::lattice::field::real::arithmetic;
use crate::lattice::field::tiles::{self, SIDES, divisor};
use crate::lattice::field::{Arrangement, Columns, Element, Field, Layout, uint4};
use crate::lattice::gauge::kernels::GAUGE;
use crate::lattice::gauge::su3::Link;
use crate::lattice::{GaugeField, Lattice, Parity, Precision, Real};
use crate::registry::headers::COMPLEX;
use crate::registry::{Class, Defines, Grid, Kernel, Parameter, Source, Target, Values, embed};
use crate::runtime::{Arguments, Program};
use crate::{Buffer, Result, arguments};

const PROJECTION: Source = embed!("lattice/dirac/projection.cl");

/// Two spins of three colours.
pub(super) const HALF_SPINOR_NUMBERS: usize = 6;
/// Two rows of the link that arrives along a direction, and of the one that leaves.
const LINK_PAIR_NUMBERS: usize = 12;

arguments! {
    struct CopyLinks<'a> {
        links: &'a Field,
        pairs: &'a mut Field,
    }
}

/// Stores each link beside both of its sites.
pub static LINKS: Kernel = Kernel::new(
    "hopping_links",
    &[COMPLEX, SITES, FIELD, SU3, GAUGE, embed!("lattice/dirac/links.cl")],
)
.arguments(CopyLinks::SIGNATURE)
.min_blocks(|_| 0, &[]);

/// The hopping term's copy of `links`, with numbers of that many bits.
pub(super) fn copy_links<T: Real>(links: &GaugeField<T>, bits: u32) -> Result<Field> {
    let (links, lattice) = (&links.links, Lattice::new(links.lattice().extents())?);
    let element = Element {
        numbers: DIRECTIONS * LINK_PAIR_NUMBERS,
        granule: LINK_PAIR_NUMBERS,
        bits,
        arrangement: Arrangement::Bricks,
    };
    let (context, mut pairs) =
        (&links.context, Field::allocate(&links.context, lattice, element, None, 1)?);
    let program = context.cached((LINKS.name, links.layout, bits), || {
        context.program(
            &LINKS,
            &Class::default(),
            pairs.define("pairs", links.define("links", arithmetic::<T>())),
        )
    })?;
    // SAFETY: the pairs have the sites of the links' interior.
    unsafe { program.run(Grid::Items(lattice.volume()), CopyLinks { links, pairs: &mut pairs }) }
        .map(|()| pairs)
}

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
    &[COMPLEX, SITES, FIELD, SU3, PROJECTION, embed!("lattice/dirac/pack.cl")],
)
.arguments(Pack::<f32>::SIGNATURE)
.min_blocks(|_| 0, &[]);

arguments! {
    struct Hop<'a, T: Real> {
        pairs: &'a Field,
        input: &'a Field,
        output: &'a mut Field,
        halo: &'a Buffer<Complex<T>>,
        /// The parity of the output's sites.
        parity: u32,
        backward_sign: i32,
        forward_sign: i32,
        is_outer: u32,
    }
}

/// Applies the hopping term to the sites of one parity.
pub static HOP: Kernel = Kernel::new(
    "hopping",
    &[
        COMPLEX,
        SITES,
        FIELD,
        SU3,
        Columns::TYPEDEF,
        COLUMNS,
        tiles::SOURCE,
        PROJECTION,
        embed!("lattice/dirac/hop.cl"),
    ],
)
.arguments(Hop::<f32>::SIGNATURE)
.tags(&["f16 f32 f64 single batch"])
.max_threads(|target| target.default_threads().min(128), &[64, 128, 256, 384, 512])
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
        [1, 16],
        |_| 1,
        &[1, 2, 3, 4, 6],
    )
    .host_only(),
]);

/// The sites of a launch.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sites {
    /// The sites whose neighbours are all on this rank.
    Inner,
    Outer,
}

/// The programs of the hopping term for one kind of input and output.
pub(super) struct Stencil {
    hop: Program,
    groups: usize,
    /// The program that packs the halo, and its threads. A rank that is alone needs none.
    pack: Option<(Program, usize)>,
}

pub(super) fn class<P: Precision>(batch: usize) -> Class {
    Class::new(&format!("{} {}", P::NAME, if batch > 1 { "batch" } else { "single" }))
}

/// Shares the sites and the members out. It returns the definitions that say how, and the number of groups.
fn spread<T: Real>(
    values: &Values,
    target: &Target,
    layout: &Layout,
    variant: Defines,
) -> (Defines, usize) {
    /// Eight whole links, and 16 bytes of padding.
    const fn site_bytes<T>() -> usize {
        2 * DIRECTIONS * size_of::<Link<T>>() + 16
    }
    let (value, threads) = (|name| values.integer(name) as usize, values.threads() as usize);
    let site_threads = divisor(layout.batch, value("site_threads").min(threads));
    let own_members = divisor(layout.batch / site_threads, value("thread_members"));
    let (group_sites, group_members) = (threads / site_threads, site_threads * own_members);
    let has_room = target.holds_local((group_sites * site_bytes::<T>()) as u32).is_ok();
    let variant = tiles::define(values, layout, variant)
        .with("OWN_MEMBERS", own_members)
        .with("SITE_THREADS", site_threads)
        .flag("SHARES_LINKS", group_members > 1 && has_room);
    (variant, tiles::visits(layout).div_ceil(group_sites) * (layout.batch / group_members))
}

impl Stencil {
    /// `cuts` are the directions along which other ranks are the neighbours.
    pub fn of<P: Precision>(
        pairs: &Field,
        input: &Field,
        output: &Field,
        cuts: [bool; DIRECTIONS],
    ) -> Result<Arc<Self>> {
        let (context, Layout { lattice, batch, .. }) = (&pairs.context, output.layout);
        context.cached((input.layout, output.layout, cuts), || {
            let common = input
                .define("input", arithmetic::<P::Real>())
                .with("CUTS", uint4(cuts.map(usize::from)));
            let values = context.values(&HOP, &class::<P>(batch))?;
            let (variant, groups) = spread::<P::Real>(
                &values,
                context.target(),
                &output.layout,
                output.define("output", pairs.define("pairs", common.clone())),
            );
            let thinnest =
                (0..DIRECTIONS).filter(|&mu| cuts[mu]).map(|mu| lattice.extents()[mu]).min();
            let pack = thinnest.map(|extent| {
                context
                    .program(&PACK, &Class::default(), common)
                    .map(|program| (program, batch * (lattice.volume() / 2 / extent)))
            });
            Ok(Self { hop: context.compile(&values, variant)?, groups, pack: pack.transpose()? })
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
    /// As [`Self::pack`], where `output` must have `parity`, and `input` the opposite.
    #[expect(clippy::too_many_arguments, reason = "they are the kernel's")]
    pub unsafe fn hop<T: Real>(
        &self,
        pairs: &Field,
        input: &Field,
        output: &mut Field,
        halo: &Buffer<Complex<T>>,
        parity: Parity,
        [backward_sign, forward_sign]: [i32; 2],
        sites: Sites,
    ) -> Result<()> {
        let (parity, is_outer) = (parity as u32, (sites == Sites::Outer).into());
        // SAFETY: as the caller promises.
        unsafe {
            self.hop.run(
                Grid::Groups(self.groups),
                Hop { pairs, input, output, halo, parity, backward_sign, forward_sign, is_outer },
            )
        }
    }
}
