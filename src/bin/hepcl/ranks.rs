//! The command as one of the ranks that `mpirun` starts.

use std::process::ExitCode;

use anyhow::Result;
use hepcl::team::{Solo, Team};

/// What the launchers of Open MPI, MPICH and Slurm set.
const RANK_VARIABLES: [&str; 3] = ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"];

/// For [`hepcl::team::agree`].
pub fn shared(error: anyhow::Error) -> hepcl::Error {
    hepcl::Error::Invalid(format!("{error:#}"))
}

/// Runs `work` on the team that this process belongs to, and hands any error to `report`.
pub fn run(
    work: impl FnOnce(&dyn Team) -> Result<()>,
    report: impl Fn(&anyhow::Error),
) -> ExitCode {
    let is_wanted = std::env::var_os("HEPCL_MPI").is_none_or(|value| value != "0");
    let rank =
        RANK_VARIABLES.iter().find_map(|name| std::env::var(name).ok()).filter(|_| is_wanted);
    #[cfg(feature = "mpi")]
    if let Some((universe, _)) =
        rank.as_ref().and_then(|_| mpi::initialize_with_threading(mpi::Threading::Funneled))
    {
        return run_with_mpi(universe, work, report);
    }
    if rank.is_some_and(|rank| rank == "1") {
        eprintln!(
            "warning: this hepcl was built without the feature `mpi`, so each rank does all the work"
        );
    }
    work(&Solo).inspect_err(report).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[cfg(feature = "mpi")]
fn run_with_mpi(
    universe: mpi::environment::Universe,
    work: impl FnOnce(&dyn Team) -> Result<()>,
    report: impl Fn(&anyhow::Error),
) -> ExitCode {
    use mpi::traits::Communicator;
    /// An error that all ranks have is left to the first to print, if it does so within this time.
    const GRACE: std::time::Duration = std::time::Duration::from_secs(2);

    // A panic must not wait for the others in MPI's finalisation.
    let universe = std::mem::ManuallyDrop::new(universe);
    let world = universe.world();
    let result = check_same_command(&world).and_then(|()| work(&world));
    let is_known_to_all =
        |error: &anyhow::Error| matches!(error.downcast_ref(), Some(hepcl::Error::Team(_)));
    match &result {
        Ok(()) => {}
        Err(error) if is_known_to_all(error) || world.size() == 1 => {
            if world.rank() == 0 {
                report(error);
            }
        }
        Err(error) => {
            if world.rank() > 0 {
                std::thread::sleep(GRACE);
            }
            report(error);
            world.abort(1);
        }
    }
    drop(std::mem::ManuallyDrop::into_inner(universe));
    result.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// Ranks with different files would splice them together.
#[cfg(feature = "mpi")]
fn check_same_command(team: &dyn Team) -> Result<()> {
    let mut arguments = std::env::args_os().skip(1);
    let mut own = vec![];
    while let Some(argument) = arguments.next() {
        match argument.as_encoded_bytes() {
            b"--device" => drop(arguments.next()),
            other if other.starts_with(b"--device=") => {}
            other => own.extend(other.iter().chain(&[0])),
        }
    }
    let all = team.gather_bytes(&own);
    let Some(rank) = all.iter().position(|arguments| *arguments != all[0]) else { return Ok(()) };
    Err(hepcl::Error::Team(format!(
        "ranks 0 and {rank} were given different commands; HEPCL_MPI=0 lets each do its own"
    )))?
}
