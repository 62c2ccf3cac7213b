//! Devices, and the ranks that share a lattice.

use std::ffi::{CString, c_char, c_int};
use std::mem::MaybeUninit;

use hepcl::team::{Solo, Team, agree};
use hepcl::{Context, Options, Result};

use crate::pointers::{create, text};
use crate::status::{free, hepcl_status};

/// An open device.
pub struct hepcl_context {
    pub(crate) context: Context,
    pub(crate) team: &'static dyn Team,
    name: CString,
}

fn open(selector: Option<&str>, team: &'static dyn Team) -> Result<hepcl_context> {
    let mut options = Options::default();
    options.rank_on_node = team.rank_on_node();
    let context = agree(team, Context::open_with(selector.unwrap_or("auto"), &options))?;
    let name = CString::new(context.device().name.clone()).unwrap_or_default();
    Ok(hepcl_context { context, team, name })
}

/// Opens "auto" (as does null), "host", "gpu", "cpu", "amd", "nvidia", "intel", an index, or part of
/// a name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hepcl_context_open(
    selector: *const c_char,
    context: Option<&mut MaybeUninit<*mut hepcl_context>>,
) -> hepcl_status {
    // SAFETY: it is a string.
    create(context, || open(unsafe { text(selector, "selector") }?, &Solo))
}

/// The same for all ranks of a communicator, which is given as `MPI_Comm_c2f(communicator)`. Each takes
/// the next device on its machine. This, and all that is done with its links and solvers, is collective.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hepcl_context_open_mpi(
    selector: *const c_char,
    communicator: c_int,
    context: Option<&mut MaybeUninit<*mut hepcl_context>>,
) -> hepcl_status {
    // SAFETY: it is a string, and the communicator is alive.
    create(context, || unsafe { open(text(selector, "selector")?, team_of(communicator)?) })
}

/// A duplicate, so that hepcl's messages never meet the caller's. It is left for MPI's end to free,
/// because handles may outlive their context, and even that end.
#[cfg(feature = "mpi")]
unsafe fn team_of(communicator: c_int) -> Result<&'static dyn Team> {
    use hepcl::mpi::ffi;
    use hepcl::mpi::raw::FromRaw;
    use hepcl::mpi::topology::SimpleCommunicator;

    if !hepcl::mpi::is_initialized() {
        return Err(crate::status::invalid("call MPI_Init first"));
    }
    // SAFETY: the communicator is alive, and its duplicate is used only here.
    unsafe {
        let mut own = ffi::RSMPI_COMM_NULL;
        ffi::MPI_Comm_dup(ffi::RSMPI_Comm_f2c(communicator), &mut own);
        Ok(Box::leak(Box::new(SimpleCommunicator::from_raw(own))))
    }
}

#[cfg(not(feature = "mpi"))]
unsafe fn team_of(_: c_int) -> Result<&'static dyn Team> {
    Err(hepcl::Error::Unsupported("this hepcl has no MPI; install it with `--features mpi`".into()))
}

/// The device's name, which lasts as long as the context.
#[unsafe(no_mangle)]
pub extern "C" fn hepcl_context_name(context: Option<&hepcl_context>) -> *const c_char {
    context.map_or(c"", |own| &own.name).as_ptr()
}

/// What was made with it stays usable.
#[unsafe(no_mangle)]
pub extern "C" fn hepcl_context_free(context: Option<Box<hepcl_context>>) {
    free(context);
}
