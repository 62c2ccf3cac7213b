use std::marker::PhantomData;

use num_traits::AsPrimitive;
use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};
use rand_pcg::Pcg64Mcg;

use super::trial::{AnyArray, Array, Filling, Inputs, Role, Spanning};
use crate::histogram::binning::Binning;
use crate::histogram::sample::Encoding;
use crate::histogram::totals::Totals;
use crate::histogram::{Axis, Extent, Hist, Region, Sample, Storage, kernels};
use crate::workload::input::{generate, parse_size};
use crate::workload::{Trial, Workload};
use crate::{Context, Result};

const ROW_PIXELS: usize = 4001;
const ROW_STRIDE: usize = 4099;
/// Particles' codes.
const CATEGORIES: [i32; 8] = [-211, -13, -11, 11, 13, 22, 211, 2212];
const MOST_VARIATIONS: usize = 1000;

/// A column beside the samples.
#[derive(Clone, Copy)]
enum Further {
    Categories,
    /// It keeps three samples of four.
    Mask,
    Values,
    Weights,
    /// Spread evenly over eight decades.
    WideWeights,
}

impl Further {
    fn role(self) -> Role {
        match self {
            Self::Categories => Role::Variable,
            Self::Mask => Role::Mask,
            Self::Values => Role::Values,
            Self::Weights | Self::WideWeights => Role::Weights,
        }
    }

    fn bytes(self) -> usize {
        if matches!(self, Self::Mask) { size_of::<u8>() } else { size_of::<f32>() }
    }

    fn generate(self, len: usize, seed: u64) -> Result<Box<dyn AnyArray>> {
        fn array<T: Sample>(
            len: usize,
            seed: u64,
            make: fn(&mut Pcg64Mcg) -> T,
        ) -> Result<Box<dyn AnyArray>> {
            Ok(Box::new(Array::Host(generate(len, seed, |random, _| make(random))?)))
        }
        match self {
            Self::Categories => {
                array(len, seed, |r| CATEGORIES[r.random_range(..CATEGORIES.len())])
            }
            Self::Mask => array(len, seed, |r| u8::from(r.random_ratio(3, 4))),
            Self::Values => array(len, seed, |r| 91.0 + 2.5 * r.sample::<f32, _>(StandardNormal)),
            Self::Weights => array(len, seed, |r| r.random_range(-0.5..1.5f32)),
            Self::WideWeights => array(len, seed, |r| 10f32.powf(r.random_range(-8.0..0.0))),
        }
    }
}

pub(super) struct Case<T> {
    name: String,
    is_from_host: bool,
    operation: String,
    binning: Binning,
    further: Vec<Further>,
    data: fn(&mut Pcg64Mcg, f64) -> f64,
    /// The number of samples in each column.
    len: usize,
    sample: PhantomData<T>,
}

impl<T: Sample> Case<T>
where
    f64: AsPrimitive<T>,
{
    /// Samples lie between zero and this.
    const TOP: f64 = match T::FORMAT {
        format if format.is_float() => 1.0,
        format if format.bits > 16 => 1e6,
        format => (1 << (format.bits - matches!(format.encoding, Encoding::Signed) as u32)) as f64,
    };

    pub fn parse(name: &str) -> Option<Box<dyn Workload>> {
        let case = name.strip_prefix("from-host/").unwrap_or(name);
        let ["hist", operation, sample, bins, data, size] = case.split('/').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let bins = bins.parse().ok().filter(|_| sample == T::FORMAT.name())?;
        let even = Axis::even(bins, 0.0..Self::TOP).ok()?;
        let uneven = |shape: fn(f64) -> f64| {
            let edges: Vec<_> =
                (0..=bins).map(|i| Self::TOP * shape(i as f64 / bins as f64)).collect();
            Binning::joint(vec![Axis::with_edges(&edges)?])
        };
        let binning = match operation {
            "range" => uneven(|u| (u + u * u) / 2.0),
            "log" => uneven(|u| 1e-4f64.powf(1.0 - u)),
            "multi" => Binning::separate(4, vec![even; 3]),
            "joint" => Binning::joint(vec![even; 2]),
            "mixed" => Binning::joint(vec![even, Axis::categories(&CATEGORIES).ok()?]),
            _ => Binning::joint(vec![even]),
        };
        let further = match operation {
            "even" | "region" | "extent" | "range" | "log" | "multi" | "joint" => vec![],
            "weighted" => vec![Further::Weights],
            "wide" => vec![Further::WideWeights],
            "mean" => vec![Further::Values],
            "weighted-mean" => vec![Further::Weights, Further::Values],
            "mixed" => vec![Further::Weights, Further::Categories, Further::Mask],
            _ => {
                let count = operation.strip_prefix("vary")?.parse().ok();
                vec![Further::Weights; count.filter(|count| (1..=MOST_VARIATIONS).contains(count))?]
            }
        };
        let data: fn(&mut Pcg64Mcg, f64) -> f64 = match data {
            "uniform" => |random, _| random.random(),
            "normal" => |random, _| 0.5 + 0.05 * random.sample::<f64, _>(StandardNormal),
            "falling" => |random, _| 0.1 * random.sample::<f64, _>(Exp1),
            "constant" => |_, _| 0.37,
            "two" => |random, _| if random.random() { 0.37 } else { 0.81 },
            "sorted" => |_, progress| progress,
            _ => return None,
        };
        let (name, operation, is_from_host) = (name.to_owned(), operation.to_owned(), case != name);
        let mut case = Self {
            name,
            is_from_host,
            operation,
            binning: binning.ok()?,
            further,
            data,
            len: 0,
            sample: PhantomData,
        };
        let channels = case.binning.channels;
        case.len = parse_size(size)? / (channels * case.sample_bytes()) * channels;
        Some(Box::new(case))
    }

    fn count(&self, role: Role) -> usize {
        self.further.iter().filter(|column| column.role() == role).count()
    }

    /// Those of type `T`.
    fn columns(&self) -> usize {
        self.binning.columns() - self.count(Role::Variable)
    }

    /// Those of one sample in every column.
    fn sample_bytes(&self) -> usize {
        self.columns() * size_of::<T>()
            + self.further.iter().map(|column| column.bytes()).sum::<usize>()
    }

    fn storage(&self) -> Storage {
        match [Role::Weights, Role::Values].map(|role| self.count(role) > 0) {
            [false, false] => Storage::Counts,
            [true, false] => Storage::Weights,
            [false, true] => Storage::Means,
            [true, true] => Storage::WeightedMeans,
        }
    }

    fn region(&self) -> Option<Region> {
        let rows = self.len.saturating_sub(1) / ROW_STRIDE;
        (self.operation == "region").then_some(Region {
            offset: 1,
            columns: ROW_PIXELS,
            rows,
            stride: ROW_STRIDE,
        })
    }

    fn hist(&self, context: &Context) -> Result<Hist> {
        let sets = self.count(Role::Weights);
        let variations = (sets > 1).then(|| Axis::labels((0..sets).map(|set| set.to_string())));
        Hist::with(
            context,
            self.binning.clone(),
            Totals::new(context, self.storage(), 32),
            variations.transpose()?,
        )
    }
}

impl<T: Sample> Workload for Case<T>
where
    f64: AsPrimitive<T>,
{
    fn name(&self) -> &str {
        &self.name
    }

    fn family(&self) -> String {
        let (sums, bytes) =
            ((self.storage(), self.count(Role::Weights)), self.len * self.sample_bytes());
        match &*self.operation {
            _ if self.is_from_host => self.name.clone(),
            "extent" => format!("extent {}", T::FORMAT.name()),
            _ => format!("hist {}", kernels::class(&self.binning, T::FORMAT, sums, bytes)),
        }
    }

    fn is_tunable(&self) -> bool {
        !self.is_from_host
    }

    fn relatives(&self) -> Vec<Box<dyn Workload>> {
        let with_data = |data| {
            let mut parts: Vec<_> = self.name.split('/').collect();
            *parts.iter_mut().nth_back(1)? = data;
            Self::parse(&parts.join("/")).filter(|relative| relative.family() == self.family())
        };
        ["uniform", "constant"].into_iter().filter_map(with_data).collect()
    }

    fn bytes(&self) -> u64 {
        (self.region().map_or(self.len, |region| region.pixels()) * self.sample_bytes()) as u64
    }

    fn prepare(&self, context: &Context) -> Result<Box<dyn Trial>> {
        const FURTHER_SEED: u64 = 9;
        let (data, step) = (self.data, 1.0 / self.len as f64);
        let column = |seed| {
            generate(self.len, seed, |r, i| (Self::TOP * data(r, i as f64 * step)).as_())
                .map(Array::<T>::Host)
        };
        let host = Context::reference();
        if self.operation == "extent" {
            let mut samples = column(0)?;
            let expected = Extent::of(&host, samples.input())?;
            samples.upload(context)?;
            return Ok(Box::new(Spanning { context: context.clone(), samples, expected }));
        }
        let mut input = Inputs { arrays: vec![], region: self.region() };
        for seed in 0..self.columns() as u64 {
            input.arrays.push((Role::Variable, Box::new(column(seed)?)));
        }
        for (seed, further) in (FURTHER_SEED..).zip(&self.further) {
            input.arrays.push((further.role(), further.generate(self.len, seed)?));
        }
        let mut expected = self.hist(&host)?;
        input.fill(&mut expected)?;
        if !self.is_from_host {
            input.arrays.iter_mut().try_for_each(|(_, array)| array.upload(context))?;
        }
        Ok(Box::new(Filling { hist: self.hist(context)?, input, expected }))
    }
}
