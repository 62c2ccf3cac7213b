//! NumPy arrays of shape (t, z, y, x, 4, 3, 3).

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::Format;
use super::encoding::Encoding;
use super::header::{Header, LONGEST_TEXT, Source};
use crate::error::ensure;
use crate::lattice::Lattice;
use crate::{Error, Result, files};

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// The magic number, the version and the length of the text, in version 1.
const PREFIX_BYTES: usize = 10;
const ALIGNMENT: usize = 64;

pub fn read(source: &Source) -> Result<Header> {
    let bytes = source.read_some(0, LONGEST_TEXT)?;
    let start = files::npy_header_len(&bytes)?;
    let array = NpyHeader::from_reader(&bytes[..start]);
    let array = array.map_err(|error| Error::Invalid(format!("the file is damaged: {error}")))?;
    let (DType::Plain(kind), &[t, z, y, x, 4, 3, 3]) = (array.dtype(), array.shape()) else {
        return Err(Error::Invalid(format!(
            "the array has shape {:?}, not (t, z, y, x, 4, 3, 3)",
            array.shape()
        )));
    };
    let is_complex = kind.type_char() == TypeChar::Complex && [8, 16].contains(&kind.size_field());
    ensure!(is_complex, "the array holds `{kind}`, not complex64 or complex128");
    ensure!(
        array.order() == Order::C,
        "the array is in Fortran order; save numpy.ascontiguousarray of it"
    );
    Ok(Header {
        format: Format::Npy,
        lattice: Lattice::new([x, y, z, t].map(|extent| extent as usize))?,
        encoding: Encoding::full(
            4 * kind.size_field() as u32,
            kind.endianness() == Endianness::Big,
        ),
        start: start as u64,
        checksum: None,
        plaquette: None,
    })
}

/// Little-endian. The library's writer takes values one by one, so only its reader is used.
pub fn header(lattice: Lattice, bits: u32) -> Vec<u8> {
    let [x, y, z, t] = lattice.extents();
    let text = format!(
        "{{'descr': '<c{}', 'fortran_order': False, 'shape': ({t}, {z}, {y}, {x}, 4, 3, 3), }}",
        bits / 4
    );
    let width = (PREFIX_BYTES + text.len() + 1).next_multiple_of(ALIGNMENT) - PREFIX_BYTES - 1;
    let text = format!("{text:width$}\n");
    [MAGIC, &[1, 0], &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
}
