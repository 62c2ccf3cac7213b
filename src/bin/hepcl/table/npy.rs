use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use hepcl::files::npy::Array;
use hepcl::half::f16;
use hepcl::histogram::{Number, Sample};
use hepcl::team::{Team, share};
use npyz::{DType, Endianness, Order, TypeChar, TypeStr};

use super::{Columns, Sink, Values, Wanted, find_column, list_columns};

const BATCH_BYTES: u64 = 16 << 20;
/// The rows that become [`Number`]s at a time.
const NUMBER_ROWS: usize = 1 << 14;

/// Calls a generic function with the sample type that a column holds.
macro_rules! with_type {
    ($column:expr, $function:ident$arguments:tt) => {
        match ($column.kind.type_char(), $column.kind.size_field()) {
            (TypeChar::Uint | TypeChar::Bool, 1) => $function::<u8>$arguments,
            (TypeChar::Uint, 2) => $function::<u16>$arguments,
            (TypeChar::Uint, 4) => $function::<u32>$arguments,
            (TypeChar::Uint, 8) => $function::<u64>$arguments,
            (TypeChar::Int, 1) => $function::<i8>$arguments,
            (TypeChar::Int, 2) => $function::<i16>$arguments,
            (TypeChar::Int, 4) => $function::<i32>$arguments,
            (TypeChar::Int, 8) => $function::<i64>$arguments,
            (TypeChar::Float, 2) => $function::<f16>$arguments,
            (TypeChar::Float, 4) => $function::<f32>$arguments,
            (TypeChar::Float, 8) => $function::<f64>$arguments,
            _ => bail!("the array holds `{}`, not integers or floats of up to 64 bits", $column.kind),
        }
    };
}

/// Evenly spaced values in the file.
struct Column {
    name: String,
    kind: TypeStr,
    start: u64,
    stride: u64,
    len: u64,
}

/// Returns the names of the samples' columns, where they have any.
pub fn stream(
    file: &mut File,
    wanted: &Columns,
    team: &dyn Team,
    sink: &mut Sink,
) -> Result<Vec<String>> {
    let array = Array::read(file, Path::new("the array"))?;
    let named = |name: &&str| column(&array, Some(name));
    let samples = match wanted.samples {
        [] => vec![column(&array, None)?],
        names => names.iter().map(named).collect::<Result<_>>()?,
    };
    let (weights, len) = (wanted.weights.as_ref().map(named).transpose()?, samples[0].len);
    ensure!(
        weights.as_ref().is_none_or(|weights| weights.len == len),
        "with --weights, choose the samples with --column"
    );
    let (rows, batch) =
        (share(team, len as usize), (BATCH_BYTES / samples[0].stride.max(1)).max(1) as usize);
    // In words that suit any type's alignment.
    let mut rooms = vec![Vec::<u64>::new(); samples.len()];
    for first in rows.clone().step_by(batch) {
        let rows = first..rows.end.min(first + batch);
        let mut values = vec![];
        for (column, room) in samples.iter().zip(&mut rooms) {
            values.push(with_type!(column, read_values(file, column, &rows, room))?);
        }
        let weights =
            weights.as_ref().map(|column| with_type!(column, read_weights(file, column, &rows)));
        sink(&values, weights.transpose()?.as_deref())?;
    }
    Ok(samples.into_iter().map(|column| column.name).collect())
}

/// As [`super::csv::read_rows`], for the fields of a structured array, or for a matrix that has just the
/// named columns, in their order.
pub fn read_rows(
    file: &mut File,
    wanted: &Wanted,
    mut visit: impl FnMut(&[Number], &[bool]) -> Result<()>,
) -> Result<()> {
    let array = Array::read(file, Path::new("the array"))?;
    let (fields, count) = (field_names(&array.header.dtype()), wanted.names.len());
    let has_optional = wanted.has_optional(&fields);
    let present =
        wanted.optional.iter().zip(&has_optional).filter(|pair| *pair.1).map(|pair| pair.0);
    let names = match array.header.shape() {
        _ if !fields.is_empty() => {
            wanted.names.iter().chain(present).map(|&name| name.into()).collect()
        }
        &[_, width] if width == count as u64 => Vec::from_iter((0..count).map(|at| at.to_string())),
        shape => bail!(
            "an array of shape {shape:?} has neither named fields nor just the {count} columns {}",
            wanted.names.join(", ")
        ),
    };
    let columns =
        names.iter().map(|name| column(&array, Some(name))).collect::<Result<Vec<_>>>()?;
    let (len, mut numbers) = (columns[0].len as usize, vec![]);
    for first in (0..len).step_by(NUMBER_ROWS) {
        let rows = first..len.min(first + NUMBER_ROWS);
        let mut batch = vec![];
        for column in &columns {
            batch.push(with_type!(column, read_numbers(file, column, &rows))?);
        }
        for row in rows {
            numbers.clear();
            numbers.extend(batch.iter().map(|column| column[row - first]));
            visit(&numbers, &has_optional).with_context(|| format!("row {row}"))?;
        }
    }
    Ok(())
}

fn field_names(dtype: &DType) -> Vec<String> {
    let DType::Record(fields) = dtype else { return vec![] };
    fields.iter().map(|field| field.name.clone()).collect()
}

/// A field of a structured array, a column of a matrix, or with no name all values.
fn column(array: &Array, wanted: Option<&str>) -> Result<Column> {
    let Array { header, start, item_bytes } = array;
    let (mut name, len) = (wanted.unwrap_or_default().to_owned(), header.len());
    let (dtype, skipped, stride, len) = match (header.dtype(), wanted, header.shape()) {
        (DType::Record(fields), wanted, _) => {
            let names = field_names(&header.dtype());
            let choose =
                || format!("choose a field with --column from {}", list_columns(&names, 0));
            let wanted = wanted.or((names.len() == 1).then_some("0")).with_context(choose)?;
            let index = find_column(wanted, &names, names.len())?;
            name = names[index].clone();
            let skipped: usize =
                fields[..index].iter().filter_map(|field| field.dtype.num_bytes()).sum();
            (fields[index].dtype.clone(), skipped as u64, *item_bytes, len)
        }
        (dtype, None, _) | (dtype, Some("0"), [] | [_]) => (dtype, 0, *item_bytes, len),
        (dtype, Some(wanted), &[rows, columns]) => {
            let index = find_column(wanted, &[], columns as usize)? as u64;
            match header.order() {
                Order::C => (dtype, index * item_bytes, columns * item_bytes, rows),
                Order::Fortran => (dtype, index * rows * item_bytes, *item_bytes, rows),
            }
        }
        (_, Some(wanted), shape) => {
            bail!("an array of shape {shape:?} has no column `{wanted}`")
        }
    };
    let DType::Plain(kind) = dtype else { bail!("`{name}` is not a column of single numbers") };
    Ok(Column { name, kind, start: start + skipped, stride, len })
}

fn read_values<'a, T: Sample>(
    file: &mut File,
    column: &Column,
    rows: &Range<usize>,
    room: &'a mut Vec<u64>,
) -> Result<Box<dyn Values + 'a>> {
    room.resize((rows.len() * size_of::<T>()).div_ceil(size_of::<u64>()), 0);
    let values = &mut bytemuck::cast_slice_mut::<_, T>(room)[..rows.len()];
    read(file, column, rows.start, values)?;
    Ok(Box::new(&*values))
}

fn read_numbers<T: Sample>(
    file: &mut File,
    column: &Column,
    rows: &Range<usize>,
) -> Result<Vec<Number>> {
    let mut values = vec![T::zeroed(); rows.len()];
    read(file, column, rows.start, &mut values)?;
    Ok(values.into_iter().map(T::into).collect())
}

fn read_weights<T: Sample>(
    file: &mut File,
    column: &Column,
    rows: &Range<usize>,
) -> Result<Vec<f64>> {
    let mut weights = vec![T::zeroed(); rows.len()];
    read(file, column, rows.start, &mut weights)?;
    let weights: Vec<_> = weights.into_iter().map(|weight| weight.widened()).collect();
    match weights.iter().position(|weight| !weight.is_finite()) {
        Some(index) => bail!("the weight in row {} is not finite", rows.start + index),
        None => Ok(weights),
    }
}

fn read<T: Sample>(file: &mut File, column: &Column, first: usize, values: &mut [T]) -> Result<()> {
    let (size, stride, count) = (size_of::<T>(), column.stride as usize, values.len());
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(values);
    file.seek(SeekFrom::Start(column.start + first as u64 * column.stride))?;
    if stride == size {
        file.read_exact(bytes)?;
    } else {
        let mut rows = vec![0; (count - 1) * stride + size];
        file.read_exact(&mut rows)?;
        bytes
            .chunks_exact_mut(size)
            .zip(rows.chunks(stride))
            .for_each(|(value, row)| value.copy_from_slice(&row[..size]));
    }
    if ![Endianness::of_machine(), Endianness::Irrelevant].contains(&column.kind.endianness()) {
        bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
    }
    Ok(())
}
