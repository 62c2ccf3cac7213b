use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use hepcl::lattice::gauge::file::{Format, GaugeFile, Loaded, ReadOptions};
use hepcl::lattice::{GaugeField, Lattice, LinkSummary, Partition, Real};
use hepcl::team::{Team, agree};
use hepcl::{Context, Error};
use serde_json::json;

use crate::output::{self, remark, say};
use crate::setup::Setup;

/// Far beyond rounding.
const SUSPECT_DEVIATION: f64 = 1e-3;

/// Below this many bytes, the host is about done when a GPU's driver has started.
const SMALL_INPUT: u64 = 512 << 20;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Read, verify and measure gauge files
    Check {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        reading: Reading,
        /// Print a line of JSON for each file
        #[arg(long)]
        json: bool,
    },
    /// Follow the gradient flow, with the energy, the topological charge, t0 and w0
    Flow(crate::flow::Args),
    /// Write a gauge file in another format, keeping its precision where that allows
    Convert {
        #[arg(value_name = "IN")]
        input: PathBuf,
        #[arg(value_name = "OUT")]
        output: PathBuf,
        /// nersc, ildg, milc, openqcd or npy
        #[arg(long, value_parser = |name: &str| format(name, Format::is_writable))]
        format: Format,
        #[command(flatten)]
        reading: Reading,
    },
}

#[derive(clap::Args)]
pub struct Reading {
    /// Accept links that do not fit the file's checksum or plaquette
    #[arg(long)]
    no_verify: bool,
    /// The extents of a LIME file that does not state them
    #[arg(long, value_name = "X,Y,Z,T")]
    dims: Option<Lattice>,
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
        let grid = self.grid.map(|grid| grid.extents());
        Ok(file.load_part(context, &options, |whole| {
            Ok(Partition::new(team, whole, grid)?.with_border(border))
        })?)
    }

    pub fn verify<T: Real>(
        &self,
        path: &Path,
        loaded: &Loaded<T>,
        links: LinkSummary,
    ) -> Result<()> {
        let name = path.display();
        if !loaded.is_verifiable() && links.su3_deviation > SUSPECT_DEVIATION {
            remark!(
                "warning: {name}: some links are not in SU(3), and the file has no checksum to rule out damage"
            );
        }
        let Err(error) = loaded.verify() else { return Ok(()) };
        ensure!(self.no_verify, "{name}: {error}; --no-verify accepts it");
        remark!("warning: {name}: {error}");
        Ok(())
    }
}

pub fn run(setup: &Setup, team: &dyn Team, command: &Command) -> Result<()> {
    match command {
        Command::Check { files, reading, json } => {
            let bytes = files.iter().filter_map(|path| path.metadata().ok()).map(|file| file.len());
            let context =
                setup.context_for(bytes.sum::<u64>() / (team.ranks() as u64) < SMALL_INPUT)?;
            let check =
                if context.target().capabilities.doubles { check::<f64> } else { check::<f32> };
            let mut failures = 0;
            for path in files {
                let checked = check(&context, team, path, reading, *json);
                // Only printing fails in this way, and then there is no point in going on.
                if checked.as_ref().is_err_and(|error| error.is::<std::io::Error>()) {
                    return checked;
                }
                if let Err(error) = checked {
                    remark!("error: {error:#}");
                    failures += 1;
                }
            }
            ensure!(
                failures == 0,
                Error::Team(format!("{failures} of {} files failed", files.len()))
            );
            Ok(())
        }
        Command::Flow(args) => crate::flow::run(setup, team, args),
        Command::Convert { input, output, format, reading } => {
            output::check_paths([&**output], [&**input])?;
            let file = reading.open(input, team)?;
            // Nothing here is worth a device's while, unless one was asked for.
            let context = setup.context_for(true)?;
            let convert = if file.bits() == 64 { convert::<f64> } else { convert::<f32> };
            convert(&context, team, &file, [input, output], *format, reading)
        }
    }
}

fn convert<T: Real>(
    context: &Context,
    team: &dyn Team,
    file: &GaugeFile,
    [input, output]: [&Path; 2],
    format: Format,
    reading: &Reading,
) -> Result<()> {
    let (loaded, partition) = reading.load::<T>(file, context, team, 1)?;
    reading.verify(input, &loaded, partition.link_summary(&loaded.field)?)?;
    save(&partition, &loaded.field, output, format)
}

pub fn save<T: Real>(
    partition: &Partition,
    field: &GaugeField<T>,
    path: &Path,
    format: Format,
) -> Result<()> {
    if format == Format::Milc && size_of::<T>() > size_of::<f32>() {
        remark!("note: MILC's format has single precision, so the links are rounded");
    }
    Ok(partition.write(field, path, format)?)
}

fn check<T: Real>(
    context: &Context,
    team: &dyn Team,
    path: &Path,
    reading: &Reading,
    is_json: bool,
) -> Result<()> {
    let file = reading.open(path, team)?;
    let (loaded, partition) = reading.load::<T>(&file, context, team, 1)?;
    let Loaded { field, format, checksum, .. } = &loaded;
    let (plaquette, line) = (loaded.plaquette()?, partition.polyakov_loop(field)?);
    let links @ LinkSummary { trace, su3_deviation: deviation } = partition.link_summary(field)?;
    if is_json {
        output::json(&json!({
            "file": path.to_string_lossy(),
            "format": format.to_string(),
            "precision": file.bits(),
            "dims": partition.whole().extents(),
            "checksum": checksum.to_string(),
            "plaquette": plaquette.mean,
            "spatial": plaquette.spatial,
            "temporal": plaquette.temporal,
            "link_trace": trace,
            "polyakov": [line.re, line.im],
            "su3_deviation": deviation,
        }))?;
    } else {
        say!(
            "{}: {format}, {}, {}-bit, checksum {checksum}",
            path.display(),
            partition.whole(),
            file.bits()
        );
        say!("  plaquette     {:18.15}", plaquette.mean);
        say!("    spatial     {:18.15}", plaquette.spatial);
        say!("    temporal    {:18.15}", plaquette.temporal);
        say!("  link trace    {trace:18.15}");
        say!("  Polyakov loop {:18.15} {:+.15}i", line.re, line.im);
        say!("  off SU(3) by   {deviation:.1e} at most");
    }
    reading.verify(path, &loaded, links)?;
    ensure!(deviation.is_finite(), "{}: some links are not finite", path.display());
    Ok(())
}
