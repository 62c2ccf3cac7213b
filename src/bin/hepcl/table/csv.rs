//! A CSV file has few possible readings. Those under which its head is a table with the wanted columns
//! are kept, and must agree on the numbers.

use std::io::{BufRead, BufReader, Read};
use std::slice::from_ref;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use hepcl::histogram::Number;

use super::head::Head;
use super::notation::Mark;
use super::reading::Reading;
use super::rows::{Delimiter, Row, Rows};
use super::{Summary, Wanted, list_columns};

const HEAD_BYTES: u64 = 64 << 10;

/// Hands `visit` the numbers in the wanted columns of each row.
pub fn read_rows(
    text: impl Read,
    wanted: &Wanted,
    mut visit: impl FnMut(&[Number]) -> Result<()>,
) -> Result<Summary> {
    let (mut text, mut head) = (BufReader::with_capacity(HEAD_BYTES as usize, text), vec![]);
    text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    text.by_ref().take(16 * HEAD_BYTES).read_until(b'\n', &mut head)?;
    ensure!(!head.contains(&0), "this is neither a text file nor a .npy file");
    ensure!(!head.trim_ascii().is_empty(), "the file is empty");
    let mut readings = agreed_readings(&head, wanted)?;

    let mut rows = Rows::new(head.chain(text), readings[0].delimiter);
    let (mut numbers, mut others, mut comments, mut first_comment) = (vec![], vec![], 0, None);
    while let Some(row) = rows.next()? {
        if row.line <= readings[0].header {
            continue;
        } else if row.is_comment {
            (comments, first_comment) = (comments + 1, first_comment.or(Some(row.line)));
            continue;
        }
        // The head may not have shown the decimal mark.
        while let Err(error) = readings[0].read(row, &mut numbers) {
            readings.remove(0);
            ensure!(!readings.is_empty(), error);
        }
        if let Some(second) = readings.get(1) {
            match second.read(row, &mut others) {
                Ok(()) => check_agreement(row.line, [(&readings[0], &numbers), (second, &others)])?,
                Err(_) => readings.truncate(1),
            }
        }
        visit(&numbers).with_context(|| format!("line {}", row.line))?;
    }
    let note = first_comment.map(|line| {
        format!("lines that start with `#` are comments: {comments} skipped, from line {line}")
    });
    let label = readings[0].names.get(readings[0].columns[0]).cloned().unwrap_or_default();
    Ok(Summary { label, note })
}

/// They differ in the decimal mark at most.
fn agreed_readings(text: &[u8], wanted: &Wanted) -> Result<Vec<Reading>> {
    let (mut kept, mut failures, format) = (vec![], vec![], wanted.format);
    for &delimiter in format.delimiter.as_ref().map_or(Delimiter::value_variants(), from_ref) {
        let head = Head::new(text, delimiter);
        if head.typical.width() < 2 && format.delimiter.is_none() && delimiter != Delimiter::None {
            continue;
        }
        let skipped = kept.last().map_or(0, |other: &Reading| other.header);
        let is_given = |row: &&Row| Some(row.line) == format.header;
        let headers = match (format.header, head.rows.iter().chain(&head.comments).find(is_given)) {
            (None, _) => {
                Vec::from_iter([None].into_iter().chain(head.headers(wanted, skipped).map(Some)))
            }
            (Some(line @ 1..), None) => bail!("line {line} is blank, or too far down for a header"),
            (_, given) => vec![given],
        };
        for &mark in format.decimal.as_ref().map_or(head.marks(), from_ref) {
            for &header in &headers {
                match Reading::new(&head, mark, header, wanted).map(|own| kept.push(own)) {
                    // A header further down would only hide rows.
                    Ok(()) if header.is_some() => break,
                    Ok(()) => {}
                    // The reading that gets furthest gives the most telling message.
                    Err(error) => {
                        let line = header.map_or(0, |row| row.line);
                        failures.push(((head.numeric.len(), line), error));
                    }
                }
            }
        }
        if head.is_only_delimiter() {
            break;
        }
    }
    let Some(first) = kept.last() else {
        let likeliest = failures.into_iter().rev().max_by_key(|failure| failure.0);
        return Err(likeliest.context("the file has no table")?.1);
    };
    for other in &kept {
        let header = first.header.max(other.header);
        ensure!(
            other.numbers.len() == first.numbers.len(),
            "line {header} may be a header or data; give --header {header} or --header 0"
        );
        for ((line, a), (_, b)) in other.numbers.iter().zip(&first.numbers) {
            check_agreement(*line, [(other, a), (first, b)])?;
        }
    }
    let is_chosen = !wanted.takes_the_other || first.columns.len() == wanted.names.len() + 1;
    let listed = list_columns(&first.names, first.shape.width());
    ensure!(is_chosen, "several columns hold numbers; choose with --column from {listed}");
    let layout = (first.delimiter, first.header);
    kept.retain(|reading| (reading.delimiter, reading.header) == layout);
    Ok(kept)
}

fn check_agreement(line: u64, both: [(&Reading, &[Number]); 2]) -> Result<()> {
    let [a, b] = both.map(|(_, numbers)| numbers.iter().map(|number| number.to_f64().to_bits()));
    if a.eq(b) {
        return Ok(());
    }
    let [a, b] = both.map(|(Reading { delimiter, mark, .. }, numbers)| {
        let flag = match both[0].0.delimiter == both[1].0.delimiter {
            true => format!("--decimal {}", if *mark == Mark::Point { "point" } else { "comma" }),
            false => format!("--delimiter {delimiter:?}").to_lowercase(),
        };
        format!(
            "{}, with {flag}",
            Vec::from_iter(numbers.iter().map(Number::to_string)).join(" and ")
        )
    });
    bail!("line {line} is ambiguous: it may be {a}, or {b}")
}
