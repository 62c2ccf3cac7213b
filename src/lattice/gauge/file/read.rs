use std::array::from_fn;
use std::path::Path;

use once_cell::sync::OnceCell;

use super::checksum::{Checksum, Sums};
use super::header::{Header, Stated};
use super::recognise::read_header;
use super::source::Source;
use super::{Format, openqcd};
use crate::error::ensure;
use crate::lattice::field::geometry::DIRECTIONS;
use crate::lattice::gauge::su3::Site;
use crate::lattice::{GaugeField, Lattice, Metadata, Partition, Plaquette, Real, Storage};
use crate::{Context, Error, Result, team};

/// How to load a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// How the field stores its links.
    pub storage: Storage,
    /// The field's border in each direction.
    pub border: [usize; DIRECTIONS],
    /// Loads the links even if they fit neither the checksum nor the plaquette in the file. An
    /// openQCD or DDalphaAMG file whose plaquette fits neither order also needs `format`.
    pub skip_verification: bool,
    /// Settles whether a file is openQCD's or DDalphaAMG's, which otherwise its plaquette does.
    pub format: Option<Format>,
}

/// A gauge file whose header has been read, and fits its size.
#[derive(Debug)]
pub struct GaugeFile {
    source: Source,
    header: Header,
    given_extents: Option<Lattice>,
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
    /// If it is no gauge file, is truncated, has another size than its header claims, or states other
    /// extents.
    pub fn open(path: impl AsRef<Path>, extents: Option<Lattice>) -> Result<Self> {
        let open = || {
            let source = Source::open(path.as_ref())?;
            let header = read_header(&source, extents)?;
            let may_be_ddalphaamgs = header.format == Format::OpenQcd
                && Some(openqcd::as_ddalphaamg(&header)?.lattice) == extents;
            if !may_be_ddalphaamgs {
                check_extents(header.lattice, extents)?;
            }
            Ok(Self { header, source, given_extents: extents })
        };
        open().map_err(Error::in_file(path.as_ref()))
    }

    /// The bits of each real number in it: 32 or 64.
    pub fn bits(&self) -> u32 {
        self.header.encoding.bits
    }

    /// The lattice that it states. For DDalphaAMG's format, which only loading tells from openQCD's,
    /// x and z are swapped.
    pub fn lattice(&self) -> Lattice {
        self.header.lattice
    }

    /// What it says about its links.
    pub fn metadata(&self) -> &Metadata {
        &self.header.metadata
    }

    /// Reads the links in parallel, a few megabytes at a time.
    ///
    /// # Errors
    /// As [`Loaded::verify`], unless that is skipped; if the field cannot hold them; or if the
    /// order that the file turns out to be in has other extents than those given.
    pub fn load<T: Real>(&self, context: &Context, options: &ReadOptions) -> Result<Loaded<T>> {
        self.load_part(context, options, Partition::alone).map(|(loaded, _)| loaded)
    }

    /// Has each rank read its own part, as `partition` cuts the file's lattice, and fills the borders.
    /// The checksum and the plaquette are the whole file's. It is collective.
    pub fn load_part<'a, T: Real>(
        &self,
        context: &Context,
        options: &ReadOptions,
        partition: impl Fn(Lattice) -> Result<Partition<'a>>,
    ) -> Result<(Loaded<T>, Partition<'a>)> {
        let load_as = |header: &Header| {
            let partition = partition(header.lattice)?;
            Ok((self.load_as(header, context, options, &partition)?, partition))
        };
        let load = || {
            // Ranks with different files would take different paths from here on. A grid may suit only
            // the other order of an openQCD file's extents.
            let other_order = |error| {
                openqcd::as_ddalphaamg(&self.header)
                    .and_then(|other| partition(other.lattice))
                    .or(Err(error))
            };
            let team = partition(self.header.lattice).or_else(other_order)?.team;
            team::check_same_file(team, &self.source.file)?;
            let part = match (self.header.format, options.format) {
                (Format::OpenQcd, None) => self.load_either_order(load_as)?,
                (Format::OpenQcd, Some(Format::DdAlphaAmg)) => {
                    load_as(&openqcd::as_ddalphaamg(&self.header)?)?
                }
                (found, wanted) => {
                    ensure!(
                        wanted.is_none_or(|wanted| wanted == found),
                        "the format is {found}, not the one given"
                    );
                    load_as(&self.header)?
                }
            };
            // Only now is the order of openQCD's or DDalphaAMG's extents known.
            check_extents(part.1.whole(), self.given_extents)?;
            if options.skip_verification { Ok(part) } else { part.0.verify().map(|()| part) }
        };
        load().map_err(Error::in_file(&self.source.path))
    }

    /// Takes the order whose plaquette is nearer to the header's, holding one field at a time.
    fn load_either_order<T: Real, P>(
        &self,
        load_as: impl Fn(&Header) -> Result<(Loaded<T>, P)>,
    ) -> Result<(Loaded<T>, P)> {
        let other = openqcd::as_ddalphaamg(&self.header)?;
        if openqcd::check_extents(self.header.lattice).is_err() {
            return load_as(&other);
        }
        let rounding = (2.0 * T::epsilon().as_()).max(1e-11);
        let may_tie = openqcd::repeats_a_link(&self.source)?;
        let first_miss = match load_as(&self.header) {
            Ok(first) if first.0.plaquette_miss()? <= rounding && !may_tie => return Ok(first),
            Ok(first) => first.0.plaquette_miss()?,
            // A grid may suit only the true order of the extents.
            Err(error @ Error::Team(_)) => {
                return load_as(&other)
                    .ok()
                    .filter(|second| second.0.verify().is_ok())
                    .ok_or(error);
            }
            Err(error) => return Err(error),
        };
        let tolerance = other.plaquette.map_or(0.0, |stated| stated.tolerance);
        let second = match load_as(&other) {
            Err(Error::Team(_)) if first_miss <= tolerance => return load_as(&self.header),
            second => second?,
        };
        let second_miss = second.0.plaquette_miss()?;
        ensure!(
            first_miss.min(second_miss) <= tolerance,
            "the header's plaquette fits the links in neither openQCD's order nor DDalphaAMG's; to \
             load them anyway, give the format and skip verification (--input-format, --no-verify)"
        );
        let is_second = match (second_miss - first_miss).abs() <= rounding {
            true => self.settle_tie(&other)?,
            false => second_miss < first_miss,
        };
        if is_second {
            return Ok(second);
        }
        drop(second);
        load_as(&self.header)
    }

    /// Whether a file whose plaquette fits both orders is to be read as `other`, DDalphaAMG's.
    fn settle_tie(&self, other: &Header) -> Result<bool> {
        let [first, second] = [&self.header, other].map(|header| header.lattice);
        match self.given_extents {
            Some(given) if first != second => Ok(given == second),
            _ if first == second && openqcd::is_uniform(&self.source, other)? => Ok(false),
            _ => Err(Error::Invalid(format!(
                "the plaquette fits both openQCD's order, on {first} sites, and DDalphaAMG's, on \
                 {second}; say which it is (--input-format{})",
                if first == second { "" } else { " or --dims" }
            ))),
        }
    }

    fn load_as<T: Real>(
        &self,
        header: &Header,
        context: &Context,
        options: &ReadOptions,
        partition: &Partition,
    ) -> Result<Loaded<T>> {
        let read = || {
            let (sites, border) = (partition.sites(), partition.lattice()?.interior().origin);
            let lattice =
                Lattice::extended(sites.size, from_fn(|mu| border[mu].max(options.border[mu])))?;
            let mut field = GaugeField::allocate(context, lattice, options.storage)?;
            field.data_bits = header.encoding.bits.min(T::BITS);
            let mut store = |first, links: &[Site<T>]| {
                field.check_storable(lattice.interior(), first, links)?;
                field.write_sites(lattice.interior(), first, links)
            };
            let sums = match header.format {
                Format::OpenQcd => self
                    .source
                    .stream_openqcd(header, sites, &mut store)
                    .map(|()| Sums::default())?,
                _ => self.source.stream(header, sites, &mut store)?,
            };
            Ok((field, sums))
        };
        let (mut field, sums) = team::agree(partition.team, read())?;
        field.metadata = header.metadata.clone();
        partition.fill_borders(&mut field)?;
        let sums = team::collect(partition.team, Ok(vec![sums]))?.into_iter().flatten();
        let checksum = header.checksum.map_or(Checksum::Absent, |(scheme, stated)| {
            scheme.compare(stated, sums.fold(Sums::default(), |a, b| scheme.merge(a, b)))
        });
        // Later, a rank could only measure its own part.
        let measured = match partition.team.ranks() {
            1 => OnceCell::new(),
            _ => partition.plaquette(&field)?.into(),
        };
        Ok(Loaded { field, format: header.format, checksum, stated: header.plaquette, measured })
    }
}

fn check_extents(stated: Lattice, given: Option<Lattice>) -> Result<()> {
    let given = given.unwrap_or(stated);
    ensure!(given.extents() == stated.extents(), "the file states {stated}, not the {given} given");
    Ok(())
}

impl<T: Real> Loaded<T> {
    /// The plaquette of the links, measured once.
    pub fn plaquette(&self) -> Result<Plaquette> {
        self.measured.get_or_try_init(|| self.field.plaquette()).copied()
    }

    /// Whether the file states a checksum or a plaquette, so that damage could be found.
    pub fn is_verifiable(&self) -> bool {
        matches!(self.checksum, Checksum::Ok | Checksum::Mismatch { .. }) || self.stated.is_some()
    }

    /// Checks the links against what the file states.
    ///
    /// # Errors
    /// If the checksum is missing or differs, or the plaquette differs by more than 1e-6 and half
    /// its last printed digit.
    pub fn verify(&self) -> Result<()> {
        ensure!(
            self.checksum != Checksum::Missing,
            "the file is truncated or damaged: it has SciDAC's records, but not their checksum"
        );
        if let Checksum::Mismatch { stated, computed } = &self.checksum {
            return Err(Error::Invalid(format!(
                "checksum mismatch: the file states {stated}, but its links give {computed}"
            )));
        }
        if let Some(Stated { value, tolerance }) = self.stated {
            let measured = self.plaquette()?.mean;
            let stated = if value.is_nan() { "no number".into() } else { value.to_string() };
            ensure!(
                self.plaquette_miss()? <= tolerance,
                "plaquette mismatch: the file states {stated}, but its links give {measured}"
            );
        }
        Ok(())
    }

    fn plaquette_miss(&self) -> Result<f64> {
        self.stated.map_or(Ok(0.0), |stated| Ok((stated.value - self.plaquette()?.mean).abs()))
    }
}
