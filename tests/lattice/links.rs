//! Fields as plain arrays, with arithmetic of their own.

use std::array::from_fn;

use hepcl::Context;
use hepcl::lattice::{Complex, GaugeField, Lattice, Order, Real, Storage};

use crate::common::{all_contexts, contexts};

pub type Matrix = [[Complex<f64>; 3]; 3];

pub fn times(a: Matrix, b: Matrix) -> Matrix {
    from_fn(|i| from_fn(|j| (0..3).map(|k| a[i][k] * b[k][j]).sum()))
}

pub fn dagger(a: Matrix) -> Matrix {
    from_fn(|i| from_fn(|j| a[j][i].conj()))
}

fn trace(a: Matrix) -> Complex<f64> {
    (a[0][0] + a[1][1] + a[2][2]) / 3.0
}

/// The contexts that can hold fields of `T`.
pub fn contexts_for<T>() -> impl Iterator<Item = &'static Context> {
    all_contexts()
        .iter()
        .filter(|context| size_of::<T>() == 4 || context.target().capabilities.doubles)
}

/// Spatial and temporal plaquette, link trace, and the two parts of the Polyakov loop.
pub fn observables<T: Real>(field: &GaugeField<T>) -> [f64; 5] {
    let (plaquette, line) = (field.plaquette().unwrap(), field.polyakov_loop().unwrap());
    assert_eq!(plaquette.mean, (plaquette.spatial + plaquette.temporal) / 2.0);
    [plaquette.spatial, plaquette.temporal, field.link_summary().unwrap().trace, line.re, line.im]
}

#[track_caller]
pub fn assert_close<const N: usize>(found: [f64; N], expected: [f64; N], tolerance: f64) {
    let is_close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(is_close, "{found:?} should be {expected:?}");
}

#[derive(Clone)]
pub struct Links {
    pub extents: [usize; 4],
    pub sites: Vec<[Matrix; 4]>,
}

impl Links {
    pub fn random(extents: [usize; 4], seed: u64) -> Self {
        Self::of(
            &GaugeField::random(
                &contexts()[0],
                Lattice::new(extents).unwrap(),
                Storage::Full,
                seed,
            )
            .unwrap(),
        )
    }

    pub fn of(field: &GaugeField<f64>) -> Self {
        let sites = bytemuck::cast_slice(&field.export(Order::Lexicographic).unwrap()).to_vec();
        Self { extents: field.lattice().extents(), sites }
    }

    pub fn numbers<T: Real>(&self) -> Vec<Complex<T>> {
        let numbers = self.sites.iter().flatten().flatten().flatten();
        numbers.map(|z| Complex::new(T::from(z.re).unwrap(), T::from(z.im).unwrap())).collect()
    }

    pub fn field<T: Real>(
        &self,
        context: &Context,
        storage: Storage,
        border: [usize; 4],
    ) -> hepcl::Result<GaugeField<T>> {
        let lattice = Lattice::extended(self.extents, border)?;
        GaugeField::from_host(context, lattice, storage, &self.numbers(), Order::Lexicographic)
    }

    pub fn coordinates(&self, site: usize) -> [usize; 4] {
        from_fn(|mu| site / self.extents[..mu].iter().product::<usize>() % self.extents[mu])
    }

    pub fn ahead(&self, site: usize, mu: usize) -> usize {
        let (stride, at) =
            (self.extents[..mu].iter().product::<usize>(), self.coordinates(site)[mu]);
        site - at * stride + (at + 1) % self.extents[mu] * stride
    }

    /// Multiplies each link by a number that depends on its site's coordinates and its direction.
    /// With the time links of the last slice times `factor`.
    pub fn with_last_slice(&self, factor: f64) -> Self {
        self.scaled(|at, mu| if mu == 3 && at[3] + 1 == self.extents[3] { factor } else { 1.0 })
    }

    pub fn scaled(&self, factor: impl Fn([usize; 4], usize) -> f64) -> Self {
        let site = |site: usize| {
            from_fn(|mu| {
                self.sites[site][mu].map(|row| row.map(|z| z * factor(self.coordinates(site), mu)))
            })
        };
        Self { sites: (0..self.sites.len()).map(site).collect(), ..*self }
    }

    /// Straight from the definitions.
    pub fn observables(&self) -> [f64; 5] {
        let (u, volume, slices) = (&self.sites, self.sites.len(), self.extents[3]);
        let plane = |(mu, nu): (usize, usize)| -> f64 {
            let around = |x: usize| {
                let back = [dagger(u[self.ahead(x, nu)][mu]), dagger(u[x][nu])];
                trace(back.into_iter().fold(times(u[x][mu], u[self.ahead(x, mu)][nu]), times)).re
            };
            (0..volume).map(around).sum::<f64>() / (3 * volume) as f64
        };
        let [spatial, temporal] = [[(0, 1), (0, 2), (1, 2)], [(0, 3), (1, 3), (2, 3)]]
            .map(|planes| planes.map(plane).iter().sum());
        let link_trace =
            u.iter().flatten().map(|&link| trace(link).re).sum::<f64>() / (4 * volume) as f64;
        let space = volume / slices;
        let line =
            |x| trace((x..volume).step_by(space).map(|site| u[site][3]).reduce(times).unwrap());
        let polyakov = (0..space).map(line).sum::<Complex<f64>>() / space as f64;
        [spatial, temporal, link_trace, polyakov.re, polyakov.im]
    }
}
