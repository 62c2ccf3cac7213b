use crate::Result;
use crate::error::ensure;
use crate::lattice::Boundary;

/// The critical κ rises to this as the coupling grows.
const LARGEST_KAPPA: f64 = 0.25;
/// Far beyond any physical value, and far within the range of `f32`.
const LARGEST_COEFFICIENT: f64 = 1e9;

/// The parameters of a [`Dirac`](super::Dirac) operator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quark {
    /// The hopping parameter κ = 1 / (2 m₀ + 8), between 0 and 1/4. It has no default.
    pub kappa: f64,
    /// The clover coefficient. The default, 0, gives plain Wilson quarks.
    pub csw: f64,
    /// The coefficient c_F of open boundaries; by default 1.
    pub cf: f64,
    /// The quarks' boundary in time, whether or not the links have a sign folded into them. The
    /// default is antiperiodic, which open links turn into open.
    pub time: Boundary,
}

impl Default for Quark {
    fn default() -> Self {
        Self { kappa: 0.0, csw: 0.0, cf: 1.0, time: Boundary::Antiperiodic }
    }
}

impl Quark {
    /// The κ of a bare mass in lattice units.
    pub fn kappa_of_mass(mass: f64) -> f64 {
        1.0 / (2.0 * mass + 8.0)
    }

    /// The quarks' boundary in time, on links that have this one.
    ///
    /// # Errors
    /// If the quarks are to be periodic on open links, or have a c_F without open boundaries.
    pub fn boundary_on(&self, links: Boundary) -> Result<Boundary> {
        ensure!(
            (links, self.time) != (Boundary::Open, Boundary::Periodic),
            "the links have open boundaries, so the quarks cannot be periodic in time"
        );
        let boundary = if links == Boundary::Open { links } else { self.time };
        ensure!(
            boundary == Boundary::Open || self.cf == 1.0,
            "cf belongs to open boundaries, which these links do not have"
        );
        Ok(boundary)
    }

    /// Refuses parameters that no operator can have.
    pub fn check(&self) -> Result<()> {
        let (kappa, of_mass) = (self.kappa, Self::kappa_of_mass(self.kappa));
        let is_kappa = |kappa: f64| kappa > 0.0 && kappa < LARGEST_KAPPA;
        let hint = match is_kappa(of_mass) {
            true => {
                format!("; if that is a bare mass m, its kappa = 1 / (2 m + 8) is {of_mass:.9}")
            }
            false => String::new(),
        };
        ensure!(is_kappa(kappa), "kappa is {kappa:?}, not between 0 and {LARGEST_KAPPA}{hint}");
        for (name, value) in [("csw", self.csw), ("cf", self.cf)] {
            ensure!(
                value.abs() <= LARGEST_COEFFICIENT,
                "{name} is {value:?}, not a number of a size up to {LARGEST_COEFFICIENT:e}"
            );
        }
        Ok(())
    }
}
