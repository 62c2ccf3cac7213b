//! A histogram's locators, as `cl/histogram/locate.cl` takes them.

use bytemuck::{Pod, Zeroable};

use crate::histogram::binning::Binning;
use crate::histogram::locator::{Locator, Method, Style};
use crate::histogram::thresholds::Thresholds;
use crate::{Buffer, Context, Result};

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
        style: Style,
    ) -> Result<Self> {
        let (mut axes, mut methods, mut tables, mut are_tables_hot) = (vec![], 0, vec![], false);
        for (index, thresholds) in thresholds.iter().enumerate() {
            let locator = Locator::new(thresholds, context.target().capabilities, style);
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
                nan_slot: (start + thresholds.nan_slot()) as u32,
                stride: stride as u32,
                padding: 0,
            });

            methods |= (locator.method as u32 | locator.line.method_bits()) << (4 * index);
            are_tables_hot |= locator.method >= Method::Guided;
        }
        Ok(Self { axes, methods, tables: context.upload(&tables)?, are_tables_hot })
    }
}
