use anyhow::{Context, Result, bail, ensure};
use hepcl::histogram::Number;

use super::notation::{Mark, is_number};
use super::rows::{Delimiter, Row};
use super::{Wanted, find_column, list_columns};

/// One way to read a CSV file: a delimiter, a decimal mark and a header.
pub struct Reading {
    pub delimiter: Delimiter,
    pub mark: Mark,
    /// Its line, or 0 for none.
    pub header: u64,
    pub names: Vec<String>,
    /// The row that every other must fit.
    pub shape: Row,
    pub columns: Vec<usize>,
}

impl Reading {
    /// A header that does not fit the `typical` row is a title, and gives no names.
    pub fn new(
        delimiter: Delimiter,
        mark: Mark,
        header: Option<&Row>,
        typical: &Row,
        numeric: &[usize],
        wanted: &Wanted,
    ) -> Result<Self> {
        let named = header.filter(|row| row.fits(typical));
        let names = Vec::from_iter(named.into_iter().flat_map(Row::cells).map(String::from));
        let shape = named.unwrap_or(typical).clone();
        let find = |name: &&str| find_column(name, &names, shape.width());
        let mut columns = wanted.names.iter().map(find).collect::<Result<Vec<_>>>()?;
        columns.extend(wanted.optional.iter().filter_map(|name| find(name).ok()));
        if wanted.takes_the_other {
            let others = numeric.iter().copied().filter(|column| !columns.contains(column));
            match (Vec::from_iter(others), shape.width()) {
                (_, ..=1) => columns.insert(0, 0),
                (others, _) if !others.is_empty() => columns = [others, columns].concat(),
                (_, width) => {
                    bail!("no column holds numbers; there are {}", list_columns(&names, width))
                }
            }
        }
        Ok(Self {
            delimiter,
            mark,
            header: header.map_or(0, |row| row.line),
            names,
            shape,
            columns,
        })
    }

    /// The line and the numbers of each row of data. One that is only cut short is a fault to report
    /// later, and no reason to prefer another reading.
    pub fn numbers_in(&self, rows: &[Row]) -> Result<Vec<(u64, Vec<Number>)>> {
        let read = |row: &Row| {
            let (mut whole, mut numbers) = (row.clone(), vec![]);
            if self.columns.iter().all(|&column| column < row.width()) {
                whole.widen(self.shape.width());
            }
            self.read(&whole, &mut numbers).map(|()| (row.line, numbers))
        };
        rows[rows.partition_point(|row| row.line <= self.header)..].iter().map(read).collect()
    }

    /// Replaces `numbers` by those in the columns of `row`.
    pub fn read(&self, row: &Row, numbers: &mut Vec<Number>) -> Result<()> {
        let (line, width) = (row.line, self.shape.width());
        let is_header = || line > self.header + 1 && row.filled() > 1 && !row.has_number();
        ensure!(
            row.fits(&self.shape),
            "line {line}: there are {} cells, but {width} columns",
            row.width()
        );
        numbers.clear();
        for cell in self.columns.iter().map(|&column| row.cell(column)) {
            numbers.push(self.mark.value(&cell).with_context(|| match is_number(&cell) {
                true => format!("line {line}: `{cell}` has another decimal mark than the rest of the file"),
                _ if is_header() => format!("line {line} has no numbers; if a second table starts there, give each its own file"),
                _ => format!("line {line}: `{cell}` is not a number"),
            })?);
        }
        Ok(())
    }
}
