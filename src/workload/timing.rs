use std::time::{Duration, Instant};

use super::Trial;
use crate::registry::{Class, Values};
use crate::{Context, Result};

/// How long to go on timing: until both numbers are reached.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The fewest runs.
    pub runs: usize,
    /// The shortest time for all of them.
    pub duration: Duration,
}

impl Effort {
    /// Enough to tell slow from fast.
    pub const ROUGH: Self = Self { runs: 3, duration: Duration::from_millis(3) };

    /// Enough to report.
    pub const THOROUGH: Self = Self { runs: 7, duration: Duration::from_millis(100) };

    /// The median wall time of a run, up to the end of the device's work. `trial` must be warm.
    pub fn median(self, context: &Context, trial: &mut dyn Trial) -> Result<Duration> {
        context.finish()?;
        let (mut times, began) = (vec![], Instant::now());
        while times.len() < self.runs.max(1) || began.elapsed() < self.duration {
            let start = Instant::now();
            trial.run()?;
            context.finish()?;
            times.push(start.elapsed());
        }
        Ok(median(times))
    }
}

/// Runs `trials`, and returns the values of the kernels that are timed: not those that only make
/// the input or check the output.
pub(super) fn timed_values(
    context: &Context,
    trials: &mut [Box<dyn Trial>],
) -> Result<Vec<(Class, Values)>> {
    context.forget_values_in_use();
    trials.iter_mut().try_for_each(|trial| trial.run())?;
    Ok(context.values_in_use())
}

pub(super) fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
