use std::array::from_fn;

use super::geometry::{DIRECTION_NAMES, DIRECTIONS};
use super::{Lattice, SiteBox, Steps};
use crate::error::ensure;
use crate::team::{self, Solo, Team};
use crate::{Error, Result};

/// Enough for every operation.
const USUAL_BORDER: usize = 2;

type Grid = [usize; DIRECTIONS];

/// A lattice that is cut into equal boxes, one for each rank of a team, with x running fastest.
///
/// Each rank keeps its box in ordinary fields. The methods that take one are collective, and give
/// every rank the whole lattice's result, or the same error.
#[derive(Clone, Copy)]
pub struct Partition<'a> {
    pub(in crate::lattice) team: &'a dyn Team,
    whole: Lattice,
    grid: Grid,
    border: usize,
}

impl<'a> Partition<'a> {
    /// Cuts `whole` by `grid`, or else so that the least has to be exchanged. It is collective.
    ///
    /// # Errors
    /// If the grid does not have the team's size or does not divide the lattice. The message suggests
    /// one that does.
    pub fn new(team: &'a dyn Team, whole: Lattice, grid: Option<Grid>) -> Result<Self> {
        let whole = Lattice::new(whole.extents())?;
        let grid = choose_grid(whole, team.ranks(), grid);
        let (chosen, described) = match grid {
            Ok(grid) => (grid, Ok([whole.extents(), grid].concat())),
            Err(error) => (Grid::default(), Err(error)),
        };
        team::check_same(team, described, "their lattices or grids")?;
        Ok(Self { team, whole, grid: chosen, border: USUAL_BORDER })
    }

    /// All of `lattice`, for one process.
    pub fn alone(lattice: Lattice) -> Result<Self> {
        let whole = Lattice::new(lattice.extents())?;
        Ok(Self { team: &Solo, whole, grid: [1; DIRECTIONS], border: USUAL_BORDER })
    }

    /// Borders of that width instead of 2. Only Symanzik flow needs more than 1.
    pub fn with_border(self, width: usize) -> Self {
        Self { border: width.max(1), ..self }
    }

    /// The same ranks, with a site for each of these blocks.
    pub(in crate::lattice) fn coarsened(self, block: [usize; DIRECTIONS]) -> Result<Self> {
        let whole = Lattice::new(from_fn(|mu| self.whole.extents()[mu] / block[mu]))?;
        Ok(Self { whole, ..self })
    }

    /// The lattice of all ranks.
    pub fn whole(&self) -> Lattice {
        self.whole
    }

    /// The ranks along each direction.
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// This rank's sites within the whole.
    pub fn sites(&self) -> SiteBox {
        self.sites_of(self.team.own_rank())
    }

    /// The lattice of this rank's gauge fields: its box, with a border where the whole is cut.
    pub fn lattice(&self) -> Result<Lattice> {
        let size = self.sites().size;
        Lattice::extended(
            size,
            from_fn(|mu| if self.is_cut(mu) { self.border.min(size[mu]) } else { 0 }),
        )
    }

    /// This rank's part of an array that has the whole lattice's sites in lexicographic order.
    pub fn cut<T: Clone>(&self, whole: &[T]) -> Result<Vec<T>> {
        let (all, volume) = (self.whole.interior(), self.whole.volume());
        ensure!(
            whole.len().is_multiple_of(volume),
            "{} values do not fill {volume} sites",
            whole.len()
        );
        let per_site = whole.len() / volume;
        let runs = self.sites().runs_in(all, 0..self.sites().volume());
        Ok(runs.flat_map(|run| &whole[run.start * per_site..run.end * per_site]).cloned().collect())
    }

    pub(in crate::lattice) fn is_cut(&self, mu: usize) -> bool {
        self.grid[mu] > 1
    }

    /// Whether this rank's box reaches the end of the whole along `mu`.
    pub(in crate::lattice) fn is_last(&self, mu: usize) -> bool {
        self.places().site(self.team.own_rank())[mu] + 1 == self.grid[mu]
    }

    /// The sums over the ranks, in their order, of what each gives.
    pub(in crate::lattice) fn sum(&self, own: Result<Vec<f64>>) -> Result<Vec<f64>> {
        self.merge(own, |_, a, b| a + b)
    }

    /// As [`Self::sum`], where `merge` is also told the index.
    pub(in crate::lattice) fn merge(
        &self,
        own: Result<Vec<f64>>,
        merge: fn(usize, f64, f64) -> f64,
    ) -> Result<Vec<f64>> {
        let all = team::collect(self.team, own)?.into_iter();
        let merged = all.reduce(|a, b| {
            a.iter().zip(b).enumerate().map(|(k, (&a, b))| merge(k, a, b)).collect()
        });
        Ok(merged.unwrap_or_default())
    }

    fn places(&self) -> SiteBox {
        SiteBox { origin: [0; DIRECTIONS], size: self.grid }
    }

    pub(in crate::lattice) fn sites_of(&self, rank: usize) -> SiteBox {
        let (place, size) =
            (self.places().site(rank), from_fn(|mu| self.whole.extents()[mu] / self.grid[mu]));
        SiteBox { origin: from_fn(|mu| place[mu] * size[mu]), size }
    }

    /// The rank that many boxes away, round the lattice.
    pub(in crate::lattice) fn neighbour(&self, steps: Steps) -> usize {
        let place = self.places().site(self.team.own_rank());
        let moved = from_fn(|mu| {
            (place[mu] as isize + steps[mu]).rem_euclid(self.grid[mu] as isize) as usize
        });
        self.places().index(moved).unwrap_or_default()
    }
}

impl std::fmt::Debug for Partition<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} on a grid of {}", self.whole, name(self.grid))
    }
}

fn name(grid: Grid) -> String {
    grid.map(|ranks| ranks.to_string()).join(",")
}

fn choose_grid(whole: Lattice, ranks: usize, given: Option<Grid>) -> Result<Grid> {
    let (extents, best) = (whole.extents(), best_grid(whole, ranks));
    let undivided = |grid: Grid| (0..DIRECTIONS).find(|&mu| !extents[mu].is_multiple_of(grid[mu]));
    let problem = match (given, given.and_then(undivided), best) {
        (None, _, Some(best)) => return Ok(best),
        (None, ..) => format!("no grid of {ranks} ranks divides {whole}"),
        (Some(grid), Some(mu), _) => {
            format!("the grid {} does not divide {whole} along {}", name(grid), DIRECTION_NAMES[mu])
        }
        (Some(grid), ..) if grid.iter().product::<usize>() == ranks => return Ok(grid),
        (Some(grid), ..) => format!("the grid {} does not have {ranks} ranks", name(grid)),
    };
    let fewer = (1..=ranks).rev().find_map(|ranks| Some((ranks, best_grid(whole, ranks)?)));
    let (ranks, grid) = fewer.unwrap_or((1, [1; DIRECTIONS]));
    Err(Error::Invalid(format!("{problem}; use {ranks} ranks with the grid {}", name(grid))))
}

/// The grid whose boxes have room for borders and the least surface. Cutting the slowest directions
/// keeps runs of sites long, in memory and in files.
fn best_grid(whole: Lattice, ranks: usize) -> Option<Grid> {
    let extents = whole.extents();
    let divisors = |mu: usize, of: usize| {
        (1..=of).filter(move |&n| of.is_multiple_of(n) && extents[mu].is_multiple_of(n))
    };
    let grids = divisors(0, ranks).flat_map(|x| {
        divisors(1, ranks / x).flat_map(move |y| {
            divisors(2, ranks / x / y).map(move |z| [x, y, z, ranks / x / y / z])
        })
    });
    grids.filter(|grid| extents[3].is_multiple_of(grid[3])).min_by_key(|&grid| {
        let cuts = (0..DIRECTIONS).filter(|&mu| grid[mu] > 1).map(|mu| extents[mu] / grid[mu]);
        let surface: usize = cuts.clone().map(|size| whole.volume() / ranks / size).sum();
        (cuts.clone().any(|size| size < USUAL_BORDER), surface, grid)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grids_are_chosen_or_suggested() {
        let choose = |extents, ranks, given| choose_grid(Lattice::new(extents)?, ranks, given);
        assert_eq!(choose([32, 32, 32, 64], 2, None).unwrap(), [1, 1, 1, 2]);
        assert_eq!(choose([6, 4, 4, 8], 3, None).unwrap(), [3, 1, 1, 1]);
        assert_eq!(choose([64, 64, 64, 128], 64, None).unwrap(), [1, 2, 4, 8]);
        for (ranks, given, message) in [
            (3, None, "no grid of 3 ranks divides 4x4x4x8; use 2 ranks with the grid 1,1,1,2"),
            (
                8,
                Some([8, 1, 1, 1]),
                "does not divide 4x4x4x8 along x; use 8 ranks with the grid 1,1,2,4",
            ),
            (2, Some([2, 2, 1, 1]), "does not have 2 ranks"),
            (2, Some([2, 0, 1, 1]), "along y"),
        ] {
            let found = choose([4, 4, 4, 8], ranks, given).unwrap_err().to_string();
            assert!(found.contains(message), "{found}");
        }
    }
}
