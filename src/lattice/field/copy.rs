//! Import and export, for every kind of field. `T` is the type of the field's arithmetic.

use std::ops::Range;
use std::sync::Arc;

use num_complex::Complex;

use super::kernels::{EXPORT, Export, IMPORT, Import, Piece};
use super::real::arithmetic;
use super::{Field, Packing, Real, Selection, SiteBox, host};
use crate::registry::{Class, Grid};
use crate::runtime::Program;
use crate::{Buffer, Result};

/// Where host arrays pass through the device's memory.
#[derive(Default)]
struct Staging<T>(Option<Buffer<Complex<T>>>);

impl Field {
    /// Replaces the selected sites from number `first` on with `numbers`.
    pub fn write<T: Real>(
        &mut self,
        selection: Selection,
        first: usize,
        numbers: &[Complex<T>],
        packing: Packing,
    ) -> Result<()> {
        if self.context.is_host() {
            host::write(self, selection, first, numbers, packing);
            return Ok(());
        }
        let per_site = self.layout.packed_numbers(packing);
        self.context.clone().with_scratch(|Staging(staging)| {
            self.pieces::<T>(numbers.len() / per_site, packing).try_for_each(|piece| {
                let staging = self.context.scratch(staging, piece.len() * per_site)?;
                staging.write(0, &numbers[piece.start * per_site..piece.end * per_site])?;
                self.unpack(selection, first + piece.start..first + piece.end, staging, 0, packing)
            })
        })
    }

    /// Fills `numbers` with all the selected sites.
    pub fn read<T: Real>(
        &self,
        selection: Selection,
        numbers: &mut [Complex<T>],
        packing: Packing,
    ) -> Result<()> {
        if self.context.is_host() {
            host::read(self, selection, 0, numbers, packing);
            return Ok(());
        }
        let per_site = self.layout.packed_numbers(packing);
        self.context.with_scratch(|Staging(staging)| {
            self.pieces::<T>(selection.volume(), packing).try_for_each(|piece| {
                let numbers = &mut numbers[piece.start * per_site..piece.end * per_site];
                let staging = self.context.scratch(staging, numbers.len())?;
                self.pack(selection, piece, staging, 0, packing)?;
                staging.view(..numbers.len())?.read(numbers)
            })
        })
    }

    /// Copies one box to another of its size, without leaving the device.
    pub fn duplicate<T: Real>(&mut self, from: SiteBox, to: SiteBox) -> Result<()> {
        self.context.clone().with_scratch(|Staging::<T>(staging)| {
            self.pieces::<T>(from.volume(), Packing::AsStored).try_for_each(|piece| {
                let staging =
                    self.context.scratch(staging, piece.len() * self.layout.element.numbers)?;
                self.pack(from.into(), piece.clone(), staging, 0, Packing::AsStored)?;
                self.unpack(to.into(), piece, staging, 0, Packing::AsStored)
            })
        })
    }

    /// Copies the interior of `source`, which has the same extents, without leaving the device.
    pub fn copy_interior<T: Real>(&mut self, source: &Self, packing: Packing) -> Result<()> {
        let [from, to] = [source, self].map(|field| field.layout.lattice.interior());
        let per_site = self.layout.packed_numbers(packing);
        source.context.with_scratch(|Staging::<T>(staging)| {
            source.pieces::<T>(from.volume(), packing).try_for_each(|piece| {
                let staging = source.context.scratch(staging, piece.len() * per_site)?;
                source.pack(from.into(), piece.clone(), staging, 0, packing)?;
                self.unpack(to.into(), piece, staging, 0, packing)
            })
        })
    }

    /// Copies the selected sites with the numbers `sites` to `array`, from its number `start` on.
    pub fn pack<T: Real>(
        &self,
        selection: Selection,
        sites: Range<usize>,
        array: &mut Buffer<Complex<T>>,
        start: usize,
        packing: Packing,
    ) -> Result<()> {
        let (piece, len) = self.checked_piece(selection, &sites, array, start, packing)?;
        if self.context.is_host() {
            host::read(
                self,
                selection,
                sites.start,
                &mut array.host_mut()[start..][..len],
                packing,
            );
            return Ok(());
        }
        let program = self.copier::<T>(false, packing)?;
        // SAFETY: the piece has been checked against the field and the array.
        unsafe { program.run(Grid::Items(sites.len()), Export { stored: self, array, piece }) }
    }

    /// The inverse of [`Self::pack`].
    pub fn unpack<T: Real>(
        &mut self,
        selection: Selection,
        sites: Range<usize>,
        array: &Buffer<Complex<T>>,
        start: usize,
        packing: Packing,
    ) -> Result<()> {
        let (piece, len) = self.checked_piece(selection, &sites, array, start, packing)?;
        if self.context.is_host() {
            host::write(self, selection, sites.start, &array.host()[start..][..len], packing);
            return Ok(());
        }
        let program = self.copier::<T>(true, packing)?;
        // SAFETY: the piece has been checked against the field and the array.
        unsafe { program.run(Grid::Items(sites.len()), Import { stored: self, array, piece }) }
    }

    /// The kernel's description of those sites, and the numbers that they take in the array.
    fn checked_piece<T: Real>(
        &self,
        selection: Selection,
        sites: &Range<usize>,
        array: &Buffer<Complex<T>>,
        start: usize,
        packing: Packing,
    ) -> Result<(Piece, usize)> {
        selection.sites.check_within(&self.layout.lattice.whole())?;
        assert!(sites.end <= selection.volume() && selection.member < self.layout.batch);
        let len = sites.len() * self.layout.packed_numbers(packing);
        array.view(start..start + len)?;
        let piece = Piece {
            sites: selection.sites.into(),
            has_parity: selection.parity.is_some().into(),
            parity: selection.parity.map_or(0, |parity| parity as u32),
            member: selection.member as u32,
            first_part: self.layout.copied_parts(packing).start as u32,
            first: sites.start as u32,
            count: sites.len() as u32,
            start: start as u64,
        };
        Ok((piece, len))
    }

    fn copier<T: Real>(&self, is_import: bool, packing: Packing) -> Result<Arc<Program>> {
        self.context.cached((self.layout, is_import, packing), || {
            let [stored, packed] = self.layout.parts(packing);
            let variant = arithmetic::<T>()
                .flag("IS_IMPORT", is_import)
                .with("PARTS", self.layout.copied_parts(packing).len())
                .with("STORED_PART", stored)
                .with("PACKED_PART", packed);
            let kernel = if is_import { &IMPORT } else { &EXPORT };
            self.context.program(kernel, &Class::default(), self.define("stored", variant))
        })
    }

    /// Cuts that many sites into pieces that the staging buffer holds.
    fn pieces<T: Real>(
        &self,
        sites: usize,
        packing: Packing,
    ) -> impl Iterator<Item = Range<usize>> + use<T> {
        let site_bytes = self.layout.packed_numbers(packing) * size_of::<Complex<T>>();
        let most = (self.context.piece_bytes() / site_bytes).max(1);
        (0..sites).step_by(most).map(move |start| start..sites.min(start + most))
    }
}
