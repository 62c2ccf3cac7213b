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
    dimension: usize,
    leaps: usize,
    random: Pcg64Mcg,
}

impl Search {
    /// `hints` are points worth trying first.
    pub fn new(candidates: Vec<Vec<Value>>, start: Point, hints: Vec<Point>) -> Self {
        let (seen, random) = (HashSet::from([start.clone()]), Pcg64Mcg::seed_from_u64(0));
        Self { candidates, best: start, hints: hints.into(), seen, dimension: 0, leaps: 0, random }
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

    fn step(&mut self) -> Option<Point> {
        let count = self.candidates.len();
        let mut steps =
            (0..count).map(|turn| (self.dimension + turn) % count).flat_map(|dimension| {
                self.candidates[dimension].iter().map(move |value| (dimension, value))
            });
        let (dimension, point) = steps.find_map(|(dimension, value)| {
            let mut point = self.best.clone();
            point[dimension] = value.clone();
            (!self.seen.contains(&point)).then_some((dimension, point))
        })?;
        self.dimension = dimension;
        Some(point)
    }

    fn leap(&mut self) -> Option<Point> {
        self.leaps += 1;
        let free: Vec<_> =
            (0..self.candidates.len()).filter(|&d| self.candidates[d].len() > 1).collect();
        let mut point = self.best.clone();
        for &dimension in free.sample(&mut self.random, 2 + self.leaps % 2) {
            point[dimension] = self.candidates[dimension].choose(&mut self.random)?.clone();
        }
        (self.leaps <= PATIENCE).then_some(point)
    }
}
