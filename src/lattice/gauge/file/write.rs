use std::fs::File;
use std::io::{Seek, Write};
use std::path::Path;

use super::checksum::Scheme;
use super::encoding::Encoding;
use super::header::Summary;
use super::{Format, ildg, milc, nersc, npy, openqcd};
use crate::error::ensure;
use crate::lattice::field::geometry::{DIRECTIONS, TIME};
use crate::lattice::gauge::metadata::DATE;
use crate::lattice::gauge::observables::measure_slices;
use crate::lattice::gauge::su3::Site;
use crate::lattice::{Boundary, GaugeField, Lattice, Metadata, Partition, Real};
use crate::{Error, Result, files};

impl<T: Real> GaugeField<T> {
    /// Writes the interior, with a header that describes exactly these links, and as much of the
    /// [`Self::metadata`] as the format has a place for. The rest is logged as a warning.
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
        self.write_as(field, path, format, format.fixed_bits().unwrap_or(T::BITS))
    }

    /// [`Self::write`] with numbers of 32 or 64 `bits`, whatever the field has.
    pub fn write_as<T: Real>(
        &self,
        field: &GaugeField<T>,
        path: impl AsRef<Path>,
        format: Format,
        bits: u32,
    ) -> Result<()> {
        self.check_part(field, format.check_writable(self.whole()).and(format.check_bits(bits)))?;
        let boundaries = match format {
            Format::Nersc => self.boundaries(field)?.along,
            _ => [Boundary::Periodic; DIRECTIONS],
        };
        let file = Description {
            format,
            bits,
            lattice: self.whole(),
            metadata: &field.metadata,
            boundaries,
        };
        self.gather_slices(
            |_, t| field.sites(field.lattice().interior().slice(t)),
            |slice| write(path.as_ref(), &file, slice),
        )
    }
}

/// What a file is to say, apart from what is measured while it is written.
#[derive(Clone, Copy)]
struct Description<'a> {
    format: Format,
    bits: u32,
    lattice: Lattice,
    metadata: &'a Metadata,
    /// Only NERSC's header states them.
    boundaries: [Boundary; DIRECTIONS],
}

impl Description<'_> {
    fn encoding(&self) -> Encoding {
        Encoding::full(self.bits, matches!(self.format, Format::Nersc | Format::Ildg))
    }

    fn header(&self, summary: &Summary) -> Vec<u8> {
        let Self { format, bits, lattice, metadata, boundaries } = *self;
        match format {
            Format::Nersc => nersc::header(lattice, bits, metadata, boundaries, summary),
            Format::Ildg => ildg::header(lattice, self.encoding(), metadata, summary),
            Format::Milc => milc::header(lattice, metadata, summary),
            Format::OpenQcd => openqcd::header(lattice, summary),
            Format::Npy => npy::header(lattice, bits),
            Format::Scidac | Format::DdAlphaAmg => unreachable!("{format} is not writable"),
        }
    }

    /// The parts of the metadata that the file will not have.
    fn left_out(&self) -> Vec<String> {
        let Self { format, bits, metadata, boundaries, .. } = *self;
        let is_kept = |entry: &(String, String)| match format {
            _ if entry.0.starts_with("BOUNDARY_") => {
                nersc::boundary_entries(boundaries).any(|own| own == *entry)
            }
            Format::Milc => entry.0 == DATE,
            _ => format.holds_metadata(),
        };
        let entries = metadata.all_entries().into_iter().filter(|entry| !is_kept(entry));
        let records = metadata
            .records
            .iter()
            .filter(|own| format != Format::Ildg || !ildg::can_keep(own, bits));
        let records = records.map(|own| &own.kind).chain(&metadata.unread);
        let entries = entries.map(|(key, value)| format!("{key} = {value}"));
        entries.chain(records.map(|kind| format!("the record {kind}"))).collect()
    }
}

fn write<T: Real>(
    path: &Path,
    description: &Description,
    slice: impl Fn(usize) -> Result<Vec<Site<T>>> + Copy,
) -> Result<()> {
    let (Description { format, lattice, bits, .. }, encoding) =
        (*description, description.encoding());
    let scheme = match format {
        Format::Nersc => Some(Scheme::Nersc),
        Format::Ildg => Some(Scheme::Scidac),
        Format::Milc => Some(Scheme::Milc),
        _ => None,
    };
    // The header describes the links as they are stored.
    let slice = |t| {
        let mut sites = slice(t)?;
        if bits < T::BITS {
            let numbers = bytemuck::cast_slice_mut::<_, T>(&mut sites).iter_mut();
            numbers.for_each(|number| *number = T::nearest((number.as_() as f32).into()));
        }
        Ok(sites)
    };
    let put = |file: &mut File, bytes: &[u8]| file.write_all(bytes).map_err(Error::io(path));

    files::replace_with(path, |file| {
        let mut summary = Summary::default();
        // The header is written again at the end, so a pipe is refused before it gets anything.
        file.rewind().map_err(Error::io(path))?;
        put(file, &description.header(&summary))?;
        let (plaquette, link_trace) = measure_slices(&lattice, slice, |t, sites| {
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
            put(file, &ildg::trailer(&summary))?;
        }
        file.rewind().map_err(Error::io(path))?;
        put(file, &description.header(&summary))
    })?;
    let left_out = description.left_out();
    if !left_out.is_empty() {
        log::warn!("{}: this {format} file cannot carry {}", path.display(), left_out.join("; "));
    }
    Ok(())
}
