//! NumPy arrays of shape (t, z, y, x, 4, 3, 3).

use npyz::Order;

use super::Format;
use super::encoding::Encoding;
use super::header::Header;
use super::source::Source;
use crate::error::ensure;
use crate::files::LONGEST_TEXT;
use crate::files::npy::{Array, complex_header};
use crate::lattice::Lattice;
use crate::{Error, Result};

pub fn read(source: &Source) -> Result<Header> {
    let array = Array::parse(&source.read_some(0, LONGEST_TEXT)?, source.len)?;
    let &[t, z, y, x, 4, 3, 3] = array.header.shape() else {
        return Err(Error::Invalid(format!(
            "the array has shape {:?}, not (t, z, y, x, 4, 3, 3)",
            array.header.shape()
        )));
    };
    let (bits, is_big_endian) = array.complex_encoding()?;
    ensure!(
        array.header.order() == Order::C,
        "the array is in Fortran order; save numpy.ascontiguousarray of it"
    );
    Ok(Header {
        format: Format::Npy,
        lattice: Lattice::new([x, y, z, t].map(|extent| extent as usize))?,
        encoding: Encoding::full(bits, is_big_endian),
        start: array.start,
        checksum: None,
        plaquette: None,
        metadata: Default::default(),
    })
}

pub fn header(lattice: Lattice, bits: u32) -> Vec<u8> {
    let [x, y, z, t] = lattice.extents();
    complex_header([t, z, y, x, 4, 3, 3], bits)
}
