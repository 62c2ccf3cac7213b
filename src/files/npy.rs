//! The headers of NumPy's `.npy` files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, TypeChar};

use super::LONGEST_TEXT;
use crate::error::ensure;
use crate::{Error, Result};

/// The first bytes of every such file.
pub const MAGIC: &[u8] = b"\x93NUMPY";

/// The array in a file.
#[derive(Clone)]
pub struct Array {
    /// Its type, shape and order.
    pub header: NpyHeader,
    /// Where its values start.
    pub start: u64,
    /// The size of a value.
    pub item_bytes: u64,
}

impl Array {
    /// Reads the header of the file at `path`, and checks that all values follow it.
    pub fn open(path: &Path) -> Result<(Self, File)> {
        let file = File::open(path).map_err(Error::io(path))?;
        Ok((Self::read(&file, path)?, file))
    }

    /// As [`Self::open`], for a file that is open at its start.
    pub fn read(file: &File, path: &Path) -> Result<Self> {
        let mut head = vec![];
        file.take(LONGEST_TEXT).read_to_end(&mut head).map_err(Error::io(path))?;
        Self::parse(&head, file.metadata().map_err(Error::io(path))?.len())
    }

    /// As [`Self::open`], from the beginning of a file of `file_bytes` bytes.
    pub(crate) fn parse(head: &[u8], file_bytes: u64) -> Result<Self> {
        ensure!(head.iter().zip(MAGIC).all(|(a, b)| a == b), "this is not a .npy file");
        let start = header_len(head)?;
        let header = NpyHeader::from_reader(&head[..start]);
        let header = header
            .map_err(|error| Error::Invalid(format!("the .npy header is damaged: {error}")))?;
        let objects = || Error::Invalid("the array holds Python objects, not numbers".into());
        let item_bytes = header.dtype().num_bytes().ok_or_else(objects)? as u64;
        let needed =
            header.shape().iter().fold(item_bytes, |bytes, &extent| bytes.saturating_mul(extent));
        let held = file_bytes.saturating_sub(start as u64);
        ensure!(
            needed <= held,
            "the file is truncated: its array has {needed} bytes, and it holds {held}"
        );
        Ok(Self { header, start: start as u64, item_bytes })
    }

    /// The bits in each part of its complex numbers, and whether they are big-endian.
    pub(crate) fn complex_encoding(&self) -> Result<(u32, bool)> {
        match self.header.dtype() {
            DType::Plain(kind)
                if kind.type_char() == TypeChar::Complex && [8, 16].contains(&self.item_bytes) =>
            {
                Ok((4 * self.item_bytes as u32, kind.endianness() == Endianness::Big))
            }
            other => Err(Error::Invalid(format!(
                "the array holds {}, not complex64 or complex128",
                other.descr()
            ))),
        }
    }
}

/// Refuses a header that is longer than `head`, or nested more deeply than arrays of numbers are.
/// Either would stall its parser, or exhaust the memory.
fn header_len(head: &[u8]) -> Result<usize> {
    const DEEPEST: i32 = 6;
    let (text_at, len) = match *head.get(MAGIC.len()..).unwrap_or_default() {
        [1, _, a, b, ..] => (MAGIC.len() + 4, u32::from_le_bytes([a, b, 0, 0])),
        [_, _, a, b, c, d, ..] => (MAGIC.len() + 6, u32::from_le_bytes([a, b, c, d])),
        _ => (usize::MAX, 0),
    };
    let text = head.get(text_at..text_at.saturating_add(len as usize));
    let text =
        text.ok_or_else(|| Error::Invalid("the .npy header is truncated or damaged".into()))?;
    let mut depths = text.iter().scan(0, |depth, byte| {
        *depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte));
        Some(*depth)
    });
    ensure!(depths.all(|depth| (0..=DEEPEST).contains(&depth)), "the .npy header is damaged");
    Ok(text_at + text.len())
}

/// For little-endian complex numbers with parts of `bits` bits. The library's writer takes values
/// one by one, so only its reader is used.
pub(crate) fn complex_header(shape: [usize; 7], bits: u32) -> Vec<u8> {
    /// The magic number, the version and the length of the text, in version 1.
    const PREFIX_BYTES: usize = 10;
    const ALIGNMENT: usize = 64;
    let shape = shape.map(|extent| extent.to_string()).join(", ");
    let text =
        format!("{{'descr': '<c{}', 'fortran_order': False, 'shape': ({shape}), }}", bits / 4);
    let width = (PREFIX_BYTES + text.len() + 1).next_multiple_of(ALIGNMENT) - PREFIX_BYTES - 1;
    let text = format!("{text:width$}\n");
    [MAGIC, &[1, 0], &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
}
