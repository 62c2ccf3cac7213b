use std::fs::File;
use std::io::{Seek, Write};
use std::path::Path;

use super::checksum::Scheme;
use super::encoding::Encoding;
use super::header::Summary;
use super::{Format, lime, milc, nersc, npy, openqcd};
use crate::error::ensure;
use crate::lattice::gauge::observables::measure_slices;
use crate::lattice::gauge::su3::Site;
use crate::lattice::geometry::TIME;
use crate::lattice::{GaugeField, Lattice, Real};
use crate::{Error, Result, files};

impl<T: Real> GaugeField<T> {
    /// Writes the interior, with a header that describes exactly these links.
    ///
    /// The file appears whole or not at all. The host holds a few time slices at a time.
    pub fn write(&self, path: impl AsRef<Path>, format: Format) -> Result<()> {
        let (path, lattice) = (path.as_ref(), Lattice::new(self.lattice().extents())?);
        ensure!(format.is_writable(), "{format} files can be read, but not written");
        let (encoding, scheme) = match format {
            Format::Nersc => (Encoding::full(T::BITS, true), Some(Scheme::Nersc)),
            Format::Ildg => (Encoding::full(T::BITS, true), Some(Scheme::Scidac)),
            Format::Milc => (Encoding::full(32, false), Some(Scheme::Milc)),
            Format::OpenQcd => {
                (openqcd::check_extents(lattice).map(|()| Encoding::full(64, false))?, None)
            }
            _ => (Encoding::full(T::BITS, false), None),
        };
        let header = |summary: &Summary| match format {
            Format::Nersc => nersc::header(lattice, encoding.bits, summary),
            Format::Ildg => lime::header(lattice, encoding),
            Format::Milc => milc::header(lattice, summary),
            Format::OpenQcd => openqcd::header(lattice, summary),
            _ => npy::header(lattice, encoding.bits),
        };
        let put = |file: &mut File, bytes: &[u8]| file.write_all(bytes).map_err(Error::io(path));

        files::replace_with(path, |file| {
            let mut summary = Summary::default();
            // The header is written again at the end, so a pipe is refused before it gets anything.
            file.rewind().map_err(Error::io(path))?;
            put(file, &header(&summary))?;
            let (plaquette, link_trace) = measure_slices(
                &lattice,
                |t| self.slice(t),
                |t, sites| {
                    let bytes = match format {
                        Format::OpenQcd => {
                            let earlier = self
                                .slice(t.checked_sub(1).unwrap_or(lattice.extents()[TIME] - 1))?;
                            encoding.encode(&openqcd::scatter(&lattice, t, [&earlier, sites]))
                        }
                        _ => encoding.encode(sites.as_flattened()),
                    };
                    if let Some(scheme) = scheme {
                        summary.checksum = scheme
                            .merge(summary.checksum, scheme.of(&bytes, t * sites.len(), encoding));
                    }
                    put(file, &bytes)
                },
            )?;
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

    /// One time slice of the interior.
    fn slice(&self, t: usize) -> Result<Vec<Site<T>>> {
        let mut slice = self.lattice().interior();
        (slice.origin[TIME], slice.size[TIME]) = (slice.origin[TIME] + t, 1);
        self.sites(slice)
    }
}
