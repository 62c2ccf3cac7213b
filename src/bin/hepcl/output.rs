//! Text in and out.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use hepcl::files::Destination;
use serde::Serialize;

/// Among MPI's ranks, only the first prints and writes what they have found together.
static IS_LEADER: AtomicBool = AtomicBool::new(true);

pub fn set_leader(is_leader: bool) {
    IS_LEADER.store(is_leader, Ordering::Relaxed);
}

pub fn is_leader() -> bool {
    IS_LEADER.load(Ordering::Relaxed)
}

/// `println!` that returns an error when the reader has gone, instead of panicking.
macro_rules! say {
    ($($line:tt)*) => {{
        use std::io::Write;
        if $crate::output::is_leader() {
            writeln!(std::io::stdout(), $($line)*)?
        }
    }};
}
pub(crate) use say;

/// `eprintln!` for what all ranks know.
macro_rules! remark {
    ($($line:tt)*) => {
        if $crate::output::is_leader() {
            eprintln!($($line)*)
        }
    };
}
pub(crate) use remark;

/// Prints `value` as one line of JSON.
pub fn json(value: &impl Serialize) -> Result<()> {
    say!("{}", serde_json::to_string(value)?);
    Ok(())
}

/// The text of a file, as UTF-8 without a byte-order mark.
pub fn open_text(path: &Path) -> Result<impl Read + use<>> {
    let file = File::open(path).with_context(|| path.display().to_string())?;
    Ok(encoding_rs_io::DecodeReaderBytes::new(file))
}

/// Writes a file of lines, whole or not at all.
pub fn write_lines(path: &Path, header: &str, lines: impl Iterator<Item = String>) -> Result<()> {
    Ok(hepcl::files::replace_with(path, |file| {
        let mut out = io::BufWriter::new(file);
        let written =
            [header.into()].into_iter().chain(lines).try_for_each(|line| writeln!(out, "{line}"));
        written
            .and_then(|()| out.flush())
            .map_err(|cause| hepcl::Error::Io { path: path.into(), cause })
    })?)
}

/// Before any work is done, refuses results that cannot be written, or that would replace an input or
/// each other.
pub fn check_paths<'a>(
    outputs: impl IntoIterator<Item = &'a Path>,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let existing = |path: &Path| path.canonicalize().ok().filter(|path| path.is_file());
    let inputs: HashSet<_> = inputs.into_iter().filter_map(existing).collect();
    let mut earlier = HashSet::new();
    for output in outputs {
        let name = || output.display().to_string();
        ensure!(!output.is_dir() && !name().ends_with('/'), "{} is a folder, not a file", name());
        let is_input = existing(output).is_some_and(|file| inputs.contains(&file));
        ensure!(!is_input, "{} is also the input; write to another file", name());
        let Destination::File(target) = Destination::of(output).with_context(name)? else {
            continue;
        };
        let folder = target.parent().unwrap_or(&target).canonicalize().with_context(name)?;
        tempfile::tempfile_in(&folder).with_context(name)?;
        let is_new = earlier.insert(folder.join(target.file_name().unwrap_or_default()));
        ensure!(is_new, "{} is given for two results", name());
    }
    Ok(())
}
