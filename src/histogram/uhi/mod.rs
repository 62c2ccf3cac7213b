//! The JSON form of the Unified Histogram Interface: <https://uhi.readthedocs.io/en/latest/serialization.html>.

mod axes;
mod storage;

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::ser::Formatter;

use self::axes::{AxisForm, WriterInfo};
use self::storage::{ReadStorage, WrittenStorage};
use super::axis::Metadata;
use super::binning::Binning;
use super::{Axis, Filled, Slot, slots};
use crate::error::ensure;
use crate::{Error, Result, files};

const SCHEMA: u32 = 1;
const CANCELLED: &str = "cancelled";

#[derive(Serialize, Deserialize)]
struct Document<S> {
    uhi_schema: u32,
    #[serde(default)]
    writer_info: WriterInfo,
    #[serde(default)]
    metadata: Metadata,
    axes: Vec<AxisForm>,
    storage: S,
}

/// JSON has no NaN, so serde writes `null`. Python's readers want its name.
struct NamedNan;

impl Formatter for NamedNan {
    fn write_null<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b"NaN")
    }
}

impl Filled {
    /// As UHI's JSON, which `hist` and boost-histogram open. NaN counts as overflow there.
    ///
    /// # Errors
    /// As [`Axis::check_for_uhi`].
    pub fn to_uhi(&self) -> Result<String> {
        let mut bytes = vec![];
        write(&self.document()?, &mut bytes).expect("memory takes all JSON");
        Ok(String::from_utf8(bytes).expect("JSON is UTF-8"))
    }

    /// Writes [`Self::to_uhi`] to a file, whole or not at all.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let (path, document) = (path.as_ref(), self.document()?);
        files::replace_with(path, |file| {
            write(&document, BufWriter::new(file)).map_err(Error::io(path))
        })
    }

    fn document(&self) -> Result<Document<WrittenStorage>> {
        let mut axes = self.axes().iter().map(AxisForm::new).collect::<Result<Vec<_>>>()?;
        let places =
            Vec::from_iter(self.axes().iter().zip(&axes).map(|(axis, form)| form.places(axis)));
        let shape = Vec::from_iter(axes.iter().map(AxisForm::len));
        let mut stride = self.contents.len();
        for (axis, form) in self.axes().iter().zip(&mut axes) {
            let (slots, block) = (axis.slots(), stride);
            stride /= slots.len();
            if let Some(nan) = slots::index(&[slots], &[Slot::Nan]) {
                let firsts = (nan * stride..self.contents.len()).step_by(block);
                let indices = firsts.flat_map(|first| first..first + stride);
                form.note_nan(indices.map(|index| self.contents.weight(index)).sum());
            }
        }
        let contents = self
            .contents
            .gathered(shape.iter().product(), |index| translated(index, &places, &shape));
        let mut info = Metadata::from([("version".into(), env!("CARGO_PKG_VERSION").into())]);
        if let cancelled @ [_, ..] = &contents.cancelled()[..] {
            // UHI allows only strings, numbers and booleans here.
            info.insert(CANCELLED.into(), serde_json::json!(cancelled).to_string().into());
        }
        Ok(Document {
            uhi_schema: SCHEMA,
            writer_info: [(axes::WRITER.into(), info)].into(),
            metadata: self.metadata.clone(),
            axes,
            storage: WrittenStorage { contents, shape },
        })
    }

    /// From UHI's JSON of one histogram, dense or sparse. Flow bins that it lacks are empty.
    ///
    /// # Errors
    /// If it is anything else, or has a circular axis.
    pub fn from_uhi(json: &str) -> Result<Self> {
        Self::from_document(parse(json)?)
    }

    /// From UHI's JSON of several histograms by name.
    pub fn all_from_uhi(json: &str) -> Result<BTreeMap<String, Self>> {
        let documents = parse::<BTreeMap<String, _>>(json)?.into_iter();
        documents.map(|(name, document)| Ok((name, Self::from_document(document)?))).collect()
    }

    /// Reads a file as [`Self::from_uhi`] does.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let json = std::fs::read_to_string(path).map_err(Error::io(path))?;
        Self::from_uhi(&json)
            .map_err(|error| Error::Invalid(format!("{}: {error}", path.display())))
    }

    fn from_document(document: Document<ReadStorage>) -> Result<Self> {
        let Document { uhi_schema, metadata, axes: forms, storage, writer_info } = document;
        ensure!(
            uhi_schema == SCHEMA,
            "the histogram has UHI's schema {uhi_schema}, but this version of hepcl reads {SCHEMA}"
        );
        ensure!(!forms.is_empty(), "a histogram needs an axis");
        let axes = forms.iter().map(AxisForm::axis).collect::<Result<Vec<Axis>>>()?;
        let binning = Binning { axes, channels: 1 }.checked()?;
        let places =
            Vec::from_iter(binning.axes.iter().zip(&forms).map(|(axis, form)| form.slots(axis)));
        let lengths = Vec::from_iter(super::binning::lengths(&binning.axes));
        let cancelled =
            writer_info.get(axes::WRITER).and_then(|info| info.get(CANCELLED)?.as_str());
        let cancelled = cancelled.map_or(Ok(vec![]), parse)?;
        let (contents, indices) =
            storage.contents(&Vec::from_iter(forms.iter().map(AxisForm::len)), &cancelled)?;
        let contents = contents
            .gathered(binning.slots(), |entry| translated(indices[entry], &places, &lengths));
        let mut filled = Self::new(binning.axes, contents)?;
        filled.metadata = metadata;
        Ok(filled)
    }
}

/// An index into an array of `shape`, from one into another array. Along each axis, `places` gives the
/// new place of each old one.
fn translated(mut index: usize, places: &[Vec<usize>], shape: &[usize]) -> usize {
    let (mut result, mut stride) = (0, 1);
    for (places, len) in places.iter().zip(shape).rev() {
        result += stride * places[index % places.len()];
        (index, stride) = (index / places.len(), stride * len);
    }
    result
}

fn write(document: &impl Serialize, mut out: impl Write) -> io::Result<()> {
    document.serialize(&mut serde_json::Serializer::with_formatter(&mut out, NamedNan))?;
    out.flush()
}

/// Python writes `NaN` and `Infinity`, which JSON5 has.
fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T> {
    json5::from_str(json)
        .map_err(|error| Error::Invalid(format!("this is not UHI's JSON: {error}")))
}
