//! Reads the links of a box of a file's sites, in parallel and a few megabytes at a time.

use rayon::prelude::*;

use super::checksum::Sums;
use super::header::Header;
use super::source::Source;
use super::{Format, openqcd};
use crate::lattice::field::geometry::TIME;
use crate::lattice::gauge::su3::Site;
use crate::lattice::{Real, SiteBox};
use crate::runtime::host_zeros;
use crate::{Result, threads};

/// The sites that one thread reads at a time; they stay in its cache while they are decoded.
const SITES_PER_TASK: usize = 512;
/// The tasks for each thread between one write to the field and the next.
const TASKS_PER_BATCH: usize = 8;

fn merge(header: &Header, a: Sums, b: Sums) -> Sums {
    header.checksum.map_or(a, |(scheme, _)| scheme.merge(a, b))
}

impl Source {
    /// For the formats whose sites are in lexicographic order. `store` gets links with the number in
    /// the box of their first site. Returns their part of the checksum.
    pub(super) fn stream<T: Real>(
        &self,
        header: &Header,
        sites: SiteBox,
        store: &mut impl FnMut(usize, &[Site<T>]) -> Result<()>,
    ) -> Result<Sums> {
        let volume = sites.volume();
        let batch_sites = volume.min(SITES_PER_TASK * TASKS_PER_BATCH * threads::count());
        let (mut batch, mut sums) = (host_zeros(batch_sites)?, Sums::default());
        for first in (0..volume).step_by(batch_sites) {
            let links = &mut batch[..batch_sites.min(volume - first)];
            sums = merge(header, sums, self.read_sites(header, sites, first, links)?);
            store(first, links)?;
        }
        Ok(sums)
    }

    pub(super) fn stream_openqcd<T: Real>(
        &self,
        header: &Header,
        sites: SiteBox,
        store: &mut impl FnMut(usize, &[Site<T>]) -> Result<()>,
    ) -> Result<()> {
        openqcd::check_extents(header.lattice)?;
        let (whole, lines) = (header.lattice.interior(), openqcd::lines_of(&header.lattice, sites));
        let read_slice = |t: usize, stored: &mut [Site<T>]| {
            let first = (sites.origin[TIME] + t) % whole.size[TIME] * whole.slice_volume();
            let mut read = |run: &std::ops::Range<usize>| {
                self.read_sites(header, whole, first + run.start, &mut stored[run.clone()])
            };
            lines.iter().try_for_each(|run| read(run).map(|_| ()))
        };
        let (mut own, mut next) =
            (host_zeros(whole.slice_volume())?, host_zeros(whole.slice_volume())?);
        let mut links = host_zeros(sites.slice_volume())?;
        read_slice(0, &mut next)?;
        for t in 0..sites.size[TIME] {
            std::mem::swap(&mut own, &mut next);
            read_slice(t + 1, &mut next)?;
            openqcd::gather(&header.lattice, sites.slice(t), [&own, &next], &mut links);
            store(t * links.len(), &links)?;
        }
        Ok(())
    }

    /// Decodes the sites of a box from its number `first` on, and returns their checksum.
    fn read_sites<T: Real>(
        &self,
        header: &Header,
        sites: SiteBox,
        first: usize,
        links: &mut [Site<T>],
    ) -> Result<Sums> {
        let encoding = header.encoding;
        let tasks = links.par_chunks_mut(SITES_PER_TASK).enumerate();
        let partials = tasks.map_init(Vec::new, |bytes, (task, mut links)| {
            let (first, mut sums) = (first + task * SITES_PER_TASK, Sums::default());
            for run in sites.runs_in(header.lattice.interior(), first..first + links.len()) {
                let links = links.split_off_mut(..run.len()).unwrap_or_default();
                bytes.resize(run.len() * encoding.site_bytes(), 0);
                self.read_into(header.start + (run.start * encoding.site_bytes()) as u64, bytes)?;
                encoding.decode(bytes, links.as_flattened_mut());
                if header.format == Format::DdAlphaAmg {
                    links.iter_mut().for_each(|links| links.reverse());
                }
                if let Some((scheme, _)) = header.checksum {
                    sums = scheme.merge(sums, scheme.of(bytes, run.start, encoding));
                }
            }
            Ok(sums)
        });
        let partials = threads::run(|| partials.collect::<Result<Vec<_>>>())?;
        Ok(partials.into_iter().fold(Sums::default(), |a, b| merge(header, a, b)))
    }
}
