//! Axes as UHI has them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::ensure;
use crate::histogram::axis::{Kind, Metadata};
use crate::histogram::{Axis, Number};

/// What each library notes for itself.
pub type WriterInfo = BTreeMap<String, Metadata>;
pub const WRITER: &str = "hepcl";

#[derive(Serialize, Deserialize)]
pub struct AxisForm {
    #[serde(flatten)]
    bins: Bins,
    #[serde(default)]
    metadata: Metadata,
    #[serde(default)]
    writer_info: WriterInfo,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Bins {
    Regular {
        lower: Number,
        upper: Number,
        bins: usize,
        #[serde(flatten)]
        ends: Ends,
    },
    Variable {
        edges: Vec<Number>,
        #[serde(flatten)]
        ends: Ends,
    },
    CategoryInt {
        categories: Vec<i64>,
        flow: bool,
    },
    CategoryStr {
        categories: Vec<String>,
        flow: bool,
    },
    Boolean,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Ends {
    underflow: bool,
    overflow: bool,
    circular: bool,
}

impl Axis {
    /// Fails if [`Filled::to_uhi`](super::super::Filled::to_uhi) would for this axis.
    ///
    /// # Errors
    /// If two of the edges that UHI would list are the same double, or an even axis is wider than any.
    pub fn check_for_uhi(&self) -> Result<()> {
        let step = if self.is_even() { self.bins() } else { 1 };
        for index in (0..self.bins()).step_by(step) {
            let [low, high] = [index, index + step].map(|index| self.rounded_edge(index));
            ensure!(
                low < high,
                "UHI's edges must differ as doubles, but {} is repeated",
                self.edge(index)
            );
            ensure!(
                !self.is_even() || (high - low).is_finite(),
                "for UHI, the width of an even axis must fit a double"
            );
        }
        Ok(())
    }
}

impl AxisForm {
    pub fn new(axis: &Axis) -> Result<Self> {
        axis.check_for_uhi()?;
        let ends = Ends { underflow: true, overflow: true, circular: false };
        let bins = match &axis.kind {
            Kind::Even(_) => Bins::Regular {
                lower: axis.edge(0),
                upper: axis.edge(axis.bins()),
                bins: axis.bins(),
                ends,
            },
            Kind::Given(_) | Kind::Logarithmic(_) => {
                Bins::Variable { edges: axis.edges().collect(), ends }
            }
            Kind::Categories(values) => {
                Bins::CategoryInt { categories: values.to_vec(), flow: true }
            }
            Kind::Labels(labels) => Bins::CategoryStr { categories: labels.to_vec(), flow: true },
            Kind::Boolean => Bins::Boolean,
        };
        let flags = [("closed", axis.is_closed()), ("log", axis.is_logarithmic())].into_iter();
        let notes =
            flags.filter(|flag| flag.1).map(|(name, _)| (name.into(), true.into())).collect();
        Ok(Self {
            bins,
            metadata: axis.metadata.clone(),
            writer_info: [(WRITER.into(), notes)].into(),
        })
    }

    /// Records the weight of the samples that are NaN on this axis.
    pub fn note_nan(&mut self, weight: f64) {
        if weight != 0.0 && weight.is_finite() {
            self.writer_info.entry(WRITER.into()).or_default().insert("nan".into(), weight.into());
        }
    }

    pub fn axis(&self) -> Result<Axis> {
        let is_noted = |name| {
            self.writer_info.get(WRITER).and_then(|notes| notes.get(name)) == Some(&true.into())
        };
        let mut axis = match &self.bins {
            Bins::Regular { ends, .. } | Bins::Variable { ends, .. } if ends.circular => {
                Err(crate::Error::Invalid("hepcl has no circular axes".into()))
            }
            Bins::Regular { lower, upper, bins, .. } => Axis::even(*bins, *lower..*upper),
            Bins::Variable { edges, .. } => Axis::with_edges(edges),
            Bins::CategoryInt { categories, .. } => Axis::categories(categories),
            Bins::CategoryStr { categories, .. } => Axis::labels(categories),
            Bins::Boolean => Ok(Axis::boolean()),
        }?;
        if let Kind::Given(edges) = &axis.kind
            && is_noted("log")
        {
            axis.kind = Kind::Logarithmic(edges.clone());
        }
        axis.metadata = self.metadata.clone();
        Ok(if is_noted("closed") { axis.closed() } else { axis })
    }

    /// Its places before the bins, the bins, and those after them.
    fn parts(&self) -> [usize; 3] {
        let (before, bins, after) = match &self.bins {
            Bins::Regular { bins, ends, .. } => (ends.underflow, *bins, ends.overflow),
            Bins::Variable { edges, ends } => (ends.underflow, edges.len() - 1, ends.overflow),
            Bins::CategoryInt { categories, flow } => (false, categories.len(), *flow),
            Bins::CategoryStr { categories, flow } => (false, categories.len(), *flow),
            Bins::Boolean => (false, 2, false),
        };
        [before.into(), bins, after.into()]
    }

    /// Its places in an array.
    pub fn len(&self) -> usize {
        self.parts().iter().sum()
    }

    /// The place of each slot of the axis that it was made from. NaN's is the overflow's.
    pub fn places(&self, axis: &Axis) -> Vec<usize> {
        (0..axis.slots().len()).map(|slot| slot.min(self.len() - 1)).collect()
    }

    /// The slot of each place, on the axis that it gives.
    pub fn slots(&self, axis: &Axis) -> Vec<usize> {
        (axis.slots().bin_indices().start - self.parts()[0]..).take(self.len()).collect()
    }
}
