//! Text in and out.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

/// `println!` that returns an error when the reader has gone, instead of panicking.
macro_rules! say {
    ($($line:tt)*) => {{
        use std::io::Write;
        writeln!(std::io::stdout(), $($line)*)?
    }};
}
pub(crate) use say;

/// Prints `value` as one line of JSON.
pub fn json(value: &impl Serialize) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout());
    serde_json::to_writer(&mut out, value).map_err(io::Error::from)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

/// The text of a file, as UTF-8 without a byte-order mark.
pub fn open_text(path: &Path) -> Result<impl Read + use<>> {
    let file = File::open(path).with_context(|| path.display().to_string())?;
    Ok(encoding_rs_io::DecodeReaderBytes::new(file))
}

/// Refuses to write a result over the file that it came from.
pub fn ensure_not_input(output: &Path, input: &Path) -> Result<()> {
    let is_same = output
        .canonicalize()
        .is_ok_and(|output| input.canonicalize().is_ok_and(|input| input == output));
    anyhow::ensure!(!is_same, "{} is also the input; write to another file", output.display());
    Ok(())
}
