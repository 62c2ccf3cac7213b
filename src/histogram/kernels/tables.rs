//! A histogram's locators, as `cl/histogram/locate.cl` takes them.

use bytemuck::{Pod, Zeroable};

use crate::histogram::binning::Binning;
use crate::histogram::locator::{Locator, Method, Style};
use crate::histogram::thresholds::Thresholds;
use crate::registry::Defines;
use crate::runtime::{Arg, Argument, Binder, Restrict};
use crate::{Buffer, Context, Result};

/// As in the kernel.
const MAPPED: u32 = 16;
/// With this many words of local memory for each edge, a guide can afford more cells.
const ROOMY_WORDS: usize = 16;

crate::cl_struct! {
    /// How the kernel finds a sample's slot on one axis.
    #[derive(Clone, Copy, Debug, Pod, Zeroable)]
    pub(super) struct AxisLocator {
        /// By key: the keys to clamp to. By value: the bits of the origin and of the scale.
        low_or_origin: i64,
        high_or_scale: i64,
        /// By key: the left shift and the multiplier. By value: the bits of the floats to clamp the
        /// position to, or in double precision the sample.
        shift_or_floor: u32,
        multiplier_or_ceiling: u32,
        bias: u32,
        fraction_bits: u32,
        edge_margin: u32,
        top_rank: u32,
        thresholds_at: u32,
        guide_at: u32,
        map_at: u32,
        first_slot: u32,
        nan_slot: u32,
        /// What a slot of this axis counts for in a joint histogram.
        stride: u32,
    }
}

/// What the kernel needs to locate samples of given types on all of a histogram's axes.
#[derive(Debug)]
pub(super) struct Locators {
    pub axes: Vec<AxisLocator>,
    methods: Vec<u32>,
    pub tables: Buffer<u32>,
    /// Whether every sample reads the tables, not just those near an edge.
    pub are_tables_hot: bool,
}

/// By value, as the kernel's `Axes`, and with their tables.
impl Argument for &Locators {
    fn declare(_: &str, variant: &Defines, list: &mut Vec<String>) {
        list.push("Axes axes".into());
        Restrict::<u32>::declare("tables", variant, list);
    }

    fn bind(&self, name: &str, binder: &mut Binder) -> Result<()> {
        binder.push(Arg::array(&self.axes))?;
        Restrict(&self.tables).bind(name, binder)
    }
}

impl Locators {
    pub fn new(
        context: &Context,
        binning: &Binning,
        thresholds: &[Thresholds],
        may_widen: bool,
    ) -> Result<Self> {
        let local_words = context.target().limits.local_bytes as usize / size_of::<u32>();
        let (mut axes, mut methods, mut tables, mut are_tables_hot) =
            (vec![], vec![], vec![], false);
        for (index, thresholds) in thresholds.iter().enumerate() {
            let is_roomy = thresholds.keys.len() * ROOMY_WORDS <= local_words;
            let style = Style { density: if is_roomy { 4 } else { 2 }, may_widen };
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
            let map_at = tables.len();
            tables.extend(&thresholds.map);
            tables.resize(tables.len().next_multiple_of(2), 0);

            let (start, stride) = binning.start_and_stride(index);
            let ([low_or_origin, high_or_scale], [shift_or_floor, multiplier_or_ceiling]) =
                locator.line.fields();
            axes.push(AxisLocator {
                low_or_origin,
                high_or_scale,
                shift_or_floor,
                multiplier_or_ceiling,
                bias: locator.bias as u32,
                fraction_bits: locator.fraction_bits,
                edge_margin: locator.edge_margin as u32,
                top_rank: thresholds.keys.len() as u32,
                thresholds_at: thresholds_at as u32,
                guide_at: guide_at as u32,
                map_at: map_at as u32,
                first_slot: (start + thresholds.first_slot) as u32,
                nan_slot: (start + thresholds.nan_slot) as u32,
                stride: stride as u32,
            });

            let mapped = if thresholds.map.is_empty() { 0 } else { MAPPED };
            methods.push(locator.method as u32 | locator.line.method_bits() | mapped);
            are_tables_hot |= locator.method >= Method::Guided || mapped != 0;
        }
        Ok(Self { axes, methods, tables: context.upload(&tables)?, are_tables_hot })
    }

    pub fn define(&self, defines: Defines) -> Defines {
        defines.with("AXES", self.axes.len()).list("METHOD_OF", &self.methods)
    }
}
