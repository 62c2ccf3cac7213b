use std::fs::File;
use std::io::{Seek, Write};
use std::path::Path;

use bytemuck::Zeroable;

use super::checksum::Scheme;
use super::encoding::Encoding;
use super::header::Summary;
use super::{Format, lime, milc, nersc, npy, openqcd};
use crate::error::ensure;
use crate::lattice::gauge::observables::measure_slices;
use crate::lattice::gauge::su3::Site;
use crate::lattice::geometry::TIME;
use crate::lattice::{GaugeField, Lattice, Partition, Real};
use crate::{Error, Result, files, team};

impl<T: Real> GaugeField<T> {
    /// Writes the interior, with a header that describes exactly these links.
    ///
    /// The file appears whole or not at all. The host holds a few time slices at a time.
    pub fn write(&self, path: impl AsRef<Path>, format: Format) -> Result<()> {
        Partition::alone(self.lattice())?.write(self, path, format)
    }
}

impl Partition<'_> {
    /// [`GaugeField::write`] of the whole lattice. Rank 0 writes, and asks the others for their slices.
    pub fn write<T: Real>(
        &self,
        field: &GaugeField<T>,
        path: impl AsRef<Path>,
        format: Format,
    ) -> Result<()> {
        self.check_part(field, format.check_writable(self.whole()))?;
        let written = match self.team.own_rank() {
            0 => {
                let slice = |t| self.collect_slice(field, Some(t)).map(Option::unwrap_or_default);
                let written = write(path.as_ref(), self.whole(), format, slice);
                self.collect_slice(field, None).and(written)
            }
            _ => loop {
                // Rank 0 has the same errors, and ends the requests after one.
                if let Ok(None) = self.collect_slice(field, None) {
                    break Ok(());
                }
            },
        };
        team::agree(self.team, written)
    }

    /// Brings rank 0 the slice that it asks for. If it asks for none, that is the result.
    fn collect_slice<T: Real>(
        &self,
        field: &GaugeField<T>,
        wanted: Option<usize>,
    ) -> Result<Option<Vec<Site<T>>>> {
        let Some(&t) = team::collect(self.team, Ok(Vec::from_iter(wanted)))?[0].first() else {
            return Ok(None);
        };
        let (whole, is_leader) = (self.whole().interior().slice(t), self.team.own_rank() == 0);
        let part_of = |rank| {
            let sites = self.sites_of(rank);
            t.checked_sub(sites.origin[TIME])
                .filter(|&own| own < sites.size[TIME])
                .map(|own| (own, sites.slice(own)))
        };
        let own = part_of(self.team.own_rank())
            .map(|(own, _)| field.sites(field.lattice().interior().slice(own)));
        let mut part = team::agree(self.team, own.transpose())?.unwrap_or_default();
        if !is_leader || part.len() == whole.volume() {
            self.team.pass_bytes((!is_leader).then_some((0, bytemuck::cast_slice(&part))), None);
            return Ok(Some(part));
        }
        let mut slice = vec![Zeroable::zeroed(); whole.volume()];
        for (rank, (_, sites)) in
            (0..self.team.ranks()).filter_map(|rank| Some((rank, part_of(rank)?)))
        {
            part.resize(sites.volume(), Zeroable::zeroed());
            self.team.pass_bytes(
                None,
                (rank > 0).then_some((rank, bytemuck::cast_slice_mut(&mut part))),
            );
            let places = sites.runs_in(whole, 0..sites.volume()).flatten();
            places.zip(&part).for_each(|(place, &links)| slice[place] = links);
        }
        Ok(Some(slice))
    }
}

fn write<T: Real>(
    path: &Path,
    lattice: Lattice,
    format: Format,
    slice: impl Fn(usize) -> Result<Vec<Site<T>>>,
) -> Result<()> {
    let (encoding, scheme) = match format {
        Format::Nersc => (Encoding::full(T::BITS, true), Some(Scheme::Nersc)),
        Format::Ildg => (Encoding::full(T::BITS, true), Some(Scheme::Scidac)),
        Format::Milc => (Encoding::full(32, false), Some(Scheme::Milc)),
        Format::OpenQcd => (Encoding::full(64, false), None),
        Format::Npy => (Encoding::full(T::BITS, false), None),
        Format::Scidac | Format::DdAlphaAmg => unreachable!("{format} is not writable"),
    };
    let header = |summary: &Summary| match format {
        Format::Nersc => nersc::header(lattice, encoding.bits, summary),
        Format::Ildg => lime::header(lattice, encoding),
        Format::Milc => milc::header(lattice, summary),
        Format::OpenQcd => openqcd::header(lattice, summary),
        Format::Npy => npy::header(lattice, encoding.bits),
        Format::Scidac | Format::DdAlphaAmg => unreachable!("{format} is not writable"),
    };
    let put = |file: &mut File, bytes: &[u8]| file.write_all(bytes).map_err(Error::io(path));

    files::replace_with(path, |file| {
        let mut summary = Summary::default();
        // The header is written again at the end, so a pipe is refused before it gets anything.
        file.rewind().map_err(Error::io(path))?;
        put(file, &header(&summary))?;
        let (plaquette, link_trace) = measure_slices(&lattice, &slice, |t, sites| {
            let bytes = match format {
                Format::OpenQcd => {
                    let earlier = slice(t.checked_sub(1).unwrap_or(lattice.extents()[TIME] - 1))?;
                    encoding.encode(&openqcd::scatter(&lattice, t, [&earlier, sites]))
                }
                _ => encoding.encode(sites.as_flattened()),
            };
            if let Some(scheme) = scheme {
                summary.checksum =
                    scheme.merge(summary.checksum, scheme.of(&bytes, t * sites.len(), encoding));
            }
            put(file, &bytes)
        })?;
        ensure!(
            plaquette.mean.is_finite(),
            "the field has links that are not finite, so no header can describe it"
        );
        summary = Summary { plaquette: plaquette.mean, link_trace, ..summary };
        if format == Format::Ildg {
            put(file, &lime::trailer(&summary))?;
        }
        file.rewind().map_err(Error::io(path))?;
        put(file, &header(&summary))
    })
}
