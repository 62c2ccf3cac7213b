//! Whether multigrid would finish a job sooner than the BiCGStab that has begun it.
//!
//! Costs are counted in iterations of BiCGStab on one member of a large batch, and are not timed, so
//! that every run and every rank chooses alike.

use super::knobs::knob;

/// What an iteration costs beyond its members, for reading the links.
const LINKS_COST: f64 = 0.6;
/// The sites whose work takes as long as starting the kernels of an iteration.
const LATENCY_SITES: f64 = 150_000.0;
/// Multigrid's iteration, against one of BiCGStab; and the digits that it gains.
const CYCLE_COST: f64 = 5.0;
const CYCLE_DIGITS: f64 = 0.65;
/// The set-up, as iterations on that many members: with a search for null vectors, and without.
const SET_UP_MEMBERS: usize = 12;
const SEARCH_COST: f64 = 130.0;
const PROJECTION_COST: f64 = 10.0;
/// The first iterations are fast at any mass.
const FEWEST_ITERATIONS: usize = 16;

pub struct Forecast {
    /// Those of a rank.
    sites: f64,
    has_null_vectors: bool,
    tolerance: f64,
    /// The iterations so far, each with the most digits until then.
    history: Vec<(usize, f64)>,
}

impl Forecast {
    pub fn new(sites: usize, has_null_vectors: bool, tolerance: f64) -> Self {
        Self { sites: sites as f64, has_null_vectors, tolerance, history: vec![] }
    }

    /// Forgets the members that it has followed.
    pub fn start_part(&mut self) {
        self.history.clear();
    }

    fn iteration_cost(&self, members: usize) -> f64 {
        members as f64 + LINKS_COST + LATENCY_SITES / self.sites
    }

    /// Takes the state of the `members` that are under way, with `later` ones still to come.
    pub fn favours_multigrid(
        &mut self,
        (iterations, residual): (usize, f64),
        [members, later]: [usize; 2],
    ) -> bool {
        let digits = self.history.last().map_or(0.0, |last| last.1).max(-residual.log10());
        self.history.push((iterations, digits));
        let halfway = self.history.iter().rfind(|own| own.0 <= iterations / 2);
        let Some(&(earlier, earlier_digits)) = halfway.filter(|_| iterations >= FEWEST_ITERATIONS)
        else {
            return false;
        };
        let rate = (digits - earlier_digits) / (iterations - earlier) as f64 * knob("SLOWING", 1.0);
        let (wanted, later_parts) = (-self.tolerance.log10(), later as f64 / members as f64);
        let work = (wanted - digits + later_parts * wanted) * self.iteration_cost(members);
        let set_up = if self.has_null_vectors { PROJECTION_COST } else { SEARCH_COST };
        work / rate > work / CYCLE_DIGITS * CYCLE_COST + set_up * self.iteration_cost(SET_UP_MEMBERS)
    }
}
