//! Tells a file's format from its first bytes.

use super::header::Header;
use super::source::Source;
use super::{ildg, lime, milc, nersc, npy, openqcd};
use crate::Result;
use crate::error::ensure;
use crate::lattice::Lattice;

/// Fewer bytes do not tell the formats apart.
const SHORTEST_MAGIC: usize = 4;

/// `extents` are for a file that does not state its own.
pub fn read_header(source: &Source, extents: Option<Lattice>) -> Result<Header> {
    let start = source.read_some(0, 16)?;
    ensure!(
        start.len() >= SHORTEST_MAGIC,
        "this is not a gauge file, or a truncated one: it has only {} bytes",
        start.len()
    );
    // Also true of a file that ends within its magic number.
    let begins = |magic: &[u8]| start.iter().zip(magic).all(|(a, b)| a == b);
    if begins(&lime::MAGIC) {
        return ildg::read(source, extents);
    }
    let header = if begins(nersc::MAGIC) {
        nersc::read(source)?
    } else if begins(crate::files::npy::MAGIC) {
        npy::read(source)?
    } else if let Some(&(_, version)) = milc::MAGICS.iter().find(|magic| begins(&magic.0)) {
        milc::read(source, version)?
    } else {
        openqcd::read(source)?
    };
    let (needed, held) = (header.field_bytes(), source.len.saturating_sub(header.start));
    let problem = if held < needed { "is truncated" } else { "has the wrong size" };
    ensure!(
        source.ends_at(header.start + needed)?,
        "the file {problem}: {}, but it holds {held}",
        header.describe_size()
    );
    Ok(header)
}
