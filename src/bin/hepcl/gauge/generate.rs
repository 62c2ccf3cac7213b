//! `hepcl gauge generate`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use hepcl::Context;
use hepcl::lattice::gauge::file::{Format, GaugeFile};
use hepcl::lattice::{GaugeField, Generated, Lattice, Partition, Real, Storage};
use hepcl::team::{Team, agree};
use serde_json::json;

use super::reading::{Reading, format};
use super::writing;
use crate::output::{self, progress_bar, remark, say};
use crate::setup::Setup;
use crate::{paths, ranks};

/// The updates that a cold start gets by default.
const THERMALISATION: u64 = 500;
const DEFAULT_SEED: u64 = 1;
const MOST_FILES: u64 = 1_000_000;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, mut_arg("dims", |dims| dims.help("The lattice's extents, all even")))]
pub struct Args {
    /// The coupling [default: that of --from]
    #[arg(long, required_unless_present = "from")]
    beta: Option<f64>,
    /// The seed of the random numbers [default: that of --from, else 1]
    #[arg(long)]
    seed: Option<u64>,
    /// Updates to leave out at the start [default: 500, or 0 with --from]
    #[arg(long, value_name = "N")]
    thermalise: Option<u64>,
    /// The number of files
    #[arg(long, value_name = "M", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=MOST_FILES))]
    count: u64,
    /// The updates before each file. One is a heatbath and four sweeps of overrelaxation
    #[arg(long, value_name = "K", default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..))]
    every: u64,
    /// The files' name, in which {} stands for the update's number
    #[arg(long, value_name = "NAME")]
    output: String,
    /// Go on from this field and its update's number, and not from unit links
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// ildg or nersc [default: nersc for a name that ends in .nersc, else ildg]
    #[arg(long, value_parser = |name: &str| format(name, Format::holds_metadata))]
    format: Option<Format>,
    /// The bits of each number, 32 or 64 [default: those of --from, else 64 if the device has them]
    #[arg(long, value_name = "BITS", value_parser = writing::bits)]
    precision: Option<u32>,
    #[command(flatten)]
    reading: Reading,
    /// Print a line of JSON for each file
    #[arg(long)]
    json: bool,
}

/// The files of a run, and what they will say of themselves.
struct Outputs {
    /// The update and the name of each.
    files: Vec<(u64, PathBuf)>,
    format: Format,
    generated: Generated,
    lattice: Lattice,
    bits: u32,
}

pub fn run(setup: &Setup, team: &dyn Team, args: &Args) -> Result<()> {
    ensure!(
        args.count == 1 || args.output.contains("{}"),
        "--output needs {{}} for the update's number, or each file would replace the one before"
    );
    let from = args.from.as_ref().map(|path| args.reading.open(path, team)).transpose()?;
    let context = setup.device_context(team, "the heatbath")?;
    let widest = if context.target().capabilities.doubles { 64 } else { 32 };
    let bits = args.precision.or(from.as_ref().map(GaugeFile::bits)).unwrap_or(widest);
    let generate = if bits == 64 { generate::<f64> } else { generate::<f32> };
    generate(setup, &context, team, args, from)
}

fn generate<T: Real>(
    setup: &Setup,
    context: &Context,
    team: &dyn Team,
    args: &Args,
    from: Option<GaugeFile>,
) -> Result<()> {
    let earlier = from.as_ref().and_then(|file| file.metadata().generated);
    let beta = args.beta.or(earlier.map(|earlier| earlier.beta));
    let beta = beta.context("the file of --from does not state its beta; give --beta")?;
    let seed = args.seed.or(earlier.map(|earlier| earlier.seed)).unwrap_or(DEFAULT_SEED);
    let generated = Generated { beta, seed };

    let (start, partition) = args.start::<T>(context, team, from, generated)?;
    let mut chain = partition.chain(&start, beta, seed)?;
    drop(start);
    let is_nersc = Path::new(&args.output).extension().is_some_and(|ending| ending == "nersc");
    let outputs = Outputs {
        files: args.files_after(chain.updates())?,
        format: args.format.unwrap_or(if is_nersc { Format::Nersc } else { Format::Ildg }),
        generated,
        lattice: partition.whole(),
        bits: 8 * size_of::<T>() as u32,
    };
    let checked =
        if output::is_leader() { outputs.prepare(setup, args.from.as_deref()) } else { Ok(()) };
    agree(team, checked.map_err(ranks::shared))?;

    let progress = progress_bar(outputs.files.last().map_or(0, |last| last.0 - chain.updates()))?;
    for (update, path) in &outputs.files {
        while chain.updates() < *update {
            chain.update(1).and_then(|()| context.finish())?;
            progress.inc(1);
        }
        let links = chain.links()?;
        let (file, plaquette) = (path.display().to_string(), partition.plaquette(&links)?.mean);
        partition.write(&links, path, outputs.format)?;
        progress.suspend(|| match args.json {
            true => output::json(&json!({"file": file, "update": update, "plaquette": plaquette})),
            false => say!("{file}: update {update}, plaquette {plaquette:.9}"),
        });
    }
    progress.finish_and_clear();
    Ok(())
}

impl Args {
    fn start<'a, T: Real>(
        &self,
        context: &Context,
        team: &'a dyn Team,
        from: Option<GaugeFile>,
        generated: Generated,
    ) -> Result<(GaugeField<T>, Partition<'a>)> {
        let Some((path, file)) = self.from.as_ref().zip(from) else {
            let whole =
                self.reading.dims.context("give --dims for a new chain, or --from to go on")?;
            generated.check(whole)?;
            let partition = self.reading.partition(team, whole)?.with_border(1);
            let mut unit =
                agree(team, GaugeField::unit(context, partition.lattice()?, Storage::Full))?;
            partition.fill_borders(&mut unit)?;
            return Ok((unit, partition));
        };
        let (name, metadata) = (path.display(), file.metadata());
        ensure!(metadata.flow.is_none(), "{name} has flowed, so it is no field of a Markov chain");
        if metadata.sequence.is_none() {
            remark!(
                "note: {name} has no sequence number, so the updates count from 0; use a seed that it was not made with"
            );
        }
        let (loaded, partition) = self.reading.load::<T>(&file, context, team, 1)?;
        self.reading.verify(path, team, &loaded, partition.boundaries(&loaded.field)?)?;
        Ok((loaded.field, partition))
    }

    /// For a chain that has done that many updates.
    fn files_after(&self, updates: u64) -> Result<Vec<(u64, PathBuf)>> {
        let left_out =
            self.thermalise.unwrap_or(if self.from.is_some() { 0 } else { THERMALISATION });
        let file = |number: u64| {
            let update =
                number.checked_mul(self.every)?.checked_add(left_out)?.checked_add(updates)?;
            Some((update, self.output.replace("{}", &update.to_string()).into()))
        };
        (1..=self.count)
            .map(file)
            .collect::<Option<_>>()
            .context("the updates' numbers are past 64 bits")
    }
}

impl Outputs {
    /// Makes the folders, and refuses to replace a field of another chain.
    fn prepare(&self, setup: &Setup, input: Option<&Path>) -> Result<()> {
        for (update, path) in &self.files {
            let folder = path.parent().unwrap_or(path);
            std::fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
            let Ok(old) = GaugeFile::open(path, None) else { continue };
            let said =
                (old.metadata().generated, old.metadata().sequence, old.lattice(), old.bits());
            ensure!(
                said == (Some(self.generated), Some(*update), self.lattice, self.bits),
                "{} holds another field; remove it, or choose another --output",
                path.display()
            );
        }
        paths::check(
            setup,
            self.files.iter().map(|(_, path)| writing::output(path, self.format)),
            input,
        )
    }
}
