//! What `--json` prints.

use hepcl::histogram::{Axis, Contents, Filled, Number, Slot};
use serde::ser::{Serialize, SerializeMap, Serializer};

pub const OUTSIDE: [(&str, Slot); 3] =
    [("underflow", Slot::Underflow), ("overflow", Slot::Overflow), ("nan", Slot::Nan)];

pub struct Listing<'a> {
    pub counts: &'a Filled,
    pub sums: Option<&'a Filled>,
}

/// One of a slot's numbers, by its index.
type Part = fn(&Contents, usize) -> Number;

pub fn count(contents: &Contents, index: usize) -> Number {
    match contents {
        Contents::Counts(counts) => counts[index].into(),
        sums => sums.value(index).into(),
    }
}

fn squares(contents: &Contents, index: usize) -> Number {
    contents.variance(index).into()
}

/// A list that is made while it is written, as there may be 100 million bins.
struct Listed<F>(F);

impl<I: Iterator<Item: Serialize>, F: Fn() -> I> Serialize for Listed<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

/// The bins that have these slots on the first axes, as nested lists.
struct Nested<'a> {
    filled: &'a Filled,
    part: Part,
    slots: Vec<Slot>,
}

impl Serialize for Nested<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { filled, part, ref slots } = *self;
        let (bins, with) =
            (filled.axes()[slots.len()].bins(), |bin| [slots, &[Slot::Bin(bin)][..]].concat());
        match filled.index(&with(0)) {
            Some(first) => serializer
                .collect_seq((first..first + bins).map(|index| part(filled.contents(), index))),
            None => serializer.collect_seq((0..bins).map(|bin| Nested {
                filled,
                part,
                slots: with(bin),
            })),
        }
    }
}

/// An axis of a histogram with several, and the samples outside it.
struct Margin<'a>(&'a Listing<'a>, usize);

impl Serialize for Margin<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(Listing { counts, sums }, axis) = *self;
        let project = |filled: &Filled| filled.project(axis).map_err(serde::ser::Error::custom);
        let (counts, sums) = (&project(counts)?, sums.map(project).transpose()?);
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", counts.axes()[0].label())?;
        Listing { counts, sums: sums.as_ref() }.add_axis(&counts.axes()[0], &mut map)?;
        map.end()
    }
}

impl Listing<'_> {
    /// Each list's name, the suffix for the numbers outside it, and where both come from.
    fn parts(&self) -> impl Iterator<Item = (&str, &str, &Filled, Part)> {
        let of_sums =
            |sums| [("sums", "_sum", sums, count as Part), ("squares", "_squares", sums, squares)];
        [("counts", "", self.counts, count as Part)]
            .into_iter()
            .chain(self.sums.into_iter().flat_map(of_sums))
    }

    /// It must be the only axis.
    fn add_axis<M: SerializeMap>(&self, axis: &Axis, map: &mut M) -> Result<(), M::Error> {
        map.serialize_entry("edges", &Listed(|| axis.edges()))?;
        map.serialize_entry("closed", &axis.is_closed())?;
        for (_, suffix, filled, part) in self.parts() {
            for (name, slot) in OUTSIDE {
                let number = filled.index(&[slot]).map(|index| part(filled.contents(), index));
                map.serialize_entry(&format!("{name}{suffix}"), &number)?;
            }
        }
        Ok(())
    }
}

impl Serialize for Listing<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        match self.counts.axes() {
            [axis] => self.add_axis(axis, &mut map)?,
            axes => map.serialize_entry(
                "axes",
                &Listed(|| (0..axes.len()).map(|axis| Margin(self, axis))),
            )?,
        }
        for (name, _, filled, part) in self.parts() {
            map.serialize_entry(name, &Nested { filled, part, slots: vec![] })?;
        }
        map.end()
    }
}
