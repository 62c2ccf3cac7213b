//! The edge rule in rational arithmetic, by comparing each sample with edges.

use hepcl::Context;
use hepcl::histogram::{Axis, Binned, Histogram, Number, Sample};
use num_rational::BigRational;
use num_traits::ToPrimitive;

pub struct Oracle {
    pub axis: Axis,
    edges: Vec<Edge>,
}

struct Edge {
    exact: BigRational,
    /// Numerator and denominator, where they are small enough to multiply quickly.
    small: Option<(i128, i32)>,
    double: f64,
}

/// A float stands for its shortest decimal.
pub fn rational(number: Number) -> BigRational {
    match number {
        Number::Whole(whole) => BigRational::from_integer(whole.into()),
        Number::Real(real) => {
            let text = format!("{real:e}");
            let (digits, exponent) = text.split_once('e').unwrap();
            let decimals = digits.split_once('.').map_or(0, |parts| parts.1.len() as i32);
            let scale = rational(10.into()).pow(exponent.parse::<i32>().unwrap() - decimals);
            BigRational::from_integer(digits.replace('.', "").parse().unwrap()) * scale
        }
    }
}

impl Oracle {
    pub fn even(bins: usize, low: impl Into<Number>, high: impl Into<Number>) -> Self {
        let (low, high) = (low.into(), high.into());
        let width = (rational(high) - rational(low)) / rational(bins.into());
        let edges = (0..=bins).map(|index| rational(low) + &width * rational(index.into()));
        Self::new(Axis::even(bins, low..high).unwrap(), edges)
    }

    pub fn range<N: Into<Number> + Copy>(edges: &[N]) -> Self {
        Self::new(Axis::with_edges(edges).unwrap(), edges.iter().map(|&edge| rational(edge.into())))
    }

    fn new(axis: Axis, edges: impl Iterator<Item = BigRational>) -> Self {
        let edge = |exact: BigRational| Edge {
            small: exact.numer().to_i128().zip(exact.denom().to_i32()),
            double: exact.to_f64().unwrap(),
            exact,
        };
        Self { axis, edges: edges.map(edge).collect() }
    }

    pub fn closed(self, is_closed: bool) -> Self {
        if is_closed { Self { axis: self.axis.closed(), ..self } } else { self }
    }

    pub fn edges(&self) -> impl Iterator<Item = f64> {
        self.edges.iter().map(|edge| edge.double)
    }

    pub fn whole_edges(&self) -> impl Iterator<Item = i128> {
        self.edges.iter().filter_map(|edge| edge.exact.to_integer().to_i128())
    }

    /// 0 is underflow; the bins, overflow and NaN follow.
    pub fn slot<T: Sample>(&self, sample: T) -> usize {
        let bins = self.edges.len() - 1;
        let number: Number = sample.into();
        match number.to_f64() {
            x if x.is_nan() => return bins + 2,
            f64::NEG_INFINITY => return 0,
            f64::INFINITY => return bins + 1,
            _ => {}
        }
        let compare = |edge: &Edge| match (number, edge.small) {
            (Number::Whole(x), Some((above, below))) => (x * i128::from(below)).cmp(&above),
            (Number::Whole(_), None) => rational(number).cmp(&edge.exact),
            (Number::Real(x), _) if size_of::<T>() == 8 => x.partial_cmp(&edge.double).unwrap(),
            (Number::Real(x), _) => (x as f32).partial_cmp(&(edge.double as f32)).unwrap(),
        };
        match self.axis.is_closed() && compare(&self.edges[bins]).is_eq() {
            true => bins,
            false => self.edges.partition_point(|edge| compare(edge).is_ge()),
        }
    }

    pub fn counts<T: Sample>(&self, samples: impl IntoIterator<Item = T>) -> Binned<u64> {
        let mut slots = vec![0; self.edges.len() + 2];
        samples.into_iter().for_each(|sample| slots[self.slot(sample)] += 1);
        let [underflow, ref bins @ .., overflow, nan] = slots[..] else { unreachable!() };
        Binned { bins: bins.to_vec(), underflow, overflow, nan }
    }
}

/// What the library counts.
pub fn count<T: Sample>(context: &Context, axis: &Axis, samples: &[T]) -> Binned<u64> {
    let mut histogram = Histogram::new(context, axis.clone()).unwrap();
    histogram.fill(&context.upload(samples).unwrap()).unwrap();
    histogram.counts().unwrap()
}
