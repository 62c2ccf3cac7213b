//! What a histogram sums beside its counts.

/// What each bin of a [`Hist`](super::Hist) keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// The number of samples.
    Counts,
    /// The [`Sum`](super::Sum) of their weights.
    Weights,
    /// The [`Mean`](super::Mean) of their values: a profile.
    Means,
    /// The same, with weights.
    WeightedMeans,
}

/// What a sample adds to one sum: these powers of its weight and of its value, multiplied.
#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    pub weight: usize,
    pub value: usize,
}

impl Term {
    pub fn degree(self) -> usize {
        self.weight + self.value
    }
}

impl Storage {
    pub(super) fn has_weights(self) -> bool {
        matches!(self, Self::Weights | Self::WeightedMeans)
    }

    pub(super) fn has_values(self) -> bool {
        matches!(self, Self::Means | Self::WeightedMeans)
    }

    /// Those of each of a sample's weights, a set. They come in pairs: a sum, and one of squares.
    pub(super) fn terms(self) -> &'static [Term] {
        const fn term(weight: usize, value: usize) -> Term {
            Term { weight, value }
        }
        match self {
            Self::Counts => &[],
            Self::Weights => const { &[term(1, 0), term(2, 0)] },
            Self::Means => const { &[term(0, 1), term(0, 2)] },
            Self::WeightedMeans => const { &[term(1, 0), term(2, 0), term(1, 1), term(1, 2)] },
        }
    }
}
