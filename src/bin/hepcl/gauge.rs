use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use hepcl::Context;
use hepcl::lattice::gauge::file::{Format, GaugeFile, Loaded, ReadOptions};
use hepcl::lattice::{Lattice, Real};
use serde_json::json;

use crate::output::{self, say};
use crate::setup::Setup;

/// Far beyond rounding.
const SUSPECT_DEVIATION: f64 = 1e-3;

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
}

fn format(name: &str, is_allowed: fn(Format) -> bool) -> Result<Format> {
    let allowed = || Format::ALL.into_iter().filter(|&format| is_allowed(format));
    let names: Vec<_> = allowed().map(|format| format.to_string()).collect();
    let found = allowed().find(|format| format.to_string().eq_ignore_ascii_case(name));
    found.with_context(|| format!("choose from {}", names.join(", ")))
}

impl Reading {
    /// Leaves verification to [`Self::verify`], so that a bad file can still be described.
    fn load<T: Real>(&self, file: &GaugeFile, context: &Context) -> Result<Loaded<T>> {
        let options = ReadOptions {
            skip_verification: true,
            format: self.input_format,
            ..Default::default()
        };
        Ok(file.load(context, &options)?)
    }

    fn verify<T: Real>(&self, path: &Path, loaded: &Loaded<T>) -> Result<()> {
        let extents = loaded.field.lattice();
        ensure!(
            self.dims.is_none_or(|dims| dims == extents),
            "{}: the file states {extents}, not what --dims says",
            path.display()
        );
        if !loaded.is_verifiable() && loaded.field.su3_deviation()? > SUSPECT_DEVIATION {
            eprintln!(
                "warning: {}: some links are not in SU(3), and the file has no checksum to rule out damage",
                path.display()
            );
        }
        let Err(error) = loaded.verify() else { return Ok(()) };
        ensure!(self.no_verify, "{}: {error}; --no-verify accepts it", path.display());
        eprintln!("warning: {}: {error}", path.display());
        Ok(())
    }
}

pub fn run(setup: &Setup, command: &Command) -> Result<()> {
    match command {
        Command::Check { files, reading, json } => {
            let bytes = files.iter().filter_map(|path| path.metadata().ok()).map(|file| file.len());
            let context = setup.context_for(bytes.sum())?;
            let check =
                if context.target().capabilities.doubles { check::<f64> } else { check::<f32> };
            let mut failures = 0;
            for path in files {
                if let Err(error) = check(&context, path, reading, *json) {
                    eprintln!("error: {error:#}");
                    failures += 1;
                }
            }
            ensure!(failures == 0, "{failures} of {} files failed", files.len());
            Ok(())
        }
        Command::Convert { input, output, format, reading } => {
            output::check_paths([&**output], [&**input])?;
            let file = GaugeFile::open(input, reading.dims)?;
            // Nothing here is worth a device's while, unless one was asked for.
            let context = setup.context_for(0)?;
            let convert = if file.bits() == 64 { convert::<f64> } else { convert::<f32> };
            convert(&context, &file, [input, output], *format, reading)
        }
    }
}

fn convert<T: Real>(
    context: &Context,
    file: &GaugeFile,
    [input, output]: [&Path; 2],
    format: Format,
    reading: &Reading,
) -> Result<()> {
    let loaded = reading.load::<T>(file, context)?;
    reading.verify(input, &loaded)?;
    if format == Format::Milc && file.bits() == 64 {
        eprintln!("note: MILC's format has single precision, so the links are rounded");
    }
    Ok(loaded.field.write(output, format)?)
}

fn check<T: Real>(context: &Context, path: &Path, reading: &Reading, is_json: bool) -> Result<()> {
    let file = GaugeFile::open(path, reading.dims)?;
    let loaded = reading.load::<T>(&file, context)?;
    let Loaded { field, format, checksum, .. } = &loaded;
    let (plaquette, trace) = (loaded.plaquette()?, field.link_trace()?);
    let (line, deviation) = (field.polyakov_loop()?, field.su3_deviation()?);
    if is_json {
        output::json(&json!({
            "file": path.to_string_lossy(),
            "format": format.to_string(),
            "precision": file.bits(),
            "dims": field.lattice().extents(),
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
            field.lattice(),
            file.bits()
        );
        say!("  plaquette     {:18.15}", plaquette.mean);
        say!("    spatial     {:18.15}", plaquette.spatial);
        say!("    temporal    {:18.15}", plaquette.temporal);
        say!("  link trace    {trace:18.15}");
        say!("  Polyakov loop {:18.15} {:+.15}i", line.re, line.im);
        say!("  off SU(3) by   {deviation:.1e} at most");
    }
    reading.verify(path, &loaded)?;
    ensure!(deviation.is_finite(), "{}: some links are not finite", path.display());
    Ok(())
}
