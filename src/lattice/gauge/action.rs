use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::ensure;

/// The limit of stability of the Wilson flow's integrator, 2.5127 / 16.
const LARGEST_STEP: f64 = 0.157;
/// A step times the fastest rate. The integrator is stable to 2.5127, where it no longer damps.
const LARGEST_DAMPED: f64 = 2.4;

/// The action whose gradient is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// Plaquettes.
    Wilson,
    /// Plaquettes and rectangles, with the tree-level c₁ = -1/12.
    Symanzik,
}

impl Action {
    /// Every action.
    pub const ALL: [Self; 2] = [Self::Wilson, Self::Symanzik];

    /// Refuses a step that is not from 0 to 0.157.
    pub fn check_step(self, step: f64) -> Result<()> {
        ensure!(
            step > 0.0 && step <= LARGEST_STEP,
            "the step is {step}, but the flow is stable only from 0 to {LARGEST_STEP}"
        );
        Ok(())
    }

    /// The most sites that its paths go from a link's.
    pub fn reach(self) -> usize {
        if self == Self::Wilson { 1 } else { 2 }
    }

    /// The weight of the rectangles.
    pub(super) fn c1(self) -> f64 {
        if self == Self::Wilson { 0.0 } else { -1.0 / 12.0 }
    }

    /// The rate at which the flow damps the roughest mode of a smooth field.
    pub(super) fn fastest_rate(self) -> f64 {
        16.0 * (1.0 - 8.0 * self.c1())
    }

    /// The longest step that damps every mode.
    pub(super) fn longest_step(self) -> f64 {
        LARGEST_DAMPED / self.fastest_rate()
    }

    /// The equal parts in which a step must be taken, so that each damps every mode.
    pub(super) fn parts_of(self, step: f64) -> usize {
        const ROUNDING: f64 = 1e-9;
        ((step / self.longest_step() - ROUNDING).ceil() as usize).max(1)
    }
}

/// Its name in lower case.
impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
