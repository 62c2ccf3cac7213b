//! The Wilson-clover operator on plain arrays, with dense spin matrices.

use std::array::from_fn;

use hepcl::lattice::{Boundary, Quark, Shape};

use crate::hopping::dot;
use crate::links::{Links, Matrix, dagger, times};
use crate::spinors::{C, wilson};

/// One lattice and batch for most tests, as programs are compiled for each.
pub const EXTENTS: [usize; 4] = [4; 4];
pub const VOLUME: usize = 256;
/// The numbers of one member.
pub const MEMBER: usize = 12 * VOLUME;

pub fn shape() -> Shape {
    wilson(EXTENTS).with_batch(12).unwrap()
}

pub fn quark(kappa: f64, csw: f64) -> Quark {
    Quark { kappa, csw, ..Default::default() }
}

pub type Spin = [[C; 4]; 4];

pub fn gamma(mu: usize) -> Spin {
    let (o, l, i) = (C::ZERO, C::ONE, C::I);
    [
        [[o, o, o, i], [o, o, i, o], [o, -i, o, o], [-i, o, o, o]],
        [[o, o, o, -l], [o, o, l, o], [o, l, o, o], [-l, o, o, o]],
        [[o, o, i, o], [o, o, o, -i], [-i, o, o, o], [o, i, o, o]],
        [[o, o, l, o], [o, o, o, l], [l, o, o, o], [o, l, o, o]],
    ][mu]
}

/// Adds `spin` times `colour` times `psi`.
fn add(sum: &mut [C], spin: Spin, colour: Matrix, psi: &[C]) {
    for (row, column) in (0..12).flat_map(|row| (0..12).map(move |column| (row, column))) {
        sum[row] += spin[row / 3][column / 3] * colour[row % 3][column % 3] * psi[column];
    }
}

impl Links {
    fn step(&self, site: usize, mu: usize, is_forward: bool) -> (usize, Matrix) {
        let behind = || (1..self.extents[mu]).fold(site, |site, _| self.ahead(site, mu));
        match is_forward {
            true => (self.ahead(site, mu), self.sites[site][mu]),
            false => (behind(), dagger(self.sites[behind()][mu])),
        }
    }

    fn strength(&self, site: usize, mu: usize, nu: usize) -> Matrix {
        let turns = [(mu, true), (nu, true), (mu, false), (nu, false)];
        let leaves = [0, 1, 2, 3].map(|first| {
            let mut at = site;
            let links = (first..first + 4).map(|turn| {
                let link;
                (at, link) = self.step(at, turns[turn % 4].0, turns[turn % 4].1);
                link
            });
            links.reduce(times).unwrap()
        });
        from_fn(|i| from_fn(|j| leaves.iter().map(|l| l[i][j] - l[j][i].conj()).sum::<C>() / 8.0))
    }

    /// M ψ for each member, on links without a sign of their own.
    pub fn apply(&self, Quark { kappa, csw, cf, time }: Quark, psi: &[C]) -> Vec<C> {
        let (volume, last) = (self.sites.len(), self.extents[3] - 1);
        let t = |site| self.coordinates(site)[3];
        let is_inside = |&site: &usize| time != Boundary::Open || (1..last).contains(&t(site));
        let mut result = vec![C::ZERO; psi.len()];
        for site in (0..volume).filter(is_inside) {
            let gain =
                if t(site) == 1 || t(site) == last - 1 { 2.0 * kappa * (cf - 1.0) } else { 0.0 };
            let diagonal = from_fn(|a| from_fn(|b| C::from(f64::from(a == b) * (1.0 + gain))));
            let mut terms =
                vec![(diagonal, from_fn(|i| from_fn(|j| f64::from(i == j).into())), site)];
            for mu in 0..4 {
                for nu in mu + 1..4 {
                    let entry =
                        |a: usize, b: usize| (0..4).map(move |k| gamma(mu)[a][k] * gamma(nu)[k][b]);
                    let spin = from_fn(|a| from_fn(|b| -kappa * csw * entry(a, b).sum::<C>()));
                    terms.push((spin, self.strength(site, mu, nu), site));
                }
                for (is_forward, sense, end) in [(true, -1.0, last), (false, 1.0, 0)] {
                    let (next, link) = self.step(site, mu, is_forward);
                    let flips = mu == 3 && t(site) == end && time == Boundary::Antiperiodic;
                    let factor = if flips { kappa } else { -kappa };
                    let spin = from_fn(|a| {
                        from_fn(|b| factor * (f64::from(a == b) + sense * gamma(mu)[a][b]))
                    });
                    terms.extend(is_inside(&next).then_some((spin, link, next)));
                }
            }
            for (sums, psi) in result.chunks_mut(12 * volume).zip(psi.chunks(12 * volume)) {
                for &(spin, colour, from) in &terms {
                    add(&mut sums[12 * site..], spin, colour, &psi[12 * from..]);
                }
            }
        }
        result
    }

    /// |b − M x| / |b| for each member.
    pub fn residuals(&self, quark: Quark, b: &[C], x: &[C]) -> Vec<f64> {
        let (applied, member) = (self.apply(quark, x), 12 * self.sites.len());
        applied.chunks(member).zip(b.chunks(member)).map(|(mx, b)| distance(mx, b)).collect()
    }
}

/// |a − b| / |b|, or zero if they are equal.
pub fn distance(a: &[C], b: &[C]) -> f64 {
    let differences = Vec::from_iter(a.iter().zip(b).map(|(a, b)| a - b));
    if a == b { 0.0 } else { (dot(&differences, &differences).re / dot(b, b).re).sqrt() }
}
