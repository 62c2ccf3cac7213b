use std::path::Path;

use once_cell::sync::OnceCell;
use rayon::prelude::*;

use super::checksum::{Checksum, Scheme, Sums};
use super::header::{Header, Source, Stated};
use super::{Format, openqcd};
use crate::error::ensure;
use crate::lattice::gauge::su3::Site;
use crate::lattice::geometry::{DIRECTIONS, TIME};
use crate::lattice::{GaugeField, Lattice, Plaquette, Real, Storage};
use crate::runtime::host_zeros;
use crate::{Context, Error, Result};

/// The sites that one thread reads at a time; they stay in its cache while they are decoded.
const SITES_PER_TASK: usize = 512;
/// The tasks for each thread between one write to the field and the next.
const TASKS_PER_BATCH: usize = 8;

/// How to load a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// How the field stores its links.
    pub storage: Storage,
    /// The field's border in each direction.
    pub border: [usize; DIRECTIONS],
    /// Loads the links even if they fit neither the checksum nor the plaquette in the file.
    pub skip_verification: bool,
    /// Settles whether a file is openQCD's or DDalphaAMG's, which otherwise its plaquette does.
    pub format: Option<Format>,
}

/// A gauge file whose header has been read, and fits its size.
#[derive(Debug)]
pub struct GaugeFile {
    source: Source,
    header: Header,
}

/// A field, and how it compares with what its file states.
#[derive(Debug)]
pub struct Loaded<T> {
    /// The links.
    pub field: GaugeField<T>,
    /// The file's format.
    pub format: Format,
    /// The state of its checksum.
    pub checksum: Checksum,
    stated: Option<Stated>,
    measured: OnceCell<Plaquette>,
}

impl<T: Real> GaugeField<T> {
    /// Reads a file of any [`Format`] into full storage, and verifies it.
    pub fn read(context: &Context, path: impl AsRef<Path>) -> Result<Self> {
        Ok(GaugeFile::open(path, None)?.load(context, &ReadOptions::default())?.field)
    }
}

impl GaugeFile {
    /// Reads the header. `extents` are for LIME files that hold nothing but links.
    ///
    /// # Errors
    /// If it is no gauge file, is truncated, or has another size than its header claims.
    pub fn open(path: impl AsRef<Path>, extents: Option<Lattice>) -> Result<Self> {
        let open = || {
            let source = Source::open(path.as_ref())?;
            Ok(Self { header: Header::read(&source, extents)?, source })
        };
        open().map_err(Error::in_file(path.as_ref()))
    }

    /// The bits of each real number in it: 32 or 64.
    pub fn bits(&self) -> u32 {
        self.header.encoding.bits
    }

    /// Reads the links in parallel, a few megabytes at a time.
    ///
    /// # Errors
    /// As [`Loaded::verify`], unless that is skipped; or if the field cannot hold them.
    pub fn load<T: Real>(&self, context: &Context, options: &ReadOptions) -> Result<Loaded<T>> {
        let load = || {
            let loaded = match (self.header.format, options.format) {
                (Format::OpenQcd, None) => self.load_either_order(context, options)?,
                (Format::OpenQcd, Some(Format::DdAlphaAmg)) => {
                    self.load_as(&openqcd::as_ddalphaamg(&self.header)?, context, options)?
                }
                (found, wanted) => {
                    ensure!(
                        wanted.is_none_or(|wanted| wanted == found),
                        "the format is {found}, not the one given"
                    );
                    self.load_as(&self.header, context, options)?
                }
            };
            if options.skip_verification { Ok(loaded) } else { loaded.verify().map(|()| loaded) }
        };
        load().map_err(Error::in_file(&self.source.path))
    }

    /// Takes the order whose plaquette is nearer to the header's, holding one field at a time.
    fn load_either_order<T: Real>(
        &self,
        context: &Context,
        options: &ReadOptions,
    ) -> Result<Loaded<T>> {
        let other = openqcd::as_ddalphaamg(&self.header)?;
        if openqcd::check_extents(self.header.lattice).is_err() {
            return self.load_as(&other, context, options);
        }
        let rounding = (2.0 * T::epsilon().as_()).max(1e-11);
        let first_miss = match self.load_as::<T>(&self.header, context, options)? {
            loaded if loaded.plaquette_miss()? <= rounding => return Ok(loaded),
            loaded => loaded.plaquette_miss()?,
        };
        let second = self.load_as::<T>(&other, context, options)?;
        let (second_miss, tolerance) =
            (second.plaquette_miss()?, other.plaquette.map_or(0.0, |stated| stated.tolerance));
        ensure!(
            first_miss.min(second_miss) <= tolerance,
            "the header's plaquette fits the links in neither openQCD's order nor DDalphaAMG's; to \
             load them anyway, give the format and skip verification (--input-format, --no-verify)"
        );
        if second_miss < first_miss {
            return Ok(second);
        }
        drop(second);
        self.load_as(&self.header, context, options)
    }

    fn load_as<T: Real>(
        &self,
        header: &Header,
        context: &Context,
        options: &ReadOptions,
    ) -> Result<Loaded<T>> {
        let lattice = Lattice::extended(header.lattice.extents(), options.border)?;
        let mut field = GaugeField::allocate(context, lattice, options.storage)?;
        field.data_bits = header.encoding.bits.min(T::BITS);
        let mut store = |first, sites: &[Site<T>]| {
            field.check_storable(lattice.interior(), first, sites)?;
            field.write_sites(lattice.interior(), first, sites)
        };
        let checksum = match header.format {
            Format::OpenQcd => {
                self.stream_openqcd(header, &mut store).map(|()| Checksum::Absent)?
            }
            _ => self.stream(header, &mut store)?,
        };
        field.wrap_borders()?;
        let (format, stated) = (header.format, header.plaquette);
        Ok(Loaded { field, format, checksum, stated, measured: OnceCell::new() })
    }

    /// For the formats whose sites are in lexicographic order.
    fn stream<T: Real>(
        &self,
        header: &Header,
        store: &mut impl FnMut(usize, &[Site<T>]) -> Result<()>,
    ) -> Result<Checksum> {
        let volume = header.lattice.volume();
        let batch_sites =
            volume.min(SITES_PER_TASK * TASKS_PER_BATCH * rayon::current_num_threads());
        let (mut batch, mut sums) = (host_zeros(batch_sites)?, Sums::default());
        for first in (0..volume).step_by(batch_sites) {
            let sites = &mut batch[..batch_sites.min(volume - first)];
            sums = self.read_sites(header, first, sites, sums)?;
            store(first, sites)?;
        }
        Ok(header
            .checksum
            .map_or(Checksum::Absent, |(scheme, stated)| scheme.compare(stated, sums)))
    }

    fn stream_openqcd<T: Real>(
        &self,
        header: &Header,
        store: &mut impl FnMut(usize, &[Site<T>]) -> Result<()>,
    ) -> Result<()> {
        openqcd::check_extents(header.lattice)?;
        let (slice, slices) =
            (header.lattice.interior().slice_volume(), header.lattice.extents()[TIME]);
        let (mut own, mut next, mut sites) =
            (host_zeros(slice)?, host_zeros(slice)?, host_zeros(slice)?);
        self.read_sites(header, 0, &mut next, Sums::default())?;
        for t in 0..slices {
            std::mem::swap(&mut own, &mut next);
            self.read_sites(header, (t + 1) % slices * slice, &mut next, Sums::default())?;
            openqcd::gather(&header.lattice, t, [&own, &next], &mut sites);
            store(t * slice, &sites)?;
        }
        Ok(())
    }

    /// Decodes the file's sites from number `first` on, and adds their checksum to `sums`.
    fn read_sites<T: Real>(
        &self,
        header: &Header,
        first: usize,
        sites: &mut [Site<T>],
        sums: Sums,
    ) -> Result<Sums> {
        let (encoding, scheme) = (header.encoding, header.checksum.map(|(scheme, _)| scheme));
        let tasks = sites.par_chunks_mut(SITES_PER_TASK).enumerate();
        let partials = tasks.map_init(Vec::new, |bytes, (task, sites)| {
            let first = first + task * SITES_PER_TASK;
            bytes.resize(sites.len() * encoding.site_bytes(), 0);
            self.source.read_into(header.start + (first * encoding.site_bytes()) as u64, bytes)?;
            encoding.decode(bytes, sites.as_flattened_mut());
            if header.format == Format::DdAlphaAmg {
                sites.iter_mut().for_each(|links| links.reverse());
            }
            Ok(scheme.map(|scheme| scheme.of(bytes, first, encoding)).unwrap_or_default())
        });
        let merge = |a, b| scheme.map(|scheme: Scheme| scheme.merge(a, b)).unwrap_or_default();
        Ok(partials.collect::<Result<Vec<_>>>()?.into_iter().fold(sums, merge))
    }
}

impl<T: Real> Loaded<T> {
    /// The plaquette of the links, measured once.
    pub fn plaquette(&self) -> Result<Plaquette> {
        self.measured.get_or_try_init(|| self.field.plaquette()).copied()
    }

    /// Whether the file states a checksum or a plaquette, so that damage could be found.
    pub fn is_verifiable(&self) -> bool {
        self.checksum != Checksum::Absent || self.stated.is_some()
    }

    /// Checks the links against what the file states.
    ///
    /// # Errors
    /// If the checksum differs, or the plaquette by more than 1e-6 and half its last printed digit.
    pub fn verify(&self) -> Result<()> {
        if let Checksum::Mismatch { stated, computed } = &self.checksum {
            return Err(Error::Invalid(format!(
                "checksum mismatch: the file states {stated}, but its links give {computed}"
            )));
        }
        if let Some(Stated { value, tolerance }) = self.stated {
            let measured = self.plaquette()?.mean;
            ensure!(
                self.plaquette_miss()? <= tolerance,
                "plaquette mismatch: the file states {value}, but its links give {measured}"
            );
        }
        Ok(())
    }

    fn plaquette_miss(&self) -> Result<f64> {
        self.stated.map_or(Ok(0.0), |stated| Ok((stated.value - self.plaquette()?.mean).abs()))
    }
}
