use super::arguments::{SlabArgument, compile};
use super::stencil::{SliceSums, Smoother};
use super::tiling::Tiling;
use super::{COPY, LINKS, PLAQUETTE, POLYAKOV};
use crate::lattice::gauge::host;
use crate::lattice::gauge::slabs::Slabs;
use crate::lattice::gauge::su3::{self, Link, Site};
use crate::lattice::{Real, SiteBox};
use crate::registry::{Defines, Grid};
use crate::runtime::{Arg, Kept, Partials, Program};
use crate::{Buffer, Context, Result};

/// A field's programs and scratch memory.
#[derive(Debug, Default)]
pub struct Launcher<T> {
    copy: Kept<Program>,
    links: Kept<Program>,
    /// With each slab's tiling and number of tiles.
    plaquette: Kept<(Program, Vec<(Tiling, usize)>)>,
    polyakov: Kept<Program>,
    landing: Option<Buffer<Site<T>>>,
    lines: Option<Buffer<Link<T>>>,
    partials: Partials,
    pub smoother: Smoother<T>,
    pub slice_sums: SliceSums,
}

impl<T: Real> Launcher<T> {
    pub fn write(
        &mut self,
        slabs: &mut Slabs<T>,
        boxes: &[SiteBox],
        first: usize,
        links: &[Site<T>],
    ) -> Result<()> {
        let piece = piece_sites::<T>(&slabs.context);
        for (index, links) in links.chunks(piece).enumerate() {
            slabs.context.scratch(&mut self.landing, links.len())?.write(0, links)?;
            self.copy(slabs, boxes, first + index * piece, links.len(), true)?;
        }
        Ok(())
    }

    pub fn read(
        &mut self,
        slabs: &Slabs<T>,
        boxes: &[SiteBox],
        links: &mut [Site<T>],
    ) -> Result<()> {
        let piece = piece_sites::<T>(&slabs.context);
        for (index, links) in links.chunks_mut(piece).enumerate() {
            self.copy(slabs, boxes, index * piece, links.len(), false)?
                .view(..links.len())?
                .read(links)?;
        }
        Ok(())
    }

    /// Copies one box to another of its size, without leaving the device.
    pub fn duplicate(&mut self, slabs: &mut Slabs<T>, from: SiteBox, to: SiteBox) -> Result<()> {
        let piece = piece_sites::<T>(&slabs.context);
        for first in (0..from.volume()).step_by(piece) {
            let count = piece.min(from.volume() - first);
            self.copy(slabs, &[from], first, count, false)?;
            self.copy(slabs, &[to], first, count, true)?;
        }
        Ok(())
    }

    /// Copies `count` of the sites of `boxes` between the field and the landing buffer, which it returns.
    /// To import, the caller must hold the field mutably.
    fn copy(
        &mut self,
        slabs: &Slabs<T>,
        boxes: &[SiteBox],
        first: usize,
        count: usize,
        is_import: bool,
    ) -> Result<&Buffer<Site<T>>> {
        let program =
            self.copy.get(&slabs.context, || compile(&COPY, slabs, "", Defines::new()))?;
        let landing = slabs.context.scratch(&mut self.landing, count)?;
        let mut earlier = 0;
        for mut part in boxes.iter().flat_map(|&sites| slabs.parts(sites)) {
            (part.first, earlier) = (earlier, earlier + part.sites.volume());
            let (start, end) =
                (first.max(part.first), (first + count).min(part.first + part.sites.volume()));
            if start >= end {
                continue;
            }
            // Whole slices are skipped here, which keeps the kernel's numbers within 32 bits.
            let slice = part.sites.slice_volume();
            part.sites.origin[3] += (start - part.first) / slice;
            let [array_start, first_site, sites, is_import] =
                [start - first, (start - part.first) % slice, end - start, is_import.into()]
                    .map(|n| n as u32);
            let slab = SlabArgument::new(slabs, &part);
            let args = [
                Arg::input(&slabs.buffers[part.slab]),
                Arg::value(&slab),
                Arg::output(landing),
                Arg::value(&array_start),
                Arg::value(&first_site),
                Arg::value(&sites),
                Arg::value(&is_import),
            ];
            // SAFETY: the sites are within the slab, and their places within the landing buffer.
            unsafe { program.launch(Grid::Items(end - start), &args) }?;
        }
        Ok(landing)
    }

    pub fn plaquette(&mut self, slabs: &Slabs<T>) -> Result<[f64; 2]> {
        let parts = slabs.parts(slabs.lattice.interior());
        let (program, tilings) = self.plaquette.get(&slabs.context, || {
            let program = compile(&PLAQUETTE, slabs, "", Defines::new())?;
            let tilings =
                parts.clone().map(|part| Tiling::new(&program, part.sites.size)).collect();
            Ok((program, tilings))
        })?;
        let results =
            self.partials.reserve(&slabs.context, tilings.iter().map(|tiling| tiling.1).sum())?;
        let mut first_result = 0u32;
        for (&(tiling, tiles), part) in tilings.iter().zip(parts) {
            let slab = SlabArgument::new(slabs, &part);
            let [own, following] = [0, 1]
                .map(|step| Arg::input(&slabs.buffers[(part.slab + step) % slabs.buffers.len()]));
            let args = [
                own,
                Arg::value(&slab),
                Arg::output(results),
                Arg::value(&first_result),
                following,
                Arg::value(&tiling),
            ];
            // SAFETY: neighbours are taken within the extents, and there is a result for each tile.
            unsafe { program.launch(Grid::Groups(tiles), &args) }?;
            first_result += tiles as u32;
        }
        self.partials.combine(&slabs.context, host::add)
    }

    pub fn links(&mut self, slabs: &Slabs<T>) -> Result<[f64; 2]> {
        let program =
            self.links.get(&slabs.context, || compile(&LINKS, slabs, "", Defines::new()))?;
        let parts = slabs.parts(slabs.lattice.interior());
        let most_sites = parts.clone().map(|part| part.sites.volume()).max().unwrap_or(0);
        let groups = program.groups(Grid::Automatic).min(program.groups(Grid::Items(most_sites)));
        let results = self.partials.reserve(&slabs.context, parts.clone().count() * groups)?;
        for (index, part) in parts.enumerate() {
            let (slab, first_result) = (SlabArgument::new(slabs, &part), (index * groups) as u32);
            let args = [
                Arg::input(&slabs.buffers[part.slab]),
                Arg::value(&slab),
                Arg::output(results),
                Arg::value(&first_result),
            ];
            // SAFETY: the sites are within the slab, and there is a result for each group.
            unsafe { program.launch(Grid::Groups(groups), &args) }?;
        }
        self.partials.combine(&slabs.context, host::add_and_max)
    }

    pub fn polyakov(&mut self, slabs: &Slabs<T>) -> Result<[f64; 2]> {
        self.multiply_lines(slabs, true)?;
        self.partials.combine(&slabs.context, host::add)
    }

    /// The product of the time links at each site of space.
    pub fn lines(&mut self, slabs: &Slabs<T>) -> Result<Vec<Link>> {
        let lines =
            self.multiply_lines(slabs, false)?.view(..slabs.lattice.interior().slice_volume())?;
        Ok(lines.to_vec()?.iter().map(|line| su3::from_rows(line)).collect())
    }

    /// Leaves the sums of their traces in the partials, or else returns them.
    fn multiply_lines(&mut self, slabs: &Slabs<T>, sums_traces: bool) -> Result<&Buffer<Link<T>>> {
        let program =
            self.polyakov.get(&slabs.context, || compile(&POLYAKOV, slabs, "", Defines::new()))?;
        let interior = slabs.lattice.interior();
        let (grid, last) =
            (Grid::Items(interior.slice_volume()), slabs.parts(interior).count() - 1);
        let lines = slabs.context.scratch(
            &mut self.lines,
            if last > 0 || !sums_traces { interior.slice_volume() } else { 0 },
        )?;
        let results = self.partials.reserve(&slabs.context, program.groups(grid))?;
        for (index, part) in slabs.parts(interior).enumerate() {
            let slab = SlabArgument::new(slabs, &part);
            let [is_first, keeps_lines] = [index == 0, index < last || !sums_traces].map(u32::from);
            let args = [
                Arg::input(&slabs.buffers[part.slab]),
                Arg::value(&slab),
                Arg::output(results),
                Arg::output(lines),
                Arg::value(&is_first),
                Arg::value(&keeps_lines),
            ];
            // SAFETY: there is a result for each group and, between slabs, a line for each site.
            unsafe { program.launch(grid, &args) }?;
        }
        Ok(lines)
    }
}

fn piece_sites<T: Real>(context: &Context) -> usize {
    (context.piece_bytes() / size_of::<Site<T>>()).max(1)
}
