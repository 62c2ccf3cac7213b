//! Fills the borders of a partitioned field from the neighbouring ranks.

use std::array::from_fn;

use super::GaugeField;
use crate::error::ensure;
use crate::lattice::geometry::DIRECTIONS;
use crate::lattice::{Lattice, Partition, Real, SiteBox};
use crate::runtime::HostArray;
use crate::{Result, team};

/// -1, 0 or 1 along each direction.
type Steps = [isize; DIRECTIONS];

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
        self.check_part(field, Ok(()))?;
        self.exchange(field, Ok(()), |_| Ok(()))
    }

    /// Agrees that `field` is this rank's part, alike on all, and that `ready` is fine.
    pub(super) fn check_part<T: Real>(
        &self,
        field: &GaugeField<T>,
        ready: Result<()>,
    ) -> Result<()> {
        let (SiteBox { origin: border, size }, own) =
            (field.lattice().interior(), self.sites().size);
        let describe = || {
            let fits = size == own && (0..DIRECTIONS).all(|mu| border[mu] > 0 || !self.is_cut(mu));
            ensure!(
                fits,
                "the field is not a part of {self:?}; make it on the partition's lattice"
            );
            ready.map(|()| [&border[..], &[size_of::<T>()]].concat())
        };
        team::check_same(self.team, describe(), "their fields' borders or precisions")
    }

    /// Each rank that touches this one, if only at a corner, gets its own message, so that all can be
    /// packed at once. `meanwhile` queues device work that needs neither the faces nor the borders.
    pub(super) fn exchange<T: Real>(
        &self,
        field: &mut GaugeField<T>,
        ready: Result<()>,
        meanwhile: impl FnOnce(&mut GaugeField<T>) -> Result<()>,
    ) -> Result<()> {
        let ways = SiteBox {
            origin: [0; DIRECTIONS],
            size: from_fn(|mu| if self.is_cut(mu) { 3 } else { 1 }),
        };
        let ways: Vec<Steps> =
            (1..ways.volume()).map(|way| ways.site(way).map(|n| [0, 1, -1][n])).collect();
        let (faces, borders): (Vec<_>, Vec<_>) =
            ways.iter().map(|&way| face_and_border(field.lattice(), way)).collect();
        let volume = faces.iter().map(SiteBox::volume).sum();
        let mail = field
            .mail
            .take()
            .filter(|mail| mail.0 == volume)
            .map(|mail| mail.1)
            .map_or_else(|| HostArray::zeros(&field.slabs.context, 2 * volume), Ok);
        let mut mail = team::agree(self.team, ready.and(mail))?;
        let (sent, received) = mail.values()?.split_at_mut(volume);

        let packed = field.read_boxes(&faces, sent);
        let started =
            packed.and_then(|()| meanwhile(field)).and_then(|()| field.slabs.context.flush());
        team::agree(self.team, started)?;
        let mut first = 0;
        for (way, face) in ways.into_iter().zip(faces) {
            let own = first..first + face.volume();
            first = own.end;
            self.team.pass_bytes(
                Some((self.neighbour(way), bytemuck::cast_slice(&sent[own.clone()]))),
                Some((
                    self.neighbour(way.map(|step| -step)),
                    bytemuck::cast_slice_mut(&mut received[own]),
                )),
            );
        }
        (0..DIRECTIONS)
            .filter(|&mu| self.is_cut(mu))
            .for_each(|mu| field.is_border_given[mu] = [true; 2]);
        let unpacked = field.write_boxes(&borders, received).and_then(|()| field.wrap_borders());
        (field.mail, field.is_exchanged) = (Some((volume, mail)), unpacked.is_ok());
        team::agree(self.team, unpacked)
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
