//! Columns in memory, written down as the CSV that the reader of logs takes.

use anyhow::{Result, ensure};

use crate::log::{Columns, Format, Reading, Separator};

/// An empty cell would do, but a row of them is taken for a spreadsheet's spacing.
const MISSING: &[u8] = b"NaN";

/// One value of a row.
#[derive(Clone, Copy)]
pub enum Cell<'a> {
    /// NaN is missing.
    Double(f64),
    /// The same, written with no more digits than it has.
    Single(f32),
    /// A whole number.
    Integer(i64),
    /// A label or a time. An empty one is missing.
    Text(&'a str),
}

impl Cell<'_> {
    /// Its value, unless it is text.
    pub(super) fn number(&self) -> Option<f32> {
        match *self {
            Self::Double(x) => Some(x as f32),
            Self::Single(x) => Some(x),
            Self::Integer(x) => Some(x as f32),
            Self::Text(_) => None,
        }
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Double(x) => out.extend_from_slice(zmij::Buffer::new().format(x).as_bytes()),
            Self::Single(x) => out.extend_from_slice(zmij::Buffer::new().format(x).as_bytes()),
            Self::Integer(x) => out.extend_from_slice(itoa::Buffer::new().format(x).as_bytes()),
            Self::Text("") => out.extend_from_slice(MISSING),
            Self::Text(text) => {
                out.push(b'"');
                for byte in text.bytes() {
                    match byte {
                        b'"' => out.extend_from_slice(b"\"\""),
                        // A row stays on one line.
                        _ if byte.is_ascii_control() => out.push(b' '),
                        _ => out.push(byte),
                    }
                }
                out.push(b'"');
            }
        }
    }
}

/// Writes one line.
pub(super) fn write_row<'a>(cells: impl Iterator<Item = Cell<'a>>, out: &mut Vec<u8>) {
    for (index, cell) in cells.enumerate() {
        if index > 0 {
            out.push(b',');
        }
        cell.write(out);
    }
    out.push(b'\n');
}

/// Says in `format` how rows are written here, so that nothing is guessed.
pub(super) fn describe(format: &mut Format) {
    (format.header, format.separator) = (Some(1), Some(Separator::Comma));
}

/// A column of one kind of [`Cell`].
#[allow(missing_docs)]
pub enum Cells {
    Doubles(Vec<f64>),
    Singles(Vec<f32>),
    Integers(Vec<i64>),
    Texts(Vec<String>),
}

impl Cells {
    fn len(&self) -> usize {
        match self {
            Self::Doubles(cells) => cells.len(),
            Self::Singles(cells) => cells.len(),
            Self::Integers(cells) => cells.len(),
            Self::Texts(cells) => cells.len(),
        }
    }

    fn get(&self, row: usize) -> Cell<'_> {
        match self {
            Self::Doubles(cells) => Cell::Double(cells[row]),
            Self::Singles(cells) => Cell::Single(cells[row]),
            Self::Integers(cells) => Cell::Integer(cells[row]),
            Self::Texts(cells) => Cell::Text(&cells[row]),
        }
    }
}

/// Columns and their names.
pub struct Table(pub Vec<(String, Cells)>);

impl Table {
    pub(super) fn rows(&self) -> Result<usize> {
        ensure!(!self.0.is_empty(), "the table has no columns");
        let (first, rows) = (&self.0[0].0, self.0[0].1.len());
        for (name, cells) in &self.0 {
            let count = cells.len();
            ensure!(
                count == rows,
                "column `{name}` has {count} rows, but `{first}` has {rows}"
            );
        }
        Ok(rows)
    }

    /// The readings of each row in turn, if `columns` ask for nothing but plain numbers and all of
    /// those are there. Reading them from CSV would give the same, in longer than the model takes.
    pub(super) fn plain_readings(&self, columns: &Columns) -> Option<Vec<f32>> {
        let names: Vec<&str> = self.0.iter().map(|(name, _)| name.as_str()).collect();
        let places = plain_places(columns, &names)?;
        let mut readings = vec![0.0; self.rows().ok()? * places.len()];
        for (index, &place) in places.iter().enumerate() {
            let column = readings.iter_mut().skip(index).step_by(places.len());
            for (row, reading) in column.enumerate() {
                *reading = self.0[place].1.get(row).number()?;
            }
        }
        readings.iter().all(|x| x.is_finite()).then_some(readings)
    }

    pub(super) fn to_csv(&self) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        write_row(self.0.iter().map(|(name, _)| Cell::Text(name)), &mut out);
        for row in 0..self.rows()? {
            write_row(self.0.iter().map(|(_, cells)| cells.get(row)), &mut out);
        }
        Ok(out)
    }
}

/// Where each reading is among `names`, if `columns` ask for nothing but plain numbers.
pub(super) fn plain_places(columns: &Columns, names: &[&str]) -> Option<Vec<usize>> {
    let plain = Columns {
        readings: columns.readings.clone(),
        width: columns.width,
        ..Columns::default()
    };
    let place = |reading: &Reading| {
        let mut named = (0..names.len()).filter(|&at| names[at] == reading.column.name);
        (named.next()).filter(|_| named.next().is_none() && reading.test.is_none())
    };
    (plain == *columns).then(|| plain.readings.iter().map(place).collect())?
}
