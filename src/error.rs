use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Everything that can go wrong. Messages name the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument makes no sense, or is past a stated limit.
    #[error("{0}")]
    Invalid(String),

    /// A device selector matches no device, or devices that are not alike.
    #[error("{0}")]
    Selection(String),

    /// This device cannot do the job; another one may.
    #[error("{0}")]
    Unsupported(String),

    /// The device cannot hold the data. The context stays usable.
    #[error("out of memory: {0}; use smaller data or a device with more memory")]
    OutOfMemory(String),

    /// Objects of two contexts met in one call.
    #[error("the data belongs to another context; download it there and upload it here")]
    MixedContexts,

    /// A profile or an override is malformed, or holds a value that the device cannot run.
    #[error("{0}")]
    Profile(String),

    /// The OpenCL compiler refused a kernel.
    #[error("kernel `{kernel}` does not compile:\n{log}")]
    Build {
        /// The kernel's name.
        kernel: String,
        /// The compiler's log.
        log: String,
    },

    /// The OpenCL driver failed.
    #[error("the OpenCL driver failed in {call}: {name} ({status})")]
    Driver {
        /// The OpenCL function.
        call: &'static str,
        /// The name of the status.
        name: String,
        /// The status that it returned.
        status: i32,
    },

    /// A device's driver cannot be used: it opens no context, cannot compile the kernels, or gets a
    /// known case wrong. Another device may serve.
    #[error("{device} cannot be used: {cause}")]
    Unusable {
        /// The device and its driver.
        device: String,
        /// What went wrong.
        cause: String,
    },

    /// A workload's output differs from what it should be.
    #[error("wrong result: {0}")]
    WrongResult(String),

    /// A solver has stopped short of its tolerance.
    #[error(
        "the solver did not converge: after {iterations} iterations the residual is {residual:.2e}, \
         for a tolerance of {tolerance:.2e}; {cause}"
    )]
    NotConverged {
        /// The largest true residual among the sources.
        residual: f64,
        /// What was asked for.
        tolerance: f64,
        /// The iterations of that source.
        iterations: usize,
        /// Why it stopped.
        cause: &'static str,
    },

    /// The caller has cancelled the work.
    #[error("the work was cancelled")]
    Cancelled,

    /// A rank of a team has failed, and every rank has this error.
    #[error("{0}")]
    Team(String),

    /// A file is not what it should be.
    #[error("{}: {problem}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },

    /// A file cannot be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the operating system said.
        cause: std::io::Error,
    },
}

impl Error {
    /// Whether the device is too small or lacks a feature, which is no fault.
    pub(crate) fn is_beyond_device(&self) -> bool {
        matches!(self, Self::OutOfMemory(_) | Self::Unsupported(_))
    }

    /// For `map_err`: blames invalid input on the file at `path`.
    pub(crate) fn in_file(path: &Path) -> impl Fn(Self) -> Self {
        move |error| match error {
            Self::Invalid(problem) => Self::File { path: path.to_owned(), problem },
            Self::Team(problem) => Self::Team(format!("{}: {problem}", path.display())),
            other => other,
        }
    }

    /// For `map_err` on operations on the file at `path`.
    pub(crate) fn io(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::Error::Invalid(format!($($message)+))),
        }
    };
}
pub(crate) use ensure;
