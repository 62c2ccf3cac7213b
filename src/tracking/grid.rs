//! Values on a regular grid, from a list of its points.

use crate::Result;
use crate::error::ensure;

/// Files round their coordinates, by no more than this share of a step.
const ROUNDING: f32 = 0.01;

/// Evenly spaced nodes along one coordinate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nodes {
    pub first: f32,
    pub step: f32,
    pub count: usize,
}

impl Nodes {
    fn of(name: &str, mut places: Vec<f32>) -> Result<Self> {
        places.sort_by(f32::total_cmp);
        let widest = places.array_windows().map(|[a, b]| b - a).fold(0.0, f32::max);
        places.dedup_by(|next, kept| *next - *kept <= ROUNDING * widest);
        let count = places.len();
        ensure!(count > 1, "the map is not a grid: it needs two values of {name}, but has {count}");
        let (first, last) = (places[0], places[count - 1]);
        let nodes = Self { first, step: (last - first) / (count - 1) as f32, count };
        for (index, place) in places.into_iter().enumerate() {
            ensure!(
                (place - nodes.at(index)).abs() <= ROUNDING * nodes.step,
                "the map is not a regular grid: its {count} values of {name} from {first} to {last} \
                 are not evenly spaced at {place}"
            );
        }
        Ok(nodes)
    }

    pub fn at(self, index: usize) -> f32 {
        self.first + index as f32 * self.step
    }

    /// Whether the nodes reach from `least` to `most`.
    pub fn covers(self, least: f32, most: f32) -> bool {
        let slack = ROUNDING * self.step;
        self.first <= least + slack && self.at(self.count - 1) >= most - slack
    }
}

/// `V` values at each node of `N` coordinates, with the last running fastest.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid<const N: usize, const V: usize> {
    pub axes: [Nodes; N],
    pub values: Vec<[f32; V]>,
}

impl<const N: usize, const V: usize> Grid<N, V> {
    /// From each node's coordinates and values, in any order.
    pub fn new(names: [&str; N], points: &[([f32; N], [f32; V])]) -> Result<Self> {
        for (index, (place, values)) in points.iter().enumerate() {
            let is_finite = place.iter().chain(values).all(|number| number.is_finite());
            ensure!(
                is_finite,
                "point {index} of the map has a number that is missing or not finite"
            );
        }
        let along =
            |axis: usize| Nodes::of(names[axis], points.iter().map(|own| own.0[axis]).collect());
        let axes = (0..N).map(along).collect::<Result<Vec<_>>>()?;
        let (names, counts) = (names.join(", "), Vec::from_iter(axes.iter().map(|own| own.count)));
        ensure!(
            counts.iter().copied().fold(1, usize::saturating_mul) == points.len(),
            "the map is not a grid: it has {} points, but {counts:?} values of {names}",
            points.len()
        );
        let mut values = vec![None; points.len()];
        for (place, own) in points {
            let index = axes.iter().zip(place).fold(0, |index, (nodes, place)| {
                index * nodes.count + ((place - nodes.first) / nodes.step).round() as usize
            });
            let is_new = values[index].replace(*own).is_none();
            ensure!(is_new, "the map is not a grid: it has {names} = {place:?} twice");
        }
        let values = values.into_iter().flatten().collect();
        Ok(Self { axes: std::array::from_fn(|axis| axes[axis]), values })
    }

    /// The coordinates of the node of that index.
    pub fn place(&self, mut index: usize) -> [f32; N] {
        let mut place = [0.0; N];
        for (own, nodes) in place.iter_mut().zip(self.axes).rev() {
            (*own, index) = (nodes.at(index % nodes.count), index / nodes.count);
        }
        place
    }

    /// Linear between the nodes, and beyond the outermost.
    pub fn at(&self, place: [f32; N]) -> [f32; V] {
        let cells: [_; N] = std::array::from_fn(|axis| {
            let Nodes { first, step, count } = self.axes[axis];
            let steps = (place[axis] - first) / step;
            let cell = (steps as usize).min(count - 2);
            (cell, steps - cell as f32)
        });
        let mut sums = [0.0; V];
        for corner in 0..1 << N {
            let (mut index, mut weight) = (0, 1.0);
            for (axis, (cell, share)) in cells.into_iter().enumerate() {
                let upper = corner >> axis & 1;
                index = index * self.axes[axis].count + cell + upper;
                weight *= if upper == 1 { share } else { 1.0 - share };
            }
            sums.iter_mut().zip(self.values[index]).for_each(|(sum, own)| *sum += weight * own);
        }
        sums
    }
}
