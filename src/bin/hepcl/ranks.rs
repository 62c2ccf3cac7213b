//! The command as one of the ranks that `mpirun` starts.

use std::env;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use hepcl::team::{Solo, Team};

use crate::output::print_error;

/// Where the launchers of Open MPI, MPICH, Cray and Slurm put a process's rank.
const RANK_VARIABLES: [&str; 4] = ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PALS_RANKID", "PMIX_RANK"];
/// Where they put the number of ranks, if they do.
const SIZE_VARIABLES: [&str; 3] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PALS_LOCAL_SIZE"];

/// For [`hepcl::team::agree`].
pub fn shared(error: anyhow::Error) -> hepcl::Error {
    let message = format!("{error:#}");
    match error.downcast() {
        Ok(unusable @ hepcl::Error::Unusable { .. }) => unusable,
        _ => hepcl::Error::Invalid(message),
    }
}

/// Runs `work` on the team that this process belongs to, and reports any error.
pub fn run(work: impl FnOnce(&dyn Team) -> Result<()>) -> ExitCode {
    #[cfg(feature = "mpi")]
    if launched_ranks().is_some()
        && let Some((universe, _)) = mpi::initialize_with_threading(mpi::Threading::Funneled)
    {
        return run_with_mpi(universe, work);
    }
    let result = check_launcher(&Solo).and_then(|()| work(&Solo));
    result.inspect_err(report).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn report(error: &anyhow::Error) {
    print_error(format_args!("error: {error:#}"));
}

/// The fewest ranks that a launcher has started, if one has and they are to share the work.
fn launched_ranks() -> Option<usize> {
    let greatest = |names: &[&str]| {
        names.iter().filter_map(|name| env::var(name).ok()?.parse::<usize>().ok()).max()
    };
    let rank = greatest(&RANK_VARIABLES)
        .filter(|_| env::var_os("HEPCL_MPI").is_none_or(|value| value != "0"))?;
    Some(greatest(&SIZE_VARIABLES).unwrap_or(0).max(rank.saturating_add(1)))
}

/// Processes that do not find each other would each do the whole job, and write the same files.
fn check_launcher(team: &dyn Team) -> Result<()> {
    let cause = match cfg!(feature = "mpi") {
        true => "the launcher belongs to another MPI than this hepcl was built with",
        false => "this hepcl was built without the feature `mpi`",
    };
    ensure!(
        team.ranks() > 1 || launched_ranks().is_none_or(|ranks| ranks == 1),
        "this process is one of several ranks, but {cause}; HEPCL_MPI=0 lets each do its own job"
    );
    Ok(())
}

#[cfg(feature = "mpi")]
fn run_with_mpi(
    universe: mpi::environment::Universe,
    work: impl FnOnce(&dyn Team) -> Result<()>,
) -> ExitCode {
    use mpi::traits::Communicator;
    /// An error that all ranks have is left to the first to print, if it does so within this time.
    const GRACE: std::time::Duration = std::time::Duration::from_secs(2);

    // A panic must not wait for the others in MPI's finalisation.
    let universe = std::mem::ManuallyDrop::new(universe);
    let world = universe.world();
    let result = check_launcher(&world)
        .and_then(|()| check_same_command(&world))
        .and_then(|()| work(&world));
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
    let mut arguments = env::args_os().skip(1);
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
