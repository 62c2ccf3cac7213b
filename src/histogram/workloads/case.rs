use std::marker::PhantomData;

use num_traits::AsPrimitive;
use rand::RngExt;
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;

use super::trial::{Array, Filling, Inputs, Spanning};
use crate::histogram::binning::Binning;
use crate::histogram::engine::Engine;
use crate::histogram::sample::Encoding;
use crate::histogram::sums::Accumulator;
use crate::histogram::{Axis, Extent, Region, Sample, kernels};
use crate::workload::input::{generate, parse_size};
use crate::workload::{Trial, Workload};
use crate::{Context, Result};

const ROW_PIXELS: usize = 4001;
const ROW_STRIDE: usize = 4099;

pub(super) struct Case<T> {
    name: String,
    is_from_host: bool,
    operation: String,
    binning: Binning,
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
        let bins = bins.parse().ok().filter(|_| sample == T::FORMAT.name)?;
        let even = Axis::even(bins, 0.0..Self::TOP).ok()?;
        let uneven = |shape: fn(f64) -> f64| {
            let edges: Vec<_> =
                (0..=bins).map(|i| Self::TOP * shape(i as f64 / bins as f64)).collect();
            Binning::separate(1, vec![Axis::with_edges(&edges)?])
        };
        let binning = match operation {
            "even" | "region" | "weighted" | "extent" => Binning::separate(1, vec![even]),
            "range" => uneven(|u| (u + u * u) / 2.0),
            "log" => uneven(|u| 1e-4f64.powf(1.0 - u)),
            "multi" => Binning::separate(4, vec![even; 3]),
            "joint" => Binning::joint(vec![even; 2]),
            _ => return None,
        };
        let binning = binning.ok()?;
        let data: fn(&mut Pcg64Mcg, f64) -> f64 = match data {
            "uniform" => |random, _| random.random(),
            "normal" => |random, _| 0.5 + 0.05 * random.sample::<f64, _>(StandardNormal),
            "constant" => |_, _| 0.37,
            "two" => |random, _| if random.random() { 0.37 } else { 0.81 },
            "sorted" => |_, progress| progress,
            _ => return None,
        };
        let weight_bytes = usize::from(operation == "weighted") * size_of::<f32>();
        let pixel_bytes = binning.columns() * binning.channels * size_of::<T>() + weight_bytes;
        let len = parse_size(size)? / pixel_bytes * binning.channels;
        let (name, operation, is_from_host) = (name.to_owned(), operation.to_owned(), case != name);
        Some(Box::new(Self {
            name,
            is_from_host,
            operation,
            binning,
            data,
            len,
            sample: PhantomData,
        }))
    }

    fn is_weighted(&self) -> bool {
        self.operation == "weighted"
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

    fn engine(&self, context: &Context) -> Result<Engine> {
        let accumulator =
            if self.is_weighted() { Accumulator::new::<f32>(context) } else { Accumulator::None };
        Engine::new(context, self.binning.clone(), accumulator)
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
        let bytes = self.len * self.binning.columns() * size_of::<T>();
        match &*self.operation {
            _ if self.is_from_host => self.name.clone(),
            "extent" => format!("extent {}", T::FORMAT.name),
            _ => format!(
                "hist {}",
                kernels::class(&self.binning, T::FORMAT, self.is_weighted(), bytes)
            ),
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
        let samples = self.region().map_or(self.len, |region| region.pixels());
        let weight_bytes = usize::from(self.is_weighted()) * size_of::<f32>();
        (samples * (self.binning.columns() * size_of::<T>() + weight_bytes)) as u64
    }

    fn prepare(&self, context: &Context) -> Result<Box<dyn Trial>> {
        let (data, step) = (self.data, 1.0 / self.len as f64);
        let column = |seed| {
            generate(self.len, seed as u64, |r, i| (Self::TOP * data(r, i as f64 * step)).as_())
        };
        let weights =
            self.is_weighted().then(|| generate(self.len, 9, |r, _| r.random_range(-0.5..1.5f32)));
        let columns = (0..self.binning.columns()).map(|seed| column(seed).map(Array::Host));
        let mut input = Inputs {
            columns: columns.collect::<Result<_>>()?,
            weights: weights.transpose()?.map(Array::Host),
            region: self.region(),
        };
        let host = Context::reference();
        if self.operation == "extent" {
            let expected = Extent::of(&host, input.columns[0].input())?;
            let samples = input.columns.swap_remove(0).upload(context)?;
            return Ok(Box::new(Spanning { context: context.clone(), samples, expected }));
        }
        let mut expected = self.engine(&host)?;
        input.fill(&mut expected)?;
        let input = if self.is_from_host { input } else { input.upload(context)? };
        Ok(Box::new(Filling { engine: self.engine(context)?, input, expected }))
    }
}
