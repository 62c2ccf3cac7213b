//! Import and export on the host, where a field has all its sites in lexicographic order.

use num_complex::Complex;
use rayon::prelude::*;

use super::geometry::TIME;
use super::{Field, Packing, Parity, Real, Selection};
use crate::threads;

/// The fewest sites, and lines of sites, that are worth a thread's while.
const SITES_PER_TASK: usize = 256;
const LINES_PER_TASK: usize = 16;

/// Copies as much of each part of a site as both have.
#[inline]
fn copy_site<T: Copy>(from: &[T], to: &mut [T], [from_part, to_part]: [usize; 2]) {
    if from_part == to_part {
        return to.copy_from_slice(from);
    }
    let common = from_part.min(to_part);
    for (from, to) in from.chunks_exact(from_part).zip(to.chunks_exact_mut(to_part)) {
        to[..common].copy_from_slice(&from[..common]);
    }
}

/// The coordinates of a selection's site number `index`.
#[inline]
fn site(Selection { sites, parity, .. }: Selection, index: usize) -> [usize; 4] {
    let Some(parity) = parity else { return sites.site(index) };
    sites.site(2 * index + usize::from(Parity::of(sites.site(2 * index)) != parity))
}

/// Replaces the selected sites from number `first` on.
pub fn write<T: Real>(
    field: &mut Field,
    selection: Selection,
    first: usize,
    numbers: &[Complex<T>],
    packing: Packing,
) {
    let (layout, sites) = (field.layout, selection.sites);
    let (whole, [stored_part, packed_part]) = (layout.lattice.whole(), layout.parts(packing));
    let (stored, packed) = (layout.element.numbers, layout.packed_numbers(packing));
    let wanted = first..first + numbers.len() / packed;
    if wanted.is_empty() {
        return;
    }
    for t in site(selection, first)[TIME]..=site(selection, wanted.end - 1)[TIME] {
        let slice = &mut field.host_mut(t)[..whole.slice_volume() * stored];
        let lines = slice.par_chunks_mut(whole.size[0] * stored).with_min_len(LINES_PER_TASK);
        let write_line = |(line, to): (usize, &mut [Complex<T>])| {
            let mut at = [sites.origin[0], line % whole.size[1], line / whole.size[1], t];
            let Some(start) = sites.index(at) else { return };
            for step in 0..sites.size[0] {
                at[0] = sites.origin[0] + step;
                let index = (start + step) >> usize::from(selection.parity.is_some());
                if wanted.contains(&index)
                    && selection.parity.is_none_or(|parity| parity == Parity::of(at))
                {
                    let from = &numbers[(index - first) * packed..][..packed];
                    copy_site(
                        from,
                        &mut to[at[0] * stored..][..stored],
                        [packed_part, stored_part],
                    );
                }
            }
        };
        threads::run(|| lines.enumerate().for_each(write_line));
    }
}

/// Fills `numbers` with the selected sites from number `first` on. Rows that are not stored are left.
pub fn read<T: Real>(
    field: &Field,
    selection: Selection,
    first: usize,
    numbers: &mut [Complex<T>],
    packing: Packing,
) {
    let (layout, size) = (&field.layout, field.layout.lattice.whole().size);
    let (stored, parts) = (layout.element.numbers, layout.parts(packing));
    let sites = numbers.par_chunks_mut(layout.packed_numbers(packing)).with_min_len(SITES_PER_TASK);
    threads::run(|| {
        sites.enumerate().for_each(|(index, to)| {
            let [x, y, z, t] = site(selection, first + index);
            copy_site(
                &field.host(t)[(x + size[0] * (y + size[1] * z)) * stored..][..stored],
                to,
                parts,
            );
        })
    });
}
