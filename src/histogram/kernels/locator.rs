//! Chooses the cheapest method of `cl/histogram/locate.cl` that is exact for an axis.
//!
//! Positions never fall, so those on either side of each threshold say all there is to know about
//! a line. Nothing rests on an estimate of rounding errors.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::line::Line;
use crate::histogram::engine::Binning;
use crate::histogram::thresholds::Thresholds;
use crate::registry::Capabilities;
use crate::{Buffer, Context, Result};

const BY_VALUE: u32 = 4;
const STEP_BITS: u32 = 5;
const FEWEST_GUIDE_CELLS: usize = 256;
const MOST_GUIDE_CELLS: usize = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Method {
    Exact,
    Checked,
    Guided,
    Searched,
}

/// The kernel's `Axis`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(super) struct AxisArgument {
    wide: [i64; 2],
    narrow: [u32; 2],
    bias: u32,
    fraction_bits: u32,
    doubt: u32,
    top_rank: u32,
    thresholds_at: u32,
    guide_at: u32,
    first_slot: u32,
    nan_slot: u32,
    stride: u32,
    padding: u32,
}

/// What the kernel needs to locate samples of one type on all of a histogram's axes.
#[derive(Debug)]
pub(super) struct Locators {
    pub axes: Vec<AxisArgument>,
    pub methods: u32,
    pub tables: Buffer<u32>,
    /// Whether every sample reads the tables, not just those near an edge.
    pub are_tables_hot: bool,
}

impl Locators {
    pub fn new(
        context: &Context,
        binning: &Binning,
        thresholds: &[Thresholds],
        density: u32,
    ) -> Result<Self> {
        let (mut axes, mut methods, mut tables, mut are_tables_hot) = (vec![], 0, vec![], false);
        for (index, thresholds) in thresholds.iter().enumerate() {
            let locator = Locator::new(thresholds, context.target().capabilities, density);
            let thresholds_at = tables.len();
            if locator.method != Method::Exact {
                // Indexed by rank, so it starts with a threshold that every sample has reached.
                let words = thresholds.format.key_bits() as usize / 32;
                let least = i64::MIN >> (64 - thresholds.format.key_bits());
                for &key in [least].iter().chain(&thresholds.keys) {
                    tables.extend_from_slice(&[key as u32, (key >> 32) as u32][..words]);
                }
            }
            let guide_at = tables.len();
            tables.extend(&locator.guide);
            tables.resize(tables.len().next_multiple_of(2), 0);

            let (start, stride) = binning.start_and_stride(index);
            let (wide, narrow) = locator.line.fields();
            axes.push(AxisArgument {
                wide,
                narrow,
                bias: locator.bias as u32,
                fraction_bits: locator.fraction_bits,
                doubt: locator.doubt as u32,
                top_rank: thresholds.keys.len() as u32,
                thresholds_at: thresholds_at as u32,
                guide_at: guide_at as u32,
                first_slot: (start + thresholds.first_slot) as u32,
                nan_slot: (start + thresholds.nan_slot) as u32,
                stride: stride as u32,
                padding: 0,
            });
            let by_value = if locator.line.is_by_value() { BY_VALUE } else { 0 };
            methods |= (locator.method as u32 | by_value) << (4 * index);
            are_tables_hot |= locator.method >= Method::Guided;
        }
        Ok(Self { axes, methods, tables: context.upload(&tables)?, are_tables_hot })
    }
}

struct Locator {
    line: Line,
    method: Method,
    bias: i64,
    fraction_bits: u32,
    doubt: i64,
    guide: Vec<u32>,
}

impl Locator {
    fn new(thresholds: &Thresholds, has: Capabilities, density: u32) -> Self {
        let format = thresholds.format;
        let rounds_as_the_host = has.denormals && (format.bits < 64 || has.doubles);
        let by_value =
            (format.is_float() && rounds_as_the_host).then(|| Line::by_value(thresholds));
        let (by_value, by_key) = (by_value.flatten(), Line::by_key(thresholds));

        let mut lines = by_value.into_iter().chain([by_key]);
        lines.find_map(|line| Self::direct(line, thresholds)).unwrap_or_else(|| {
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
        let (shortfall, excess) = keys
            .map(|(index, &key)| {
                let wanted = (index as i64 + 1) * unit;
                (wanted - line.position(key), line.position(key - 1) - wanted)
            })
            .reduce_with(|a, b| (a.0.max(b.0), a.1.max(b.1)))?;
        let (bias, doubt) = (shortfall, (excess + shortfall + 1).max(0));
        let (least, greatest) = thresholds.format.keys().into_inner();
        let ranks = 0..(thresholds.keys.len() as i64 + 1) * unit;
        let stays_in_range =
            [least, greatest].iter().all(|&key| ranks.contains(&(line.position(key) + bias)));
        let method = if doubt == 0 { Method::Exact } else { Method::Checked };
        let (fraction_bits, guide) = (line.fraction_bits, vec![]);
        (doubt <= unit && stays_in_range).then_some(Self {
            line,
            method,
            bias,
            fraction_bits,
            doubt,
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
        Self { line, method, bias, fraction_bits, doubt: 0, guide }
    }

    /// The steps of the longest search.
    fn search_cost(&self) -> Option<u32> {
        self.guide.iter().map(|entry| entry % (1 << STEP_BITS)).max()
    }
}
