//! Fills the borders of a partitioned field from the neighbouring ranks.

use std::array::from_fn;

use super::GaugeField;
use crate::error::ensure;
use crate::lattice::field::geometry::DIRECTIONS;
use crate::lattice::field::{Field, Halo, Packing, Steps};
use crate::lattice::{Lattice, Partition, Real, SiteBox};
use crate::{Result, team};

/// How much of each link travels.
#[derive(Clone, Copy)]
pub(super) enum Rows {
    AsStored,
    /// For links in SU(3).
    Two,
}

impl Rows {
    fn packing<T: Real>(self, field: &GaugeField<T>) -> Packing {
        Packing::LinkRows(match self {
            Self::AsStored => field.storage().rows(),
            Self::Two => 2,
        })
    }
}

/// What the neighbour that way needs, and the border that is filled from the opposite one.
fn face_and_border(lattice: Lattice, steps: Steps) -> (SiteBox, SiteBox) {
    let SiteBox { origin: width, size } = lattice.interior();
    let starts = |mu: usize| match steps[mu] {
        0 => [width[mu]; 2],
        1 => [size[mu], 0],
        _ => [width[mu], width[mu] + size[mu]],
    };
    let size = from_fn(|mu| if steps[mu] == 0 { size[mu] } else { width[mu] });
    [0, 1].map(|which| SiteBox { origin: from_fn(|mu| starts(mu)[which]), size }).into()
}

impl Partition<'_> {
    /// Fills the borders of this rank's field, corners included. Call it after writing links; reading
    /// a file, flowing and smearing do it themselves.
    pub fn fill_borders<T: Real>(&self, field: &mut GaugeField<T>) -> Result<()> {
        let ready = self.check_box(field).and_then(|()| self.prepare_halo(field, Rows::AsStored));
        self.check_part(field, ready)?;
        team::agree(self.team, self.exchange(field, Rows::AsStored, Ok(()), |_| Ok(())))
    }

    /// Agrees that `field` is this rank's part, alike on all, and that `ready` is fine.
    pub(super) fn check_part<T: Real>(
        &self,
        field: &GaugeField<T>,
        ready: Result<()>,
    ) -> Result<()> {
        let [x, y, z, t] = field.lattice().interior().origin;
        let described = [x, y, z, t, size_of::<T>(), field.storage().rows()];
        let what = "their fields' borders or precisions, or their storage";
        team::agree_on(self.team, self.check_box(field).and(ready), &described, what)
    }

    pub(super) fn check_box<T: Real>(&self, field: &GaugeField<T>) -> Result<()> {
        let SiteBox { origin: border, size } = field.lattice().interior();
        let fits = size == self.sites().size
            && (0..DIRECTIONS).all(|mu| border[mu] > 0 || !self.is_cut(mu));
        ensure!(fits, "the field is not a part of {self:?}; make it on the partition's lattice");
        Ok(())
    }

    /// Each rank that touches this one, if only at a corner, gets its own message, so that all can be
    /// under way at once.
    fn ways(&self) -> impl Iterator<Item = Steps> + use<> {
        let ways = SiteBox {
            origin: [0; DIRECTIONS],
            size: from_fn(|mu| if self.is_cut(mu) { 3 } else { 1 }),
        };
        (1..ways.volume()).map(move |way| ways.site(way).map(|n| [0, 1, -1][n]))
    }

    /// The halo with which [`Self::pass_borders`] can fill those of `links`.
    pub(super) fn halo_for<T: Real>(&self, links: &Field, packing: Packing) -> Result<Halo<T>> {
        let (lattice, per_site) = (links.layout.lattice, links.layout.packed_numbers(packing));
        let messages =
            self.ways().map(|way| (way, face_and_border(lattice, way).0.volume() * per_site));
        Halo::new(&links.context, messages)
    }

    /// Makes the halo that [`Self::exchange`] needs, unless the field has it.
    pub(super) fn prepare_halo<T: Real>(
        &self,
        field: &mut GaugeField<T>,
        rows: Rows,
    ) -> Result<()> {
        if field.halos[rows as usize].as_ref().is_none_or(|halo| halo.0 != self.grid()) {
            let halo = self.halo_for(&field.links, rows.packing(field))?;
            field.halos[rows as usize] = Some((self.grid(), halo));
        }
        Ok(())
    }

    /// [`Self::pass_borders`] for a gauge field, whose other borders then wrap.
    pub(super) fn exchange<T: Real>(
        &self,
        field: &mut GaugeField<T>,
        rows: Rows,
        so_far: Result<()>,
        meanwhile: impl FnOnce(&mut Field) -> Result<()>,
    ) -> Result<()> {
        let packing = rows.packing(field);
        let (_, halo) = field.halos[rows as usize].as_mut().expect("a prepared halo");
        field.is_exchanged = false;
        self.pass_borders(&mut field.links, halo, packing, so_far, meanwhile)?;
        for mu in (0..DIRECTIONS).filter(|&mu| self.is_cut(mu)) {
            field.is_border_given[mu] = [true; 2];
        }
        field.wrap_borders().inspect(|()| field.is_exchanged = true)
    }

    /// Sends the faces and fills the borders. `meanwhile` queues device work that needs neither.
    ///
    /// If `so_far` is an error, it only keeps the neighbours from waiting, and returns that.
    pub(super) fn pass_borders<T: Real>(
        &self,
        links: &mut Field,
        halo: &mut Halo<T>,
        packing: Packing,
        so_far: Result<()>,
        meanwhile: impl FnOnce(&mut Field) -> Result<()>,
    ) -> Result<()> {
        let lattice = links.layout.lattice;
        let per_site = links.layout.packed_numbers(packing);
        // Each face and border, and where it starts in the halo.
        let boxes = || {
            self.ways().map(|way| face_and_border(lattice, way)).scan(0, |end, (face, border)| {
                Some((face, border, std::mem::replace(end, *end + face.volume() * per_site)))
            })
        };
        let begun = so_far.and_then(|()| {
            for (face, _, start) in boxes() {
                links.pack(face.into(), 0..face.volume(), halo.outgoing(), start, packing)?;
            }
            halo.begin().and_then(|()| meanwhile(links))
        });
        begun.and(halo.finish(self))?;
        boxes().try_for_each(|(_, border, start)| {
            links.unpack(border.into(), 0..border.volume(), halo.incoming(), start, packing)
        })
    }

    /// The boxes of the interior that neighbours need, and the rest.
    pub(super) fn shell_and_core(&self, lattice: Lattice) -> (Vec<SiteBox>, SiteBox) {
        let (width, mut core, mut shell) = (lattice.interior().origin, lattice.interior(), vec![]);
        for mu in (0..DIRECTIONS).rev().filter(|&mu| self.is_cut(mu)) {
            for is_forward in [false, true] {
                let mut layer = core;
                layer.size[mu] = width[mu].min(core.size[mu]);
                core.size[mu] -= layer.size[mu];
                match is_forward {
                    true => layer.origin[mu] += core.size[mu],
                    false => core.origin[mu] += layer.size[mu],
                }
                shell.push(layer);
            }
        }
        (shell, core)
    }
}
