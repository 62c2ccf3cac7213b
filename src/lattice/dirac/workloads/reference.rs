//! The operator at one site by its definition, on the host and in double precision.

use std::array::from_fn;

use num_complex::Complex64;

use crate::lattice::dirac::kernels::{SPINS, Spinor};
use crate::lattice::field::geometry::{DIRECTIONS, TIME};
use crate::lattice::field::real::convert;
use crate::lattice::gauge::su3::{self, COLOURS, Link};
use crate::lattice::{Boundary, Quark, Real, SiteBox};

const NUMBERS: usize = SPINS * COLOURS;

pub type Site = [usize; DIRECTIONS];

pub fn widened<T: Real>(psi: &Spinor<T>) -> Spinor {
    psi.map(|colours| colours.map(convert))
}

/// γ_μ ψ, from the table of the DeGrand-Rossi basis: each row's column, and its entry.
pub fn gamma(mu: usize, psi: &Spinor) -> Spinor {
    let (one, i) = (Complex64::ONE, Complex64::I);
    let rows = [
        [(3, i), (2, i), (1, -i), (0, -i)],
        [(3, -one), (2, one), (1, one), (0, -one)],
        [(2, i), (3, -i), (0, -i), (1, i)],
        [(2, one), (3, one), (0, one), (1, one)],
    ];
    rows[mu].map(|(column, entry)| psi[column].map(|number| number * entry))
}

pub fn gamma5(psi: &Spinor) -> Spinor {
    (0..DIRECTIONS).rev().fold(*psi, |psi, mu| gamma(mu, &psi))
}

/// a + factor b.
fn plus(a: &Spinor, factor: f64, b: &Spinor) -> Spinor {
    from_fn(|spin| from_fn(|k| a[spin][k] + factor * b[spin][k]))
}

fn times(link: &Link, psi: &Spinor) -> Spinor {
    psi.map(|colours| link.map(|row| (0..COLOURS).map(|k| row[k] * colours[k]).sum()))
}

pub struct Reference<'a, T> {
    pub sites: SiteBox,
    /// In lexicographic order.
    pub links: &'a [su3::Site<T>],
    pub quark: Quark,
}

impl<T: Real> Reference<'_, T> {
    /// The site one step that way, and the link that leads there.
    fn step(&self, site: Site, mu: usize, is_forward: bool) -> (Site, Link) {
        let (mut next, extent) = (site, self.sites.size[mu]);
        next[mu] = (site[mu] + if is_forward { 1 } else { extent - 1 }) % extent;
        let owner = self.sites.index(if is_forward { site } else { next }).unwrap_or_default();
        let link = su3::from_rows(&self.links[owner][mu]);
        (next, if is_forward { link } else { su3::adjoint(&link) })
    }

    /// H ψ.
    pub fn hop(&self, site: Site, psi: impl Fn(Site) -> Spinor) -> Spinor {
        let ways = (0..DIRECTIONS).flat_map(|mu| [(mu, false), (mu, true)]);
        ways.fold(Spinor::default(), |sum, (mu, is_forward)| {
            let wraps = site[mu] == if is_forward { self.sites.size[mu] - 1 } else { 0 };
            let flips = mu == TIME && wraps && self.quark.time == Boundary::Antiperiodic;
            let (next, link) = self.step(site, mu, is_forward);
            let moved = times(&link, &psi(next));
            let projected = plus(&moved, if is_forward { -1.0 } else { 1.0 }, &gamma(mu, &moved));
            plus(&sum, if flips { -1.0 } else { 1.0 }, &projected)
        })
    }

    /// The columns of A.
    fn site_term(&self, site: Site) -> [Spinor; NUMBERS] {
        let units: [Spinor; NUMBERS] =
            from_fn(|k| from_fn(|s| from_fn(|c| f64::from(s * COLOURS + c == k).into())));
        let (mut columns, weight) = (units, self.quark.kappa * self.quark.csw / 8.0);
        for (mu, nu) in (0..DIRECTIONS).flat_map(|nu| (0..nu).map(move |mu| (mu, nu))) {
            let turns = [(mu, true), (nu, true), (mu, false), (nu, false)];
            for first in 0..turns.len() {
                let ways = turns.iter().cycle().skip(first).take(turns.len());
                let (_, leaf) = ways.fold((site, su3::unit()), |(at, path), &(mu, is_forward)| {
                    let (next, link) = self.step(at, mu, is_forward);
                    (next, su3::product(&path, &link))
                });
                for (column, unit) in columns.iter_mut().zip(&units) {
                    let turned = gamma(mu, &gamma(nu, unit));
                    let inverse = times(&su3::adjoint(&leaf), &turned);
                    *column = plus(column, -weight, &plus(&times(&leaf, &turned), -1.0, &inverse));
                }
            }
        }
        columns
    }

    /// A⁻¹ ψ, by Gauss-Seidel iteration. That needs A to be positive.
    fn divide(&self, site: Site, psi: Spinor) -> Spinor {
        const SWEEPS: usize = 60;
        let (columns, mut left, mut found) = (self.site_term(site), psi, Spinor::default());
        for k in (0..SWEEPS).flat_map(|_| 0..NUMBERS) {
            let column = columns[k].as_flattened();
            let step = left.as_flattened()[k] / column[k].re;
            found.as_flattened_mut()[k] += step;
            left.as_flattened_mut().iter_mut().zip(column).for_each(|(own, a)| *own -= step * a);
        }
        found
    }

    /// (1 − κ² A⁻¹ H A⁻¹ H) ψ.
    pub fn even_odd(&self, site: Site, psi: impl Fn(Site) -> Spinor) -> Spinor {
        let hops = self.hop(site, |next| self.divide(next, self.hop(next, &psi)));
        plus(&psi(site), -self.quark.kappa.powi(2), &self.divide(site, hops))
    }
}
