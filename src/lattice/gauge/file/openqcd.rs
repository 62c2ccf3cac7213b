//! openQCD and DDalphaAMG: four extents and the plaquette, then double-precision links.
//!
//! The two look alike, and only the plaquette tells which order a file is in.

use std::collections::BTreeSet;
use std::ops::Range;

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::Format;
use super::encoding::Encoding;
use super::header::{Header, Stated, Summary, lattice_of};
use super::source::Source;
use crate::error::ensure;
use crate::lattice::field::geometry::{DIRECTIONS, TIME};
use crate::lattice::gauge::su3::{COLOURS, Link, Site};
use crate::lattice::{Lattice, Real, SiteBox};
use crate::{Error, Result, threads};

const HEADER_BYTES: usize = 24;
const LINK_BYTES: usize = size_of::<Link>();
const PLAQUETTE_AT: u64 = 16;
/// With no magic number, only sane extents mark a file as one of these.
const LARGEST_EXTENT: i32 = 1 << 16;

/// The header as openQCD means it.
pub fn read(source: &Source) -> Result<Header> {
    let extents = source.read_some(0, PLAQUETTE_AT)?;
    let extents: Vec<_> =
        extents.as_chunks().0.iter().map(|&bytes| i32::from_le_bytes(bytes)).collect();
    ensure!(
        extents.iter().all(|extent| (1..=LARGEST_EXTENT).contains(extent)),
        "this is not a NERSC, ILDG, SciDAC, MILC, openQCD, DDalphaAMG or .npy gauge file"
    );
    let plaquette = f64::from_le_bytes(source.read(PLAQUETTE_AT)?) / COLOURS as f64;
    Ok(Header {
        format: Format::OpenQcd,
        lattice: lattice_of([1, 2, 3, 0].map(|index| extents[index]))?,
        encoding: Encoding::full(64, false),
        start: HEADER_BYTES as u64,
        checksum: None,
        plaquette: Some(Stated::exact(plaquette)),
        metadata: Default::default(),
    })
}

/// The same header as DDalphaAMG means it.
pub fn as_ddalphaamg(header: &Header) -> Result<Header> {
    let [z, y, x, t] = header.lattice.extents();
    Ok(Header {
        format: Format::DdAlphaAmg,
        lattice: Lattice::new([x, y, z, t])?,
        ..header.clone()
    })
}

/// Whether a link comes twice among the first few. Only such regular fields are likely to have one
/// plaquette in both orders.
pub fn repeats_a_link(source: &Source) -> Result<bool> {
    const LINKS: usize = 32;
    let bytes = source.read_some(HEADER_BYTES as u64, (LINKS * LINK_BYTES) as u64)?;
    let mut seen = BTreeSet::new();
    Ok(!bytes.chunks(LINK_BYTES).all(|link| seen.insert(link)))
}

/// Whether all links are the same, so that their order does not matter.
pub fn is_uniform(source: &Source, header: &Header) -> Result<bool> {
    const PIECE_BYTES: usize = LINK_BYTES << 12;
    let first = source.read::<LINK_BYTES>(header.start)?;
    for offset in (header.start..source.len).step_by(PIECE_BYTES) {
        let piece = source.read_some(offset, PIECE_BYTES as u64)?;
        if piece.as_chunks().0.iter().any(|link| *link != first) {
            return Ok(false);
        }
    }
    Ok(true)
}

pub fn check_extents(lattice: Lattice) -> Result<()> {
    match lattice.extents().iter().all(|extent| extent % 2 == 0) {
        true => Ok(()),
        false => Err(Error::Invalid(format!("openQCD's format needs even extents, not {lattice}"))),
    }
}

pub fn header(lattice: Lattice, summary: &Summary) -> Vec<u8> {
    let [x, y, z, t] = lattice.extents().map(|extent| (extent as i32).to_le_bytes());
    [&t[..], &x, &y, &z, &(COLOURS as f64 * summary.plaquette).to_le_bytes()].concat()
}

/// Where the file keeps a link of slice `t`: whether in the next slice, and its number there.
///
/// Only odd sites are listed, with z running fastest, each with its links forward and backward
/// along t, x, y and z.
#[inline]
fn place(lattice: &Lattice, t: usize, mut at: [usize; DIRECTIONS], mu: usize) -> (bool, usize) {
    let size = lattice.extents();
    let is_backward = (at[..TIME].iter().sum::<usize>() + t).is_multiple_of(2);
    if is_backward {
        at[mu] = if at[mu] + 1 < size[mu] { at[mu] + 1 } else { 0 };
    }
    let odd_site = (at[2] + size[2] * (at[1] + size[1] * at[0])) / 2;
    (
        is_backward && mu == TIME,
        2 * (DIRECTIONS * odd_site + (mu + 1) % DIRECTIONS) + usize::from(is_backward),
    )
}

/// The numbers in a slice of the file of the records that hold the links of `slice`, as runs of whole
/// lines along z. They count in sites, of which a record has two.
pub fn lines_of(lattice: &Lattice, slice: SiteBox) -> Vec<Range<usize>> {
    let size = lattice.extents();
    // Links that lead out of the box may be kept at their far end.
    let reached = |mu: usize| {
        (slice.origin[mu]..=slice.origin[mu] + slice.size[mu]).map(move |at| at % size[mu])
    };
    let lines: BTreeSet<_> =
        reached(0).flat_map(|x| reached(1).map(move |y| y + size[1] * x)).collect();
    let lines = Vec::from_iter(lines);
    lines
        .chunk_by(|a, b| a + 1 == *b)
        .map(|run| run[0] * size[2]..(run[0] + run.len()) * size[2])
        .collect()
}

/// Part of a slice of the field, from that slice of the file and the next.
pub fn gather<T: Real>(
    lattice: &Lattice,
    slice: SiteBox,
    stored: [&[Site<T>]; 2],
    sites: &mut [Site<T>],
) {
    let t = slice.origin[TIME];
    threads::run(|| {
        sites.par_iter_mut().enumerate().for_each(|(site, links)| {
            let at = slice.site(site);
            for (mu, link) in links.iter_mut().enumerate() {
                let (is_in_next, index) = place(lattice, t, at, mu);
                *link = stored[usize::from(is_in_next)].as_flattened()[index];
            }
        })
    });
}

/// Slice `t` of the file, from the slice of the field before it and its own.
pub fn scatter<T: Real>(
    lattice: &Lattice,
    t: usize,
    [earlier, own]: [&[Site<T>]; 2],
) -> Vec<Link<T>> {
    let mut stored = vec![Link::zeroed(); own.len() * DIRECTIONS];
    for (sites, is_earlier) in [(earlier, true), (own, false)] {
        for (index, &link) in sites.as_flattened().iter().enumerate() {
            // One slice on has the same parity as one slice back.
            let place = place(
                lattice,
                t + usize::from(is_earlier),
                lattice.interior().site(index / DIRECTIONS),
                index % DIRECTIONS,
            );
            if place.0 == is_earlier {
                stored[place.1] = link;
            }
        }
    }
    stored
}
