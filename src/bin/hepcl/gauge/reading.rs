use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use hepcl::Context;
use hepcl::lattice::gauge::SU3_TOLERANCE;
use hepcl::lattice::gauge::file::{Format, GaugeFile, Loaded, ReadOptions};
use hepcl::lattice::{Boundaries, Lattice, Partition, Real};
use hepcl::team::{Team, agree};

use crate::output::print_error;

/// How to read a gauge file.
#[derive(clap::Args)]
pub struct Reading {
    /// Accept links that do not fit the file's checksum or plaquette
    #[arg(long)]
    no_verify: bool,
    /// The extents of a LIME file that does not state them, or of an openQCD file that may be DDalphaAMG's
    #[arg(long, value_name = "X,Y,Z,T")]
    pub dims: Option<Lattice>,
    /// openqcd or ddalphaamg, for a file whose plaquette does not tell
    #[arg(long, value_name = "FORMAT", value_parser = |name: &str| format(name, |_| true))]
    input_format: Option<Format>,
    /// Under mpirun, the ranks along each direction [default: chosen]
    #[arg(long, value_name = "X,Y,Z,T")]
    grid: Option<Lattice>,
}

pub fn format(name: &str, is_allowed: fn(Format) -> bool) -> Result<Format> {
    let allowed = || Format::ALL.into_iter().filter(|&format| is_allowed(format));
    let names: Vec<_> = allowed().map(|format| format.to_string()).collect();
    let found = allowed().find(|format| format.to_string().eq_ignore_ascii_case(name));
    found.with_context(|| format!("choose from {}", names.join(", ")))
}

impl Reading {
    pub fn partition<'a>(
        &self,
        team: &'a dyn Team,
        whole: Lattice,
    ) -> hepcl::Result<Partition<'a>> {
        Partition::new(team, whole, self.grid.map(|grid| grid.extents()))
    }

    /// The options that decide which links a file gives.
    pub fn describe(&self) -> String {
        let (dims, format) =
            (self.dims.map(|dims| dims.to_string()), self.input_format.map(|own| own.to_string()));
        [self.no_verify.to_string(), dims.unwrap_or_default(), format.unwrap_or_default()].join(" ")
    }

    pub fn has_grid(&self) -> bool {
        self.grid.is_some()
    }

    pub fn open(&self, path: &Path, team: &dyn Team) -> Result<GaugeFile> {
        Ok(agree(team, GaugeFile::open(path, self.dims))?)
    }

    /// Leaves verification to [`Self::verify`], so that a bad file can still be described.
    pub fn load<'a, T: Real>(
        &self,
        file: &GaugeFile,
        context: &Context,
        team: &'a dyn Team,
        border: usize,
    ) -> Result<(Loaded<T>, Partition<'a>)> {
        let options = ReadOptions {
            skip_verification: true,
            format: self.input_format,
            ..Default::default()
        };
        Ok(file.load_part(context, &options, |whole| {
            Ok(self.partition(team, whole)?.with_border(border))
        })?)
    }

    pub fn verify<T: Real>(
        &self,
        path: &Path,
        team: &dyn Team,
        loaded: &Loaded<T>,
        boundaries: Boundaries,
    ) -> Result<()> {
        let (name, deviation) = (path.display(), boundaries.su3_deviation);
        // The first of the ranks that share this file.
        let warn = |text: String| {
            (team.own_rank() == 0).then(|| print_error(format_args!("warning: {name}: {text}")))
        };
        if deviation > SU3_TOLERANCE {
            let damage = if loaded.is_verifiable() {
                ""
            } else {
                ", and the file has no checksum to rule out damage"
            };
            warn(format!("some links are not in SU(3), by up to {deviation:.1e}{damage}"));
        }
        let Err(error) = loaded.verify() else { return Ok(()) };
        ensure!(self.no_verify, "{name}: {error}; --no-verify accepts it");
        warn(error.to_string());
        Ok(())
    }
}
