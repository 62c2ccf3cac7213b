use std::f64::consts::PI;

use num_complex::Complex64;

use super::su3::{self, COLOURS, Link, Site};
use super::{Action, Boundary, GaugeField, host, kernels};
use crate::error::ensure;
use crate::lattice::field::geometry::{DIRECTIONS, TIME};
use crate::lattice::{Lattice, Partition, Real};
use crate::{Result, team};

const PLANES: usize = 6;

/// The mean of Re tr P / 3 over the plaquettes P of the interior. Unit links give 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plaquette {
    /// Over all six planes.
    pub mean: f64,
    /// Over xy, xz and yz.
    pub spatial: f64,
    /// Over xt, yt and zt.
    pub temporal: f64,
}

impl Plaquette {
    fn from_sums(sums: &[f64], lattice: &Lattice) -> Self {
        const PLANES_OF_A_KIND: f64 = 3.0;
        let [spatial, temporal] = [sums[0], sums[1]]
            .map(|sum| sum / (PLANES_OF_A_KIND * COLOURS as f64 * lattice.volume() as f64));
        Self { mean: (spatial + temporal) / 2.0, spatial, temporal }
    }
}

/// What one pass over the links of the interior gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LinkSummary {
    /// The mean of Re tr U / 3.
    pub trace: f64,
    /// The largest of |(U U† - 1)ᵢⱼ| and |det U - 1|; infinite if a link is not finite.
    pub su3_deviation: f64,
}

impl LinkSummary {
    fn from_sums(sums: &[f64], lattice: &Lattice) -> Self {
        let entries = (DIRECTIONS * COLOURS) as f64 * lattice.volume() as f64;
        Self { trace: sums[0] / entries, su3_deviation: sums[1].sqrt() }
    }
}

/// From the clover field strength F: the traceless anti-Hermitian part of the mean of four leaves.
#[derive(Clone, Debug, PartialEq)]
pub struct Clover {
    /// The mean over the sites of -Σ tr F_μν F_μν, over μ < ν. F is zero on an open boundary, whose
    /// sites are left out.
    pub energy: f64,
    /// -Σ tr[F_xy F_zt - F_xz F_yt + F_yz F_xt] / 4π² over the sites. The sign is MILC's; openQCD's is
    /// the opposite.
    pub charge: f64,
    /// The mean in each time slice.
    pub slice_energies: Vec<f64>,
    /// The sum in each time slice.
    pub slice_charges: Vec<f64>,
}

impl Clover {
    fn from_sums(slices: &[[f64; 2]], lattice: &Lattice, in_time: Boundary) -> Self {
        /// The kernel adds the leaves of each factor, and does not average them.
        const LEAF_PAIRS: f64 = 16.0;
        let sites = lattice.interior().slice_volume() as f64;
        let (slice_energies, slice_charges): (Vec<_>, Vec<_>) = slices
            .iter()
            .map(|sums| (sums[0] / (LEAF_PAIRS * sites), sums[1] / (LEAF_PAIRS * 4.0 * PI * PI)))
            .collect();
        let energy =
            slice_energies.iter().sum::<f64>() / in_time.inner_slices(slices.len()).len() as f64;
        Self { energy, charge: slice_charges.iter().sum(), slice_energies, slice_charges }
    }
}

/// Sums are carried in double precision, or compensated on a device without it. With the same
/// device and parameters they have the same bits on every run.
impl<T: Real> GaugeField<T> {
    /// The plaquette.
    pub fn plaquette(&self) -> Result<Plaquette> {
        Partition::alone(self.lattice())?.plaquette(self)
    }

    /// The link trace, and the deviation from SU(3).
    pub fn link_summary(&self) -> Result<LinkSummary> {
        Partition::alone(self.lattice())?.link_summary(self)
    }

    /// The mean over space of the trace of the product of the time links, divided by 3.
    pub fn polyakov_loop(&self) -> Result<Complex64> {
        Partition::alone(self.lattice())?.polyakov_loop(self)
    }

    /// The energy density and the topological charge. It has the needs of [`Self::flow`].
    pub fn clover(&self) -> Result<Clover> {
        Partition::alone(self.lattice())?.clover(self)
    }

    fn plaquette_sums(&self) -> Result<Vec<f64>> {
        match self.links.context.is_host() {
            true => Ok(host::plaquette::<T>(&self.links).into()),
            false => kernels::plaquette::<T>(&self.links),
        }
    }

    pub(super) fn link_sums(&self, omits_leaving: bool) -> Result<Vec<f64>> {
        match self.links.context.is_host() {
            true => Ok(host::links::<T>(&self.links, omits_leaving).into()),
            false => kernels::link_sums::<T>(&self.links, omits_leaving),
        }
    }

    fn polyakov_sums(&self) -> Result<Vec<f64>> {
        match self.links.context.is_host() {
            true => Ok(host::sum_traces(&host::lines::<T>(&self.links)).into()),
            false => Ok(kernels::polyakov::<T>(&self.links, false)?.0),
        }
    }

    /// The product of the time links at each site of space.
    fn lines(&self) -> Result<Vec<Link>> {
        if self.links.context.is_host() {
            return Ok(host::lines::<T>(&self.links));
        }
        let lines = kernels::polyakov::<T>(&self.links, true)?.1.to_vec()?;
        Ok(bytemuck::cast_slice::<_, Link<T>>(&lines)
            .iter()
            .map(|line| su3::from_rows(line))
            .collect())
    }
}

/// The observables of the whole lattice, from each rank's field. Ranks are added in a fixed order.
impl Partition<'_> {
    /// As [`GaugeField::plaquette`].
    pub fn plaquette<T: Real>(&self, field: &GaugeField<T>) -> Result<Plaquette> {
        self.check_exchanged(field, Ok(()))?;
        Ok(Plaquette::from_sums(&self.sum(field.plaquette_sums())?, &self.whole()))
    }

    /// As [`GaugeField::link_summary`].
    pub fn link_summary<T: Real>(&self, field: &GaugeField<T>) -> Result<LinkSummary> {
        self.check_part(field, Ok(()))?;
        Ok(LinkSummary::from_sums(
            &self.merge(
                field.link_sums(false),
                |index, a, b| if index == 0 { a + b } else { a.max(b) },
            )?,
            &self.whole(),
        ))
    }

    /// As [`GaugeField::polyakov_loop`].
    pub fn polyakov_loop<T: Real>(&self, field: &GaugeField<T>) -> Result<Complex64> {
        self.check_part(field, Ok(()))?;
        let own = if self.is_cut(TIME) { self.polyakov_sums(field) } else { field.polyakov_sums() };
        let sums = self.sum(own)?;
        let traces = COLOURS * self.whole().interior().slice_volume() * self.grid()[TIME];
        Ok(Complex64::new(sums[0], sums[1]) / traces as f64)
    }

    /// Each rank multiplies its lines by those of the ranks after it, all the way round.
    fn polyakov_sums<T: Real>(&self, field: &GaugeField<T>) -> Result<Vec<f64>> {
        let own = team::agree(self.team, field.lines())?;
        let (mut lines, mut later) = (own.clone(), own.clone());
        for ahead in 1..self.grid()[TIME] as isize {
            self.team.pass_bytes(
                Some((self.neighbour([0, 0, 0, -ahead]), bytemuck::cast_slice(&own))),
                Some((self.neighbour([0, 0, 0, ahead]), bytemuck::cast_slice_mut(&mut later))),
            );
            lines
                .iter_mut()
                .zip(&later)
                .for_each(|(line, later)| *line = su3::product(line, later));
        }
        Ok(host::sum_traces(&lines).into())
    }

    /// As [`GaugeField::clover`].
    pub fn clover<T: Real>(&self, field: &GaugeField<T>) -> Result<Clover> {
        let time = self.time_of(field, Ok(()))?;
        let mut slices = vec![[0.0; 2]; self.whole().extents()[TIME]];
        for (rank, sums) in team::collect(self.team, kernels::clover_sums::<T>(&field.links, time))?
            .iter()
            .enumerate()
        {
            let totals = &mut slices[self.sites_of(rank).origin[TIME]..];
            totals
                .iter_mut()
                .zip(sums.as_chunks().0)
                .for_each(|(total, &own)| *total = host::add(*total, own));
        }
        Ok(Clover::from_sums(&slices, &self.whole(), time.boundary))
    }

    /// The action over β and over the number of plaquettes. The field must be ready to flow.
    pub(super) fn action<T: Real>(
        &self,
        field: &GaugeField<T>,
        action: Action,
        time: kernels::Time,
        so_far: Result<()>,
    ) -> Result<f64> {
        let slices =
            self.sum(so_far.and_then(|()| kernels::action_sums::<T>(&field.links, action, time)))?;
        let [plaquettes, rectangles] =
            slices.as_chunks().0.iter().copied().fold([0.0; 2], host::add);
        let sum = (1.0 - 8.0 * action.c1()) * plaquettes + action.c1() * rectangles;
        Ok(sum / (PLANES * COLOURS * self.whole().volume()) as f64)
    }

    /// [`Self::check_part`], for what reads the borders.
    pub(in crate::lattice) fn check_exchanged<T: Real>(
        &self,
        field: &GaugeField<T>,
        ready: Result<()>,
    ) -> Result<()> {
        let ready = ready.and_then(|()| {
            ensure!(
                field.is_exchanged || self.team.ranks() == 1,
                "the links have changed since the borders were filled; call fill_borders"
            );
            Ok(())
        });
        self.check_part(field, ready)
    }
}

/// The plaquette and the link trace of a periodic lattice, in double precision on the host.
///
/// It asks for each time slice once, in order, and holds three at most. `visit` sees each.
pub(super) fn measure_slices<T: Real>(
    lattice: &Lattice,
    mut slice: impl FnMut(usize) -> Result<Vec<Site<T>>>,
    mut visit: impl FnMut(usize, &[Site<T>]) -> Result<()>,
) -> Result<(Plaquette, f64)> {
    let (mut plaquette, mut trace) = ([0.0; 2], 0.0);
    let (first, mut current) = (slice(0)?, None);
    for t in 0..lattice.extents()[TIME] {
        let next = (t + 1 < lattice.extents()[TIME]).then(|| slice(t + 1)).transpose()?;
        let [own, following] = [&current, &next].map(|sites| sites.as_ref().unwrap_or(&first));
        visit(t, own)?;
        let [own, following] = [own, following].map(|sites| host::Slice::of_sites(sites));
        plaquette = host::add(plaquette, host::slice_plaquette(lattice, own, following));
        trace += host::slice_links(lattice, own, |_, _| true)[0];
        current = next;
    }
    Ok((
        Plaquette::from_sums(&plaquette, lattice),
        LinkSummary::from_sums(&[trace, 0.0], lattice).trace,
    ))
}
