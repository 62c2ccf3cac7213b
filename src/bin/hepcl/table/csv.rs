//! A CSV file has few possible readings. Those under which its head has the wanted numbers must
//! agree on them.

use std::collections::HashMap;
use std::io::{BufReader, Read};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use hepcl::histogram::Number;

use super::reading::Reading;
use super::rows::{self, Delimiter};
use super::totals::Totals;
use super::{Summary, Wanted, list_columns, notation};

const HEAD_BYTES: u64 = 64 << 10;
const HEADER_HINT: &str = "; if the data start further down, give --header LINE";
const TABLE_HINT: &str = "; if a second table starts there, give each its own file";

/// Hands `visit` the numbers in the wanted columns of each row, and which optional ones there are.
pub fn read_rows(
    text: impl Read,
    wanted: &Wanted,
    mut visit: impl FnMut(&[Number], &[bool]) -> Result<()>,
) -> Result<Summary> {
    let (mut text, mut head) = (BufReader::with_capacity(HEAD_BYTES as usize, text), vec![]);
    text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    rows::finish_line(&mut text.by_ref().take(16 * HEAD_BYTES), &mut head)?;
    ensure!(!head.contains(&0), "this is neither a text file nor a .npy file");
    let reading = agreed_reading(&head, wanted)?;
    let (header, width) = (reading.header, reading.shape.width());
    let (columns, listed) = (reading.columns(wanted)?, list_columns(&reading.names, width));
    let is_chosen = !wanted.takes_the_other || columns.len() == wanted.names.len() + 1;
    ensure!(is_chosen, "no single column holds the numbers; choose with --column from {listed}");
    let is_inferred = wanted.format.header.is_none() && !wanted.is_named_in(&reading.shape, width);
    if is_inferred && let Some(line) = reading.doubtful_line(&columns) {
        bail!("line {line} may be a header or data; give --header {line} or --header 0");
    }

    let (mut marks, mut numbers, mut comments) = (reading.marks(&columns, wanted), vec![], None);
    let has_optional = wanted.has_optional(&reading.names);
    let mut totals = (!wanted.format.all_rows).then(Totals::default);
    rows::for_each(head.chain(text), reading.delimiter, |row| {
        let (line, cells) = (row.line, row.width());
        if line > header && row.is_comment {
            comments.get_or_insert((line, 0)).1 += 1;
        } else if line > header {
            let hint = if numbers.is_empty() { HEADER_HINT } else { "" };
            numbers.clear();
            for cell in columns.iter().map(|&column| row.cell(column)) {
                let is_optional = numbers.len() >= wanted.required(&columns);
                numbers.push(match notation::agreed_value(&mut marks, &cell, line)? {
                    Some(number) => number,
                    None if is_optional => f64::NAN.into(),
                    None if hint.is_empty() && row.filled() > 1 && !row.has_number() => {
                        bail!("line {line} has no numbers{TABLE_HINT}")
                    }
                    None => bail!("line {line}: `{cell}` is not a number{hint}"),
                });
            }
            totals.iter_mut().try_for_each(|totals| totals.check(row, &numbers))?;
            let fits = row.fits(&reading.shape);
            ensure!(fits, "line {line}: there are {cells} cells, but {width} columns{hint}");
            visit(&numbers, &has_optional).with_context(|| format!("line {line}"))?;
        }
        Ok(())
    })?;
    totals.map_or(Ok(()), Totals::check_end)?;
    let start = (is_inferred && header > 1)
        .then(|| format!("the data are taken to start below line {header}; --header LINE decides"));
    let comments = comments.map(|(line, count)| {
        format!("lines that start with `#` are comments: {count} skipped, from line {line}")
    });
    let note = start.into_iter().chain(comments).reduce(|a, b| format!("{a}; {b}"));
    let name = |&column: &usize| reading.names.get(column).cloned().unwrap_or_default();
    Ok(Summary { names: columns.iter().map(name).collect(), note })
}

/// If none has the wanted numbers, the one with the most numeric columns, whose fault says most.
fn agreed_reading(head: &[u8], wanted: &Wanted) -> Result<Reading> {
    let (mut readings, mut seen, mut first_data) = (vec![], HashMap::new(), u64::MAX);
    let given = wanted.format.delimiter.as_slice();
    for &delimiter in if given.is_empty() { Delimiter::value_variants() } else { given } {
        let own = Reading::new(head, delimiter, wanted);
        let fewest_columns = if given.is_empty() && delimiter != Delimiter::None { 2 } else { 1 };
        // What one reading has as data, no other may skip as a title.
        if own.shape.width() < fewest_columns || own.header > first_data {
            continue;
        }
        let data = own.rows.iter().find(|row| own.is_data(row));
        first_data = data.map_or(first_data, |row| row.line.min(first_data));
        let flag = format!("--delimiter {delimiter:?}").to_lowercase();
        let rows = own.numbers(wanted);
        for (line, numbers) in rows.iter().flatten() {
            let (other, its_flag) = &*seen.entry(*line).or_insert((numbers.clone(), flag.clone()));
            let both = format_args!("{other}, with {its_flag}, or {numbers}, with {flag}");
            ensure!(other == numbers, "line {line} is ambiguous: it may be {both}");
        }
        let merit = (rows.map(|rows| rows.len()), own.numeric.len());
        if readings.push_mut((merit, own)).1.is_final() {
            break;
        }
    }
    let best = readings.into_iter().max_by_key(|(merit, _)| *merit);
    Ok(best.context("the file is empty, or --header is too far down")?.1)
}
