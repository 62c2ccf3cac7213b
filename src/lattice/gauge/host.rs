//! Gauge fields on the host's cores. Sums have a fixed order, whatever the number of threads.

use multiversion::multiversion;
use num_complex::Complex64;
use rayon::prelude::*;

use super::su3::{self, Link, Row, Site};
use crate::lattice::field::Field;
use crate::lattice::field::geometry::{DIRECTIONS, TIME};
use crate::lattice::{Lattice, Real, SiteBox};
use crate::threads;

/// The sites that one thread sums at a time.
const SITES_PER_TASK: usize = 256;

/// The stored rows of one time slice.
#[derive(Clone, Copy)]
pub struct Slice<'a, T> {
    rows: &'a [Row<T>],
    rows_per_link: usize,
}

impl<'a, T: Real> Slice<'a, T> {
    pub fn of_sites(sites: &'a [Site<T>]) -> Self {
        Self { rows: sites.as_flattened().as_flattened(), rows_per_link: su3::COLOURS }
    }

    fn of_field(links: &'a Field, t: usize) -> Self {
        let rows_per_link = links.layout.element.numbers / (DIRECTIONS * su3::COLOURS);
        Self { rows: links.host(t).as_chunks().0, rows_per_link }
    }

    #[inline(always)]
    fn link(&self, site: usize, mu: usize) -> Link {
        su3::from_rows(
            &self.rows[(site * DIRECTIONS + mu) * self.rows_per_link..][..self.rows_per_link],
        )
    }
}

/// A site's number within its slice.
#[inline]
fn place(lattice: &Lattice, [x, y, z, _]: [usize; DIRECTIONS]) -> usize {
    let size = lattice.whole().size;
    x + size[0] * (y + size[1] * z)
}

/// Combines `measure` of the interior sites of one slice.
fn over_slice(
    lattice: &Lattice,
    combine: fn([f64; 2], [f64; 2]) -> [f64; 2],
    measure: impl Fn([usize; DIRECTIONS]) -> [f64; 2] + Sync,
) -> [f64; 2] {
    let interior = lattice.interior();
    let lines = (0..interior.size[1] * interior.size[2]).into_par_iter();
    let partials = lines.with_min_len(SITES_PER_TASK.div_ceil(interior.size[0])).map(|line| {
        over_line(interior.site(line * interior.size[0]), interior.size[0], combine, &measure)
    });
    threads::run(|| partials.collect::<Vec<_>>()).into_iter().fold([0.0; 2], combine)
}

/// `measure` gets this function's wider instructions only if it is inlined.
#[multiversion(targets("x86_64+avx2"))]
fn over_line<F: Fn([usize; DIRECTIONS]) -> [f64; 2]>(
    first: [usize; DIRECTIONS],
    len: usize,
    combine: fn([f64; 2], [f64; 2]) -> [f64; 2],
    measure: &F,
) -> [f64; 2] {
    let ([start, y, z, t], mut total) = (first, [0.0; 2]);
    for x in start..start + len {
        total = combine(total, measure([x, y, z, t]));
    }
    total
}

pub fn add(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

fn add_and_max(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] + b[0], a[1].max(b[1])]
}

/// The sums of Re tr P over the spatial and over the temporal planes that start in `slice`.
pub fn slice_plaquette<T: Real>(lattice: &Lattice, slice: Slice<T>, next: Slice<T>) -> [f64; 2] {
    let size = lattice.whole().size;
    let strides = [1, size[0], size[0] * size[1]];
    over_slice(
        lattice,
        add,
        #[inline(always)]
        |at| {
            let site = place(lattice, at);
            let ahead: [_; DIRECTIONS] = std::array::from_fn(|mu| match mu {
                TIME => (next, site),
                _ if at[mu] + 1 < size[mu] => (slice, site + strides[mu]),
                _ => (slice, site - at[mu] * strides[mu]),
            });
            let own = [
                slice.link(site, 0),
                slice.link(site, 1),
                slice.link(site, 2),
                slice.link(site, 3),
            ];
            let mut sums = [0.0; 2];
            for (mu, nu) in [(0, 1), (0, 2), (1, 2), (0, 3), (1, 3), (2, 3)] {
                let mu_then_nu = su3::product(&own[mu], &ahead[mu].0.link(ahead[mu].1, nu));
                let nu_then_mu = su3::product(&own[nu], &ahead[nu].0.link(ahead[nu].1, mu));
                sums[usize::from(nu == TIME)] += su3::overlap(&mu_then_nu, &nu_then_mu);
            }
            sums
        },
    )
}

/// The sum of Re tr U, and the largest squared deviation from SU(3), over the links that `counts` by
/// their site and direction.
pub fn slice_links<T: Real>(
    lattice: &Lattice,
    slice: Slice<T>,
    counts: impl Fn([usize; DIRECTIONS], usize) -> bool + Sync,
) -> [f64; 2] {
    over_slice(lattice, add_and_max, |at| {
        let links = (0..DIRECTIONS)
            .filter(|&mu| counts(at, mu))
            .map(|mu| slice.link(place(lattice, at), mu));
        links.map(|u| [su3::trace(&u).re, su3::squared_deviation(&u)]).fold([0.0; 2], add_and_max)
    })
}

fn times(lattice: &Lattice) -> std::ops::Range<usize> {
    let SiteBox { origin, size } = lattice.interior();
    origin[TIME]..origin[TIME] + size[TIME]
}

pub fn plaquette<T: Real>(links: &Field) -> [f64; 2] {
    let slice = |t| Slice::<T>::of_field(links, t % links.layout.lattice.whole().size[TIME]);
    let slices = times(&links.layout.lattice)
        .map(|t| slice_plaquette(&links.layout.lattice, slice(t), slice(t + 1)));
    slices.fold([0.0; 2], add)
}

pub fn links<T: Real>(links: &Field, omits_leaving: bool) -> [f64; 2] {
    let (lattice, SiteBox { origin, size }) =
        (&links.layout.lattice, links.layout.lattice.interior());
    let slices = times(lattice).map(|t| {
        slice_links(lattice, Slice::<T>::of_field(links, t), |[x, y, z, _], mu| {
            !omits_leaving || [x, y, z, t][mu] + 1 < origin[mu] + size[mu]
        })
    });
    slices.fold([0.0; 2], add_and_max)
}

/// The product of the time links at each site of space.
pub fn lines<T: Real>(links: &Field) -> Vec<Link> {
    let (lattice, interior) = (&links.layout.lattice, links.layout.lattice.interior());
    let line = |index| {
        let site = place(lattice, interior.site(index));
        let factors = times(lattice).map(|t| Slice::<T>::of_field(links, t).link(site, TIME));
        factors.fold(su3::unit(), |line, u| su3::product(&line, &u))
    };
    threads::run(|| {
        (0..interior.slice_volume())
            .into_par_iter()
            .with_min_len(SITES_PER_TASK)
            .map(line)
            .collect()
    })
}

pub fn sum_traces(lines: &[Link]) -> [f64; 2] {
    let runs =
        lines.chunks(SITES_PER_TASK).map(|run| run.iter().map(su3::trace).sum::<Complex64>());
    bytemuck::cast(runs.sum::<Complex64>())
}
