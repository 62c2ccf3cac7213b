use std::collections::BTreeSet;
use std::fmt;

/// A class of problems that share their best parameters, written as tags: `"f32 even large"`.
///
/// A profile's entry for `"f32"` applies to every class with that tag. Order does not matter.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Class(BTreeSet<String>);

impl Class {
    /// The class with the tags in `tags`, separated by spaces. No tags means every problem.
    pub fn new(tags: &str) -> Self {
        Self(tags.split_whitespace().map(String::from).collect())
    }

    pub(super) fn includes(&self, narrower: &Self) -> bool {
        self.0.is_subset(&narrower.0)
    }

    pub(super) fn tags(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.tags().collect::<Vec<_>>().join(" "))
    }
}
