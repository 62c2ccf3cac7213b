//! The files that a command reads and writes.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hepcl::files::{self, Destination};

use crate::setup::Setup;

/// Extensions that promise a format. A result of another format is not written under one.
const KNOWN_EXTENSIONS: [&str; 24] = [
    "svg", "png", "jpg", "jpeg", "gif", "pdf", "eps", "ps", "html", "csv", "tsv", "json", "toml",
    "npy", "npz", "root", "parquet", "h5", "hdf5", "xlsx", "gz", "xz", "zst", "zip",
];

/// A file to write, and the usual extension of its format.
pub type Output<'a> = (&'a Path, &'a str);

/// Before any work is done, refuses results that cannot be written, or that would replace an input,
/// the profile or each other.
pub fn check<'a>(
    setup: &Setup,
    outputs: impl IntoIterator<Item = Output<'a>>,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let existing = |path: &Path| path.canonicalize().ok().filter(|path| path.is_file());
    let profile = setup.profile().and_then(|path| existing(&path));
    let inputs: HashSet<_> = inputs.into_iter().filter_map(existing).chain(profile).collect();
    let mut earlier = HashSet::new();
    for (output, format) in outputs {
        let name = || output.display().to_string();
        ensure!(!output.is_dir() && !name().ends_with('/'), "{} is a folder, not a file", name());
        let is_input = existing(output).is_some_and(|file| inputs.contains(&file));
        ensure!(!is_input, "{} is also the input; write to another file", name());
        let Destination::File(target) = Destination::of(output).with_context(name)? else {
            continue;
        };
        let folder = target.parent().unwrap_or(&target).canonicalize().with_context(name)?;
        let is_new = earlier.insert(folder.join(target.file_name().unwrap_or_default()));
        ensure!(is_new, "{} is given for two results", name());
        let extension = output.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        ensure!(
            extension == format || !KNOWN_EXTENSIONS.contains(&&*extension),
            "{} would be written as {}, not {}; end its name in .{format}",
            name(),
            format.to_uppercase(),
            extension.to_uppercase()
        );
        files::check_replaceable(output)?;
    }
    Ok(())
}

/// The text of a file, without a byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let read = |file| io::read_to_string(encoding_rs_io::DecodeReaderBytes::new(file));
    File::open(path).and_then(read).with_context(|| path.display().to_string())
}

/// Writes a file of lines, whole or not at all.
pub fn write_lines(path: &Path, header: &str, lines: impl Iterator<Item = String>) -> Result<()> {
    Ok(files::replace_with(path, |file| {
        let mut out = io::BufWriter::new(file);
        let written =
            [header.into()].into_iter().chain(lines).try_for_each(|line| writeln!(out, "{line}"));
        written
            .and_then(|()| out.flush())
            .map_err(|cause| hepcl::Error::Io { path: path.into(), cause })
    })?)
}
