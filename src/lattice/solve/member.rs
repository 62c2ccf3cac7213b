//! When one right-hand side goes on, starts afresh, or gives up.

use bytemuck::{Pod, Zeroable};
use num_complex::Complex64;

use super::krylov::Algorithm;
use super::recurrence::Recurrence;

/// The true residual is due when the recurrence's has fallen to this share of its peak.
const DUE: f64 = 0.01;
/// The recurrence stops at this share of the last true residual, below which 16 bits mean little.
const DEEPEST: f64 = 1e-3;
/// Each aim is this share of what is needed, so that it is seldom just missed.
const MARGIN: f64 = 0.9;
/// A recurrence whose residual is off by this share of the true one starts afresh.
const MOST_DRIFT: f64 = 0.7;
/// The restarts and missed aims that may pass before the residual halves again.
const MOST_SETBACKS: u32 = 6;

/// What every member of a batch is asked for.
#[derive(Clone, Copy)]
pub struct Demand {
    pub tolerance: f64,
    /// How far rounding may put a computed residual below the exact one.
    pub rounding: f64,
    pub most_iterations: usize,
}

impl Demand {
    pub fn is_met_by(&self, residual: f64) -> bool {
        residual + self.rounding <= self.tolerance
    }
}

/// The sums over the true residual of the even-odd form.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Measured {
    pub squared: f64,
    /// The squared norm of its difference from the recurrence's.
    pub drift: f64,
    pub rho: Complex64,
}

/// Residuals are norms of the even-odd form's, unless they are said to be the full system's.
pub struct Member {
    /// The source's norm.
    pub norm: f64,
    /// The residual at which the full system's should be within the tolerance.
    target: f64,
    latest: f64,
    /// The residual when it last halved, and the iterations until then.
    halved: (f64, f64),
    setbacks: u32,
    /// Whether it has iterated since its true residual was last computed.
    has_iterated: bool,
    has_given_up: bool,
}

impl Member {
    pub fn new(norm: f64, demand: &Demand) -> (Self, Recurrence) {
        let member = Self {
            norm,
            target: MARGIN * (demand.tolerance - demand.rounding).max(0.0) * norm,
            latest: f64::INFINITY,
            halved: (f64::INFINITY, 0.0),
            setbacks: 0,
            has_iterated: false,
            has_given_up: false,
        };
        (member, Recurrence { must_restart: 1.0, due_share: DUE.powi(2), ..Default::default() })
    }

    /// Takes the true residual of the even-odd form, and decides whether `own` runs on.
    pub fn replace(
        &mut self,
        own: &mut Recurrence,
        Measured { squared, drift, rho }: Measured,
        (algorithm, demand): (Algorithm, &Demand),
    ) {
        self.latest = squared.sqrt();
        if self.has_iterated {
            log::debug!(
                "{} iterations: residual {:.2e}, drift {:.3}",
                own.iterations,
                self.latest / self.norm,
                drift.sqrt() / self.latest
            );
            let is_sound = drift.sqrt() <= MOST_DRIFT * self.latest;
            self.setbacks += u32::from(!is_sound || !own.is_running());
            own.must_restart = own.must_restart.max((!is_sound).into());
        }
        if self.latest < self.halved.0 / 2.0 {
            (self.halved, self.setbacks) = ((self.latest, own.iterations), 0);
        }
        self.has_given_up |= !squared.is_finite()
            || own.iterations - self.halved.1 > algorithm.pace().patience as f64
            || own.iterations >= demand.most_iterations as f64;
        (own.squared, own.peak, own.rho, own.is_due) = (squared, squared, rho, 0.0);
        if own.must_restart != 0.0 {
            own.beta = Complex64::ZERO;
        }
        self.decide(own, self.latest > self.target);
    }

    /// Takes the full system's relative residual. If that is too large, `own` runs on to a lower
    /// target.
    pub fn verify(&mut self, own: &mut Recurrence, residual: f64, demand: &Demand) {
        if self.norm > 0.0 && !demand.is_met_by(residual) {
            let excess = (residual + demand.rounding) / demand.tolerance;
            self.target = self.target.min(MARGIN * self.latest / excess);
            self.setbacks += 1;
            self.decide(own, true);
        }
    }

    fn decide(&mut self, own: &mut Recurrence, needs_more: bool) {
        self.has_given_up |= self.setbacks > MOST_SETBACKS;
        self.has_iterated = needs_more && !self.has_given_up;
        own.is_running = self.has_iterated.into();
        own.goal = (MARGIN * self.target).max(DEEPEST * self.latest).powi(2);
    }
}
