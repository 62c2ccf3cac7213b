//! Damaged files give errors: never a panic, and never other links.

use std::sync::LazyLock;

use hepcl::lattice::gauge::file::Format;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::common::seeded;
use crate::files::{ddalphaamg, load, writable, written};
use crate::links::Links;

const LINK_BYTES: usize = 16 * 576;

static LINKS: LazyLock<Links> = LazyLock::new(|| Links::random([2; 4], 1));
static FILES: LazyLock<Vec<(Format, Vec<u8>)>> = LazyLock::new(|| {
    let files = writable().map(|format| (format, written::<f64>(&LINKS, format)));
    files.chain([(Format::DdAlphaAmg, ddalphaamg(&LINKS))]).collect()
});

/// Where the links are.
fn payload(format: Format, file: &[u8]) -> std::ops::Range<usize> {
    let first = LINKS.sites[0][0][0][0].re.to_be_bytes();
    match format {
        Format::Ildg => file
            .windows(8)
            .position(|bytes| bytes == first)
            .map(|start| start..start + LINK_BYTES)
            .unwrap(),
        Format::Milc => file.len() - LINK_BYTES / 2..file.len(),
        _ => file.len() - LINK_BYTES..file.len(),
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_cut_file_is_called_truncated(file: Index, cut: Index, is_in_header: bool) {
        let (format, bytes) = file.get(&FILES);
        let links = payload(*format, bytes);
        let message = load(&bytes[..cut.index(if is_in_header { links.start } else { links.end })]).unwrap_err().to_string();
        prop_assert!(message.contains("truncated"), "{}", message);
    }

    #[test]
    fn a_flipped_bit_in_the_links_is_found(file: Index, place: Index, bit in 0..8u8) {
        let (format, mut bytes) = file.get(&FILES).clone();
        let links = payload(format, &bytes);
        let place = links.start + place.index(links.len());
        match format {
            Format::Npy => return Ok(()),
            // With only a plaquette to go by, the change must be large: a bit of an exponent.
            Format::OpenQcd | Format::DdAlphaAmg => bytes[place | 7] ^= 0x40,
            _ => bytes[place] ^= 1u8 << bit,
        }
        prop_assert!(load(&bytes).is_err());
    }

    #[test]
    fn a_damaged_header_is_refused_or_harmless(file: Index, changes in prop::collection::vec(any::<(Index, u8)>(), 1..4)) {
        let (format, sound) = file.get(&FILES);
        let (links, mut bytes) = (payload(*format, sound), sound.clone());
        for (place, byte) in changes {
            let place = place.index(bytes.len() - links.len());
            bytes[if place < links.start { place } else { place + links.len() }] = byte;
        }
        if let Ok(loaded) = load(&bytes) {
            prop_assert!(Links::of(&loaded.field).sites == Links::of(&load(sound).unwrap().field).sites);
        }
    }
}
