use num_complex::Complex64;

use super::su3::{COLOURS, Site};
use super::{GaugeField, host};
use crate::Result;
use crate::lattice::geometry::{DIRECTIONS, TIME};
use crate::lattice::{Lattice, Real};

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
    fn from_sums(sums: [f64; 2], lattice: &Lattice) -> Self {
        const PLANES_OF_A_KIND: f64 = 3.0;
        let [spatial, temporal] =
            sums.map(|sum| sum / (PLANES_OF_A_KIND * COLOURS as f64 * lattice.volume() as f64));
        Self { mean: (spatial + temporal) / 2.0, spatial, temporal }
    }
}

fn mean_link_trace(sum: f64, lattice: &Lattice) -> f64 {
    sum / ((DIRECTIONS * COLOURS) as f64 * lattice.volume() as f64)
}

/// Sums are carried in double precision, or compensated on a device without it. With the same
/// device and parameters they have the same bits on every run.
impl<T: Real> GaugeField<T> {
    /// The plaquette.
    pub fn plaquette(&self) -> Result<Plaquette> {
        let sums = match self.slabs.context.is_host() {
            true => host::plaquette(&self.slabs),
            false => self.launcher.with(|device| device.plaquette(&self.slabs))?,
        };
        Ok(Plaquette::from_sums(sums, &self.lattice()))
    }

    /// The mean of Re tr U / 3 over the links.
    pub fn link_trace(&self) -> Result<f64> {
        Ok(mean_link_trace(self.link_sums()?[0], &self.lattice()))
    }

    /// The largest of |(U U† - 1)ᵢⱼ| and |det U - 1| over the links; infinite if one is not finite.
    pub fn su3_deviation(&self) -> Result<f64> {
        Ok(self.link_sums()?[1].sqrt())
    }

    /// The mean over space of the trace of the product of the time links, divided by 3.
    pub fn polyakov_loop(&self) -> Result<Complex64> {
        let [re, im] = match self.slabs.context.is_host() {
            true => host::polyakov(&self.slabs),
            false => self.launcher.with(|device| device.polyakov(&self.slabs))?,
        };
        Ok(Complex64::new(re, im) / (COLOURS * self.lattice().interior().slice_volume()) as f64)
    }

    fn link_sums(&self) -> Result<[f64; 2]> {
        match self.slabs.context.is_host() {
            true => Ok(host::links(&self.slabs)),
            false => self.launcher.with(|device| device.links(&self.slabs)),
        }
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
        trace += host::slice_links(lattice, own)[0];
        current = next;
    }
    Ok((Plaquette::from_sums(plaquette, lattice), mean_link_trace(trace, lattice)))
}
