//! Means over a Markov chain, with errors that allow for autocorrelation.

use serde::Serialize;

/// How many times longer than the measured one the slowest autocorrelation is taken to be.
const WINDOW_FACTOR: f64 = 2.0;
/// The integrated autocorrelation time of independent samples.
const UNCORRELATED: f64 = 0.5;

/// A mean, or a function of means, with its statistical error.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// Its value.
    pub value: f64,
    /// One standard deviation. NaN for a single sample.
    pub error: f64,
    /// The integrated autocorrelation time, in samples; 0.5 if they are independent.
    pub tau: f64,
    /// The error of `tau`.
    pub tau_error: f64,
}

impl Estimate {
    /// The mean of samples in the order of their chain, by Wolff's Γ method (hep-lat/0306017): the
    /// autocorrelations are summed until the noise of further ones would outweigh them.
    pub fn of_mean(samples: &[f64]) -> Self {
        let count = samples.len() as f64;
        let value = samples.iter().sum::<f64>() / count;
        let covariance = |lag: usize| {
            let products =
                samples.iter().zip(&samples[lag..]).map(|(a, b)| (a - value) * (b - value));
            products.sum::<f64>() / (count - lag as f64)
        };
        let (variance, mut tau, mut window) = (covariance(0), UNCORRELATED, 0.0);
        for lag in (1..samples.len() / 2).take_while(|_| variance > 0.0) {
            let longer = tau + covariance(lag) / variance;
            if longer <= UNCORRELATED {
                break;
            }
            (tau, window) = (longer, lag as f64);
            let decay = WINDOW_FACTOR / ((tau + UNCORRELATED) / (tau - UNCORRELATED)).ln();
            if (-window / decay).exp() < decay / (window * count).sqrt() {
                break;
            }
        }
        // Taking off the samples' own mean has lowered each covariance.
        tau *= (count + 2.0 * window + 1.0) / (count + 1.0);
        let error = (2.0 * tau * variance / (count - 1.0)).sqrt();
        let tau_error = 2.0 * tau * ((window.max(1.0) + 0.5 - tau).abs() / count).sqrt();
        Self { value, error, tau, tau_error }
    }

    /// A function of it that has this value, and this derivative there.
    pub fn propagated(self, value: f64, derivative: f64) -> Self {
        Self { value, error: self.error * derivative.abs(), ..self }
    }
}
