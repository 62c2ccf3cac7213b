use anyhow::{Context, Result, ensure};
use hepcl::histogram::Number;

use super::head::Head;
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
    /// The line and the numbers of each row of data in the head.
    pub numbers: Vec<(u64, Vec<Number>)>,
}

impl Reading {
    /// It fails unless `head` is then a table with the wanted columns. A header that does not fit that
    /// is a title, and gives no names.
    pub fn new(head: &Head, mark: Mark, header: Option<&Row>, wanted: &Wanted) -> Result<Self> {
        let named = header.filter(|row| row.fits(&head.typical));
        let names = Vec::from_iter(named.into_iter().flat_map(Row::cells).map(String::from));
        let (shape, header) = (named.unwrap_or(&head.typical), header.map_or(0, |row| row.line));
        let (delimiter, width) = (head.delimiter, shape.width());
        let find = |name: &&str| find_column(name, &names, width);
        let mut columns = wanted.names.iter().map(find).collect::<Result<Vec<_>>>()?;
        columns.extend(wanted.optional.iter().filter_map(|name| find(name).ok()));
        if wanted.takes_the_other {
            let others = head.numeric.iter().copied().filter(|column| !columns.contains(column));
            let others = if width > 1 { others.collect() } else { vec![0] };
            let listed = list_columns(&names, width);
            ensure!(!others.is_empty(), "no column holds numbers; there are {listed}");
            columns = [others, columns].concat();
        }
        let shape = shape.clone();
        let mut own = Self { delimiter, mark, header, names, shape, columns, numbers: vec![] };
        for mut row in head.rows.iter().filter(|row| row.line > header).cloned() {
            // A row that is cut short is a fault to report later, and no reason for another reading.
            if own.columns.iter().all(|&column| column < row.width()) {
                row.widen(width);
            }
            let mut numbers = vec![];
            own.read(&row, &mut numbers)?;
            own.numbers.push((row.line, numbers));
        }
        Ok(own)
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
