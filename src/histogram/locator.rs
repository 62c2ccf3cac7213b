//! Chooses the cheapest method of `cl/histogram/locate.cl` that is exact for an axis.
//!
//! Positions never fall, so those on either side of each threshold say all there is to know about
//! a line. Nothing rests on an estimate of rounding errors.

use rayon::prelude::*;

use super::line::Line;
use super::thresholds::Thresholds;
use crate::registry::Capabilities;
use crate::threads;

pub(super) const STEP_BITS: u32 = 5;
const FEWEST_GUIDE_CELLS: usize = 256;
const MOST_GUIDE_CELLS: usize = 1 << 24;
/// Checks cost little while at most one sample in this many needs one.
const RARELY: i64 = 256;

/// What is worth its cost on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Style {
    /// A guide's cells for each bin.
    pub density: u32,
    /// Whether `f32` samples may be located in double precision.
    pub may_widen: bool,
}

/// In the order of the constants in the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Method {
    Exact,
    Checked,
    Guided,
    Searched,
}

#[derive(Debug)]
pub(super) struct Locator {
    pub line: Line,
    pub method: Method,
    pub bias: i64,
    pub fraction_bits: u32,
    pub edge_margin: i64,
    pub guide: Vec<u32>,
}

impl Locator {
    pub fn new(thresholds: &Thresholds, has: Capabilities, style: Style) -> Self {
        let (format, Style { density, may_widen }) = (thresholds.format, style);
        let rounds_as_the_host = has.denormals && (format.bits < 64 || has.doubles);
        let by_value =
            (format.is_float() && rounds_as_the_host).then(|| Line::by_value(thresholds));
        let (by_value, by_key) = (by_value.flatten(), Line::by_key(thresholds));

        let mut lines = by_value.into_iter().chain([by_key]);
        let narrow = lines.find_map(|line| Self::direct(line, thresholds));
        let is_vague = narrow.as_ref().is_none_or(|own| own.checked_share() * RARELY > 1 << 32);
        let wide = (may_widen && is_vague && by_value.is_some() && has.doubles)
            .then(|| Self::direct(Line::widely(thresholds)?, thresholds));
        let direct = narrow.into_iter().chain(wide.flatten()).min_by_key(Self::checked_share);
        direct.unwrap_or_else(|| {
            let by_key = Self::guided(by_key, thresholds, density);
            let by_value = by_value.map(|line| Self::guided(line, thresholds, density));
            by_value
                .filter(|by_value| by_value.search_cost() <= by_key.search_cost())
                .unwrap_or(by_key)
        })
    }

    /// `None` unless positions are the rank, or one too high just above a whole number.
    fn direct(line: Line, thresholds: &Thresholds) -> Option<Self> {
        let unit = 1i64 << line.fraction_bits;
        let keys = thresholds.keys.par_iter().with_min_len(1 << 14).enumerate();
        let misses = keys.map(|(index, &key)| {
            let wanted = (index as i64 + 1) * unit;
            let [below, at] = thresholds.format.neighbours(key).map(|key| line.position(key));
            (wanted - at, below - wanted)
        });
        let (shortfall, excess) =
            threads::run(|| misses.reduce_with(|a, b| (a.0.max(b.0), a.1.max(b.1))))?;
        let (bias, edge_margin) = (shortfall, (excess + shortfall + 1).max(0));
        let (least, greatest) = thresholds.format.keys().into_inner();
        let ranks = 0..(thresholds.keys.len() as i64 + 1) * unit;
        let stays_in_range =
            [least, greatest].iter().all(|&key| ranks.contains(&(line.position(key) + bias)));
        let method = if edge_margin == 0 { Method::Exact } else { Method::Checked };
        let (fraction_bits, guide) = (line.fraction_bits, vec![]);
        (edge_margin <= unit && stays_in_range).then_some(Self {
            line,
            method,
            bias,
            fraction_bits,
            edge_margin,
            guide,
        })
    }

    fn guided(line: Line, thresholds: &Thresholds, density: u32) -> Self {
        let (least, greatest) = thresholds.format.keys().into_inner();
        let bias = -line.position(least);
        let span = (line.position(greatest) + bias) as usize;
        let cells =
            (thresholds.keys.len() * density as usize).clamp(FEWEST_GUIDE_CELLS, MOST_GUIDE_CELLS);
        let fraction_bits = (span / cells).max(1).ilog2();

        let mut guide = vec![0u32; (span >> fraction_bits) + 1];
        for &key in &thresholds.keys {
            guide[(line.position(key) + bias) as usize >> fraction_bits] += 1;
        }
        let crowded = guide.iter().any(|&inside| inside > 1);
        let mut rank = 0;
        for entry in &mut guide {
            let steps = (*entry + 1).next_power_of_two().ilog2();
            rank += std::mem::replace(entry, rank << STEP_BITS | steps);
        }
        let method = if crowded { Method::Searched } else { Method::Guided };
        Self { line, method, bias, fraction_bits, edge_margin: 0, guide }
    }

    /// The share of evenly spread samples that are checked against a threshold, in units of 2^-32.
    fn checked_share(&self) -> i64 {
        self.edge_margin << (32 - self.fraction_bits)
    }

    /// The steps of the longest search.
    fn search_cost(&self) -> Option<u32> {
        self.guide.iter().map(|entry| entry % (1 << STEP_BITS)).max()
    }
}
