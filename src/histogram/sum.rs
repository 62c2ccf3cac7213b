use std::ops::{AddAssign, MulAssign};

use bytemuck::{Pod, Zeroable};

/// The weights of the samples in one bin.
///
/// Each error is at most 1e-12 of the sum of the magnitudes, however many samples there are. The
/// last bits may differ between runs.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Sum {
    /// Their sum.
    pub weights: f64,
    /// The sum of their squares: the variance of `weights`.
    pub squares: f64,
}

impl Sum {
    /// Of that many weights of 1.
    pub(super) fn of_ones(count: f64) -> Self {
        Self { weights: count, squares: count }
    }

    /// The number of equal weights that would be as precise.
    pub fn effective_count(self) -> f64 {
        self.weights * (self.weights / self.squares)
    }
}

impl AddAssign for Sum {
    fn add_assign(&mut self, other: Self) {
        *self =
            Self { weights: self.weights + other.weights, squares: self.squares + other.squares };
    }
}

/// Multiplies every weight.
impl MulAssign<f64> for Sum {
    fn mul_assign(&mut self, factor: f64) {
        *self = Self { weights: self.weights * factor, squares: self.squares * factor * factor };
    }
}
