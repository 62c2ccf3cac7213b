//! Whether multigrid would finish a job sooner than the BiCGStab that has begun it.
//!
//! Costs are counted in iterations of BiCGStab on one member of a large batch, and are not timed, so
//! that every run chooses alike.

use super::recipe::Recipe;
use crate::Result;
use crate::lattice::dirac::Terms;
use crate::registry::Kind;

/// A cost for each member, one for reading the operator, and one in units of an iteration's launches.
struct Cost([f64; 3]);

/// From an H100. PoCL has about the same ratios.
const ITERATION: Cost = Cost([1.0, 0.6, 1.0]);
const CYCLE: Cost = Cost([3.8, 6.6, 8.0]);
const SEARCH: Cost = Cost([0.0, 1000.0, 200.0]);
/// A set-up that has its null vectors already.
const PROJECTION: Cost = Cost([0.0, 100.0, 20.0]);
/// The sites whose work takes a GPU as long as the launches of an iteration.
const LAUNCH_SITES: f64 = 200_000.0;
/// What a cycle gains with blocks of up to that side. Longer ones are taken to gain as much less.
const CYCLE_DIGITS: f64 = 0.5;
const BLOCK_SIDE: f64 = 4.0;
/// The first iterations are fast at any mass.
const FEWEST_ITERATIONS: usize = 16;
/// The rate is taken from one in that many of the iterations on. BiCGStab is too erratic for less.
const IGNORED_PART: usize = 4;

pub struct Forecast {
    /// The cost of an iteration's launches.
    launches: f64,
    has_null_vectors: bool,
    cycle_digits: f64,
    tolerance: f64,
    /// The iterations so far, each with the most digits until then.
    history: Vec<(usize, f64)>,
}

impl Forecast {
    pub fn new(terms: &Terms, recipe: &Recipe, tolerance: f64) -> Result<Self> {
        let is_gpu = terms.context().target().kind == Kind::Gpu;
        let launches = if is_gpu { LAUNCH_SITES / terms.lattice().volume() as f64 } else { 0.0 };
        let side = recipe.longest_side(terms.lattice())? as f64;
        Ok(Self {
            launches,
            has_null_vectors: matches!(recipe, Recipe::Transfers(_)),
            cycle_digits: CYCLE_DIGITS * (BLOCK_SIDE / side).min(1.0),
            tolerance,
            history: vec![],
        })
    }

    /// Forgets the members that it has followed.
    pub fn start_part(&mut self) {
        self.history.clear();
    }

    fn cost(&self, Cost([each, shared, launches]): Cost, members: usize) -> f64 {
        each * members as f64 + shared + launches * self.launches
    }

    /// Takes the state of the `members` that are under way, with `later` ones still to come.
    pub fn favours_multigrid(
        &mut self,
        (iterations, residual): (usize, f64),
        [members, later]: [usize; 2],
    ) -> bool {
        let digits = self.history.last().map_or(0.0, |last| last.1).max(-residual.log10());
        self.history.push((iterations, digits));
        let start = self.history.iter().rfind(|own| own.0 <= iterations / IGNORED_PART);
        let Some(&(earlier, earlier_digits)) = start.filter(|_| iterations >= FEWEST_ITERATIONS)
        else {
            return false;
        };
        let rate = (digits - earlier_digits) / (iterations - earlier) as f64;
        let (wanted, later_parts) = (-self.tolerance.log10(), later as f64 / members as f64);
        let left = wanted - digits + later_parts * wanted;
        let set_up = self.cost(if self.has_null_vectors { PROJECTION } else { SEARCH }, members);
        let multigrid = set_up + left / self.cycle_digits * self.cost(CYCLE, members);
        multigrid < left / rate * self.cost(ITERATION, members)
    }
}
