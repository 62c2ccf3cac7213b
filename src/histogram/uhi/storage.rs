//! Contents as UHI has them: a nested array for each of a bin's numbers.

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use crate::error::ensure;
use crate::histogram::{Contents, Mean, Number, Sum};
use crate::{Error, Result};

pub struct WrittenStorage {
    pub contents: Contents,
    pub shape: Vec<usize>,
}

/// The bins whose weights cancel, so that UHI's mean and variance cannot give their sums: each one's
/// index, and its sums of w v and of w v².
pub type Cancelled = Vec<(usize, f64, f64)>;

fn is_cancelled(mean: &Mean) -> bool {
    !mean.has_no_spread() && mean.variance().is_nan()
}

impl Contents {
    pub(super) fn cancelled(&self) -> Cancelled {
        let Self::WeightedMeans(means) = self else { return vec![] };
        let all = means.iter().enumerate().filter(|(_, mean)| is_cancelled(mean));
        all.map(|(index, mean)| (index, mean.powers[1].to_f64(), mean.powers[2].to_f64()))
            .filter(|(_, values, squares)| (values + squares).is_finite())
            .collect()
    }
}

/// The part of an array that has this outer index. It is made while it is written.
struct Nested<'a> {
    shape: &'a [usize],
    outer: usize,
    number: &'a dyn Fn(usize) -> Number,
}

impl Serialize for Nested<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.shape.split_first() {
            Some((&len, shape)) => serializer.collect_seq((0..len).map(|index| Nested {
                shape,
                outer: self.outer * len + index,
                ..*self
            })),
            None => (self.number)(self.outer).serialize(serializer),
        }
    }
}

impl Serialize for WrittenStorage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("type", self.contents.kind())?;
        let mut array = |name: &str, number: &dyn Fn(usize) -> Number| {
            map.serialize_entry(name, &Nested { shape: &self.shape, outer: 0, number })
        };
        // NaN for a bin of one sample would spoil every sum that another library takes with it.
        let variance = |mean: Mean| if mean.has_no_spread() { 0.0 } else { mean.variance() }.into();
        match &self.contents {
            Contents::Counts(counts) => array("values", &|i| counts[i].into())?,
            others => array("values", &|i| others.value(i).into())?,
        }
        match &self.contents {
            Contents::Counts(_) | Contents::Reals(_) => {}
            Contents::Sums(sums) => array("variances", &|i| sums[i].squares.into())?,
            Contents::Means(means) => {
                array("variances", &|i| variance(means[i]))?;
                array("counts", &|i| means[i].sum().weights.into())?;
            }
            Contents::WeightedMeans(means) => {
                array("variances", &|i| variance(means[i]))?;
                array("sum_of_weights", &|i| means[i].sum().weights.into())?;
                array("sum_of_weights_squared", &|i| means[i].sum().squares.into())?;
            }
        }
        map.end()
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a number or a nested list of numbers")]
enum Array {
    Number(Number),
    List(Vec<Array>),
}

impl Array {
    /// Appends its numbers, and returns whether it has that shape.
    fn flatten(&self, shape: &[usize], numbers: &mut Vec<Number>) -> bool {
        match (self, shape.split_first()) {
            (Self::Number(number), None) => {
                numbers.push(*number);
                true
            }
            (Self::List(list), Some((&len, inner))) => {
                list.len() == len && list.iter().all(|own| own.flatten(inner, numbers))
            }
            _ => false,
        }
    }
}

#[derive(Deserialize)]
pub struct ReadStorage {
    r#type: String,
    /// For each axis, the places of the filled bins. With it, the arrays list only those.
    index: Option<Vec<Vec<usize>>>,
    values: Option<Array>,
    variances: Option<Array>,
    counts: Option<Array>,
    sum_of_weights: Option<Array>,
    sum_of_weights_squared: Option<Array>,
}

impl ReadStorage {
    /// Its entries, and the index of each in an array of `shape`.
    pub fn contents(
        &self,
        shape: &[usize],
        cancelled: &Cancelled,
    ) -> Result<(Contents, Vec<usize>)> {
        let indices = self.indices(shape)?;
        let sparse = [indices.len()];
        let shape = if self.index.is_some() { &sparse } else { shape };
        let numbers = |name: &str, array: &Option<Array>| {
            let mut numbers = vec![];
            let fits = array
                .as_ref()
                .map_or(indices.is_empty(), |array| array.flatten(shape, &mut numbers));
            ensure!(fits, "the storage needs `{name}` of shape {shape:?}");
            Ok(numbers)
        };
        let reals =
            |name, array| numbers(name, array).map(|all| all.into_iter().map(Number::to_f64));
        let sums = |(weights, squares)| Sum { weights, squares };
        let means = |sums: Vec<Sum>| -> Result<_> {
            let moments = reals("values", &self.values)?.zip(reals("variances", &self.variances)?);
            let mean = |(sum, (mean, variance))| Mean::new(sum, mean, variance);
            Ok(sums.into_iter().zip(moments).map(mean).collect())
        };
        let contents = match &*self.r#type {
            "int" => Contents::Counts(
                numbers("values", &self.values)?.into_iter().map(count).collect::<Result<_>>()?,
            ),
            "double" => Contents::Reals(reals("values", &self.values)?.collect()),
            "weighted" => Contents::Sums(
                reals("values", &self.values)?
                    .zip(reals("variances", &self.variances)?)
                    .map(sums)
                    .collect(),
            ),
            "mean" => {
                Contents::Means(means(reals("counts", &self.counts)?.map(Sum::of_ones).collect())?)
            }
            "weighted_mean" => {
                let weights = reals("sum_of_weights", &self.sum_of_weights)?;
                let squares = reals("sum_of_weights_squared", &self.sum_of_weights_squared)?;
                let mut means: Vec<Mean> = means(weights.zip(squares).map(sums).collect())?;
                for &(index, values, squares) in cancelled.iter().filter(|_| self.index.is_none()) {
                    ensure!(index < means.len(), "`cancelled` names the missing bin {index}");
                    means[index].powers[1..].copy_from_slice(&[values.into(), squares.into()]);
                }
                Contents::WeightedMeans(means)
            }
            other => return Err(Error::Invalid(format!("UHI has no storage `{other}`"))),
        };
        Ok((contents, indices))
    }

    fn indices(&self, shape: &[usize]) -> Result<Vec<usize>> {
        let Some(index) = &self.index else {
            // An empty storage has only its type.
            return Ok(self.values.iter().flat_map(|_| 0..shape.iter().product()).collect());
        };
        let mut indices = vec![0; index.first().map_or(0, Vec::len)];
        let fits = |(places, len): (&Vec<usize>, &usize)| {
            places.len() == indices.len() && places.iter().all(|place| place < len)
        };
        ensure!(
            index.len() == shape.len() && index.iter().zip(shape).all(fits),
            "the storage's `index` does not fit the shape {shape:?}"
        );
        for (places, len) in index.iter().zip(shape) {
            indices.iter_mut().zip(places).for_each(|(index, place)| *index = *index * len + place);
        }
        Ok(indices)
    }
}

fn count(number: Number) -> Result<u64> {
    let count = if let Number::Whole(whole) = number { whole.try_into().ok() } else { None };
    count
        .ok_or_else(|| Error::Invalid(format!("the storage `int` has {number}, which is no count")))
}
