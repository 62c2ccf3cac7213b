use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use hepcl::lattice::gauge::file::Loaded;
use hepcl::lattice::{Boundary, LinkSummary, Metadata, Real};
use hepcl::team::Team;
use hepcl::{Context, Error};
use serde_json::json;

use super::reading::Reading;
use crate::output::{self, remark, say};
use crate::setup::Setup;

/// Below this many bytes, the host is about done when a GPU's driver has started.
const SMALL_INPUT: u64 = 512 << 20;

#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    /// Print a line of JSON for each file
    #[arg(long)]
    json: bool,
}

pub fn run(setup: &Setup, team: &dyn Team, args: &Args) -> Result<()> {
    let bytes = args.files.iter().filter_map(|path| path.metadata().ok()).map(|file| file.len());
    let context = setup.context_for(bytes.sum::<u64>() / (team.ranks() as u64) < SMALL_INPUT)?;
    let check = if context.target().capabilities.doubles { check::<f64> } else { check::<f32> };
    let mut failures = 0;
    for path in args.files.iter().take_while(|_| team.ranks() > 1 || !output::is_closed()) {
        match check(&context, team, path, args) {
            Ok(()) => {}
            Err(error) if matches!(error.downcast_ref(), Some(Error::Unusable { .. })) => {
                return Err(error);
            }
            Err(error) => {
                remark!("error: {error:#}");
                failures += 1;
            }
        }
    }
    ensure!(failures == 0, Error::Team(format!("{failures} of {} files failed", args.files.len())));
    Ok(())
}

fn check<T: Real>(
    context: &Context,
    team: &dyn Team,
    path: &Path,
    Args { reading, json: is_json, .. }: &Args,
) -> Result<()> {
    let file = reading.open(path, team)?;
    let (loaded, partition) = reading.load::<T>(&file, context, team, 1)?;
    let Loaded { field, format, checksum, .. } = &loaded;
    let (plaquette, line) = (loaded.plaquette()?, partition.polyakov_loop(field)?);
    let LinkSummary { trace, su3_deviation: deviation } = partition.link_summary(field)?;
    let (boundaries, metadata) = (partition.boundaries(field)?, field.metadata());
    let [.., in_time] = boundaries.along;
    if *is_json {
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
            "boundary": in_time.to_string(),
            "lfn": metadata.lfn,
            "ensemble_id": metadata.ensemble_id,
            "sequence": metadata.sequence,
            "beta": metadata.generated.map(|generated| generated.beta),
            "seed": metadata.generated.map(|generated| generated.seed),
            "flow_time": metadata.flow.map(|flow| flow.time),
        }));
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
        say!("  off SU(3) by   {:.1e} at most", boundaries.su3_deviation);
        for (boundary, direction) in boundaries.along.into_iter().zip("xyzt".chars()) {
            if boundary != Boundary::Periodic {
                say!("  boundary       {boundary} along {direction}");
            }
        }
        print_metadata(metadata);
    }
    reading.verify(path, team, &loaded, boundaries)?;
    ensure!(deviation.is_finite(), "{}: some links are not finite", path.display());
    Ok(())
}

fn print_metadata(Metadata { lfn, ensemble_id, sequence, generated, flow, .. }: &Metadata) {
    lfn.iter().for_each(|lfn| say!("  LFN            {lfn}"));
    ensemble_id.iter().for_each(|id| say!("  ensemble       {id}"));
    sequence.iter().for_each(|sequence| say!("  sequence       {sequence}"));
    generated
        .iter()
        .for_each(|own| say!("  generated      with beta = {} and seed {}", own.beta, own.seed));
    flow.iter().for_each(|flow| say!("  flowed to      t = {} ({})", flow.time, flow.action));
}
