//! The order in which the tuner visits a space of parameters.

use std::collections::{HashSet, VecDeque};

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64Mcg;

use crate::registry::Value;

/// A value for each dimension.
pub(super) type Point = Vec<Value>;

/// The search ends after this many leaps in a row have found nothing better.
const PATIENCE: usize = 60;

/// Changes one value of the best point at a time. When no such step helps it leaps, changing two or
/// three at once: a group's size, its memory and its number often pay only together.
pub(super) struct Search {
    candidates: Vec<Vec<Value>>,
    best: Point,
    hints: VecDeque<Point>,
    seen: HashSet<Point>,
    /// The dimensions that have candidates; those with the fewest, the quickest to settle, first.
    free: Vec<usize>,
    turn: usize,
    leaps: usize,
    random: Pcg64Mcg,
}

impl Search {
    /// `hints` are points worth trying first.
    pub fn new(candidates: Vec<Vec<Value>>, start: Point, hints: Vec<Point>) -> Self {
        let (seen, random) = (HashSet::from([start.clone()]), Pcg64Mcg::seed_from_u64(0));
        let mut free: Vec<_> =
            (0..candidates.len()).filter(|&d| !candidates[d].is_empty()).collect();
        free.sort_by_key(|&dimension| candidates[dimension].len());
        Self { candidates, best: start, hints: hints.into(), seen, free, turn: 0, leaps: 0, random }
    }

    pub fn best(&self) -> &Point {
        &self.best
    }

    pub fn move_to(&mut self, better: Point) {
        (self.best, self.leaps) = (better, 0);
    }

    /// A point that has not been proposed before.
    pub fn propose(&mut self) -> Option<Point> {
        loop {
            let point = self.hints.pop_front().or_else(|| self.step()).or_else(|| self.leap())?;
            if self.seen.insert(point.clone()) {
                return Some(point);
            }
        }
    }

    /// Finishes with one dimension before it turns to the next.
    fn step(&mut self) -> Option<Point> {
        let mut turns = self.turn..self.turn + self.free.len();
        let (turn, point) = turns.find_map(|turn| {
            let dimension = self.free[turn % self.free.len()];
            let mut steps = self.candidates[dimension].iter().map(|value| {
                let mut point = self.best.clone();
                point[dimension] = value.clone();
                point
            });
            Some((turn, steps.find(|point| !self.seen.contains(point))?))
        })?;
        self.turn = turn;
        Some(point)
    }

    fn leap(&mut self) -> Option<Point> {
        self.leaps += 1;
        let mut point = self.best.clone();
        for &dimension in self.free.sample(&mut self.random, 2 + self.leaps % 2) {
            point[dimension] = self.candidates[dimension].choose(&mut self.random)?.clone();
        }
        (self.leaps <= PATIENCE).then_some(point)
    }
}
