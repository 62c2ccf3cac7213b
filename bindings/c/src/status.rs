//! Errors and panics, as a status and a message.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

use hepcl::{Error, Result};

/// `HEPCL_OK`, or the kind of an error whose message `hepcl_last_error` has.
pub type hepcl_status = c_int;

pub const HEPCL_OK: hepcl_status = 0;
/// An argument makes no sense, or is past a limit.
pub const HEPCL_INVALID: hepcl_status = 1;
/// There is no such device, or it cannot do the job.
pub const HEPCL_UNSUPPORTED: hepcl_status = 2;
/// The device cannot hold the data. Its context stays usable.
pub const HEPCL_OUT_OF_MEMORY: hepcl_status = 3;
/// A solver has stopped short of its tolerance.
pub const HEPCL_NOT_CONVERGED: hepcl_status = 4;
/// Any other error, such as the driver's or another rank's.
pub const HEPCL_FAILED: hepcl_status = 5;
/// A fault in hepcl. The handles of that call can only be freed.
pub const HEPCL_INTERNAL: hepcl_status = 6;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The message of this thread's last error, in UTF-8. It lasts until the thread's next error.
#[unsafe(no_mangle)]
pub extern "C" fn hepcl_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs the body of a function that C calls.
pub fn guarded(work: impl FnOnce() -> Result<()>) -> hepcl_status {
    let (status, message) = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => return HEPCL_OK,
        Ok(Err(error)) => (status_of(&error), error.to_string()),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref().copied()).unwrap_or_default();
            (HEPCL_INTERNAL, format!("a fault in hepcl: {text}"))
        }
    };
    let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
    _ = LAST_ERROR.try_with(|last| last.replace(message));
    status
}

fn status_of(error: &Error) -> hepcl_status {
    match error {
        Error::Invalid(_) | Error::MixedContexts | Error::Profile(_) => HEPCL_INVALID,
        Error::Selection(_) | Error::Unsupported(_) | Error::Unusable { .. } => HEPCL_UNSUPPORTED,
        Error::OutOfMemory(_) => HEPCL_OUT_OF_MEMORY,
        Error::NotConverged { .. } => HEPCL_NOT_CONVERGED,
        _ => HEPCL_FAILED,
    }
}

pub fn invalid(message: impl Into<String>) -> Error {
    Error::Invalid(message.into())
}

/// Frees a handle, of which null is none.
pub fn free<T>(handle: Option<Box<T>>) {
    guarded(|| {
        drop(handle);
        Ok(())
    });
}
