use std::path::PathBuf;

use anyhow::Result;
use hepcl::tracking::{Cluster, Particle, Simulation};

use crate::output::say;
use crate::paths::{self, write_lines};
use crate::setup::Setup;
use crate::track::Chamber;

#[derive(clap::Args)]
pub struct Args {
    /// The charged particles of a collision
    #[arg(long, value_name = "N")]
    particles: usize,
    /// The seed of the first collision
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Writes PREFIX.clusters.csv, PREFIX.particles.csv and PREFIX.shared.csv
    #[arg(long, value_name = "PREFIX")]
    output: PathBuf,
    /// More than one make a time frame
    #[arg(long, value_name = "N", default_value_t = 1)]
    collisions: usize,
    /// The drift times from one collision to the next
    #[arg(long, value_name = "T", default_value_t = 1.0)]
    spacing: f32,
    /// A further Gaussian error on y and z
    #[arg(long, value_name = "CM", default_value_t = 0.0)]
    smearing: f32,
    /// The amplitude of smooth shifts of y and z
    #[arg(long, value_name = "CM", default_value_t = 0.0)]
    distortion: f32,
    /// Follow the charged daughters of pions and kaons, which make kinks
    #[arg(long)]
    daughters: bool,
    #[command(flatten)]
    chamber: Chamber,
}

pub fn run(setup: &Setup, args: &Args) -> Result<()> {
    let paths = ["clusters", "particles", "shared"].map(|kind| {
        let mut name = args.output.clone().into_os_string();
        name.push(format!(".{kind}.csv"));
        PathBuf::from(name)
    });
    paths::check(
        setup,
        paths.iter().map(|path| (&**path, "csv")),
        args.chamber.settings.as_deref(),
    )?;
    let mut simulation = Simulation::new(args.particles, args.seed);
    (simulation.collisions, simulation.spacing) = (args.collisions, args.spacing);
    (simulation.smearing, simulation.distortion) = (args.smearing, args.distortion);
    simulation.has_daughters = args.daughters;
    let event = simulation.run(&args.chamber.settings()?.geometry)?;

    let clusters =
        event.clusters.iter().zip(&event.truth).map(|(Cluster { sector, row, y, z }, truth)| {
            format!("{sector},{row},{y:.4},{z:.4},{}", truth.map_or(-1, i64::from))
        });
    let particles = event.particles.iter().enumerate().map(|(id, particle)| {
        let &Particle { pt, eta, phi, charge, is_primary } = particle;
        format!("{id},{pt:.5},{eta:.5},{phi:.5},{charge},{}", u8::from(is_primary))
    });
    let shared = event.shared.iter().map(|(cluster, particle)| format!("{cluster},{particle}"));
    write_lines(&paths[0], "sector,row,y,z,truth", clusters)?;
    write_lines(&paths[1], "id,pt,eta,phi,charge,primary", particles)?;
    write_lines(&paths[2], "cluster,truth", shared)?;
    let [particles, clusters, shared] =
        [event.particles.len(), event.clusters.len(), event.shared.len()];
    say!("{particles} particles, {clusters} clusters, {shared} shared labels");
    Ok(())
}
