use std::fmt;

use super::encoding::Encoding;

/// The periods of the two rotating checksums.
const PERIODS: [usize; 2] = [29, 31];

/// How a file's links compare with the checksum that it states.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Checksum {
    /// They agree.
    Ok,
    /// The file states none.
    Absent,
    /// The file has SciDAC's records, but not the one with their checksum.
    Missing,
    /// They differ. Both are in hexadecimal.
    Mismatch {
        /// What the file says.
        stated: String,
        /// What its links give.
        computed: String,
    },
}

/// `ok`, `absent`, `missing` or `mismatch`.
impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ok => "ok",
            Self::Absent => "absent",
            Self::Missing => "missing",
            Self::Mismatch { .. } => "mismatch",
        })
    }
}

pub(super) type Sums = [u32; 2];

/// A kind of checksum. Each can be taken over pieces of a file, in any order, and merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scheme {
    /// The sum of the words.
    Nersc,
    /// The words, rotated by their numbers.
    Milc,
    /// Each site's CRC, rotated by its number.
    Scidac,
}

impl Scheme {
    /// Over the whole sites in `bytes`, of which the first is number `first_site`.
    pub fn of(self, bytes: &[u8], first_site: usize, encoding: Encoding) -> Sums {
        let (words, site_bytes) = (bytes.as_chunks().0, encoding.site_bytes());
        let in_order = |word: u32| if encoding.is_big_endian { word.swap_bytes() } else { word };
        match self {
            Self::Nersc => [
                words
                    .iter()
                    .map(|&word| in_order(u32::from_le_bytes(word)))
                    .fold(0, u32::wrapping_add),
                0,
            ],
            Self::Milc => {
                // Words that are both periods apart rotate alike, so they are combined first.
                let mut combined = [0; PERIODS[0] * PERIODS[1]];
                for run in words.chunks(combined.len()) {
                    combined
                        .iter_mut()
                        .zip(run)
                        .for_each(|(sum, &word)| *sum ^= u32::from_le_bytes(word));
                }
                rotated(first_site * site_bytes / 4, combined.into_iter().map(in_order))
            }
            Self::Scidac => rotated(first_site, bytes.chunks(site_bytes).map(crc32fast::hash)),
        }
    }

    pub fn merge(self, a: Sums, b: Sums) -> Sums {
        if self == Self::Nersc { [a[0].wrapping_add(b[0]), 0] } else { [a[0] ^ b[0], a[1] ^ b[1]] }
    }

    pub fn compare(self, stated: Option<Sums>, computed: Sums) -> Checksum {
        let Some(stated) = stated else { return Checksum::Missing };
        let hex = |[a, b]: Sums| {
            if self == Self::Nersc { format!("{a:08x}") } else { format!("{a:08x} {b:08x}") }
        };
        match stated == computed {
            true => Checksum::Ok,
            false => Checksum::Mismatch { stated: hex(stated), computed: hex(computed) },
        }
    }
}

fn rotated(first: usize, words: impl Iterator<Item = u32>) -> Sums {
    words.zip(first..).fold([0; 2], |sums, (word, number)| {
        [0, 1].map(|i| sums[i] ^ word.rotate_left((number % PERIODS[i]) as u32))
    })
}
