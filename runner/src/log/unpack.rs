//! Turns a compressed log, a workbook or a Parquet file into text, in a temporary file.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use anyhow::{Context, Result, anyhow, bail, ensure};
use calamine::{DataRef, DataType, Reader, Xlsx};
use flate2::read::MultiGzDecoder;
use itertools::Itertools;
use jiff::Timestamp;
use parquet::basic::LogicalType;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;

use super::tally::list;
use super::{MAX_COLUMNS, MAX_ROWS};

/// A file may expand to this many bytes plus so many times its size. Logs expand some 5 to 50
/// times, and files that are made to fill a disk a thousand.
const FREE_BYTES: u64 = 64 << 20;
const MAX_EXPANSION: u64 = 100;

/// The text in `file`, if it is packed.
pub(super) fn unpack(mut file: &File, sheet: Option<&str>) -> Result<Option<File>> {
    let mut start = Vec::new();
    file.rewind()?;
    file.take(5).read_to_end(&mut start)?;
    file.rewind()?;
    let (kind, write): (_, fn(&File, Option<&str>, &mut Text) -> _) = match start[..] {
        [0x1f, 0x8b, ..] => ("a compressed file", gzip),
        [b'P', b'K', 3, 4, _] => ("an xlsx workbook", workbook),
        [b'P', b'A', b'R', b'1', 0x15] => ("a Parquet file", parquet),
        _ => return Ok(None),
    };
    let mut text = Text {
        file: BufWriter::new(tempfile::tempfile()?),
        room: FREE_BYTES + MAX_EXPANSION * file.metadata()?.len(),
    };
    write(file, sheet, &mut text).with_context(|| format!("cannot read it as {kind}"))?;
    Ok(Some(text.file.into_inner()?))
}

/// The unpacked text, and how many more bytes it may have.
struct Text {
    file: BufWriter<File>,
    room: u64,
}

fn too_large() -> io::Error {
    io::Error::other(format!(
        "it expands past the limit of {} MiB plus {MAX_EXPANSION} times its size; unpack it yourself",
        FREE_BYTES >> 20
    ))
}

impl Write for Text {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.room = self
            .room
            .checked_sub(bytes.len() as u64)
            .ok_or_else(too_large)?;
        self.file.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn gzip(file: &File, _: Option<&str>, text: &mut Text) -> Result<()> {
    io::copy(&mut MultiGzDecoder::new(file), text)?;
    Ok(())
}

fn workbook(file: &File, sheet: Option<&str>, text: &mut Text) -> Result<()> {
    // The workbook's strings are held in memory, and the sizes that an archive states may be false.
    let (mut archive, mut room) = (zip::ZipArchive::new(BufReader::new(file))?, text.room);
    for index in 0..archive.len() {
        let size = io::copy(
            &mut archive.by_index(index)?.take(room + 1),
            &mut io::sink(),
        )?;
        room = room.checked_sub(size).ok_or_else(too_large)?;
    }
    let mut book = Xlsx::new(archive.into_inner())?;
    let mut sheets = book.sheet_names();
    sheets.retain(|name| {
        let cells = book.worksheet_cells_reader(name);
        cells.is_ok_and(|mut cells| matches!(cells.next_cell(), Ok(Some(_))))
    });
    let wanted = sheets
        .iter()
        .filter(|name| sheet.is_none_or(|it| it.eq_ignore_ascii_case(name)));
    let Ok(name) = wanted.exactly_one() else {
        ensure!(!sheets.is_empty(), "it has no cells");
        bail!("name one of its sheets with --sheet: {}", list(&sheets));
    };
    let mut cells = book.worksheet_cells_reader(name)?;
    let mut csv = csv::WriterBuilder::new().flexible(true).from_writer(text);
    // A sheet leaves out its empty cells, so each row is as wide as any before it.
    let (mut row, mut present) = (Vec::<String>::new(), None);
    while let Some(cell) = cells.next_cell()? {
        let (number, column) = (cell.get_position().0, cell.get_position().1 as usize);
        if present.replace(number).is_some_and(|last| last != number) {
            csv.write_record(row.iter_mut().map(std::mem::take))?;
        }
        if !cell.get_value().is_empty() {
            ensure!(
                column < MAX_COLUMNS,
                "it has more than the limit of {MAX_COLUMNS} columns"
            );
            row.resize(row.len().max(column + 1), String::new());
            row[column] = cell_text(cell.get_value());
        }
    }
    csv.write_record(row)?;
    Ok(csv.flush()?)
}

fn cell_text(cell: &DataRef) -> String {
    match cell {
        // A time of day or a duration counts from no date.
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let ms = (time.as_f64() * 86_400e3).round() as u64;
            format!(
                "{}:{:02}:{:02}.{:03}",
                ms / 3_600_000,
                ms / 60_000 % 60,
                ms / 1000 % 60,
                ms % 1000
            )
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, ms) = time.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{ms:03}")
                .replace(".000", "")
        }
        other => calamine::Data::from(other.clone()).to_string(),
    }
}

fn parquet(file: &File, _: Option<&str>, text: &mut Text) -> Result<()> {
    let reader = SerializedFileReader::new(file.try_clone()?)?;
    let (about, groups) = (
        reader.metadata().file_metadata(),
        reader.metadata().row_groups(),
    );
    ensure!(
        about.num_rows() as u64 <= MAX_ROWS && about.schema_descr().num_columns() <= MAX_COLUMNS,
        "it has more than the limit of {MAX_ROWS} rows or {MAX_COLUMNS} columns"
    );
    let sizes = groups.iter().flat_map(|group| group.columns());
    let size = sizes
        .map(|column| column.uncompressed_size() as u64)
        .fold(0, u64::saturating_add);
    // Each cell takes a byte and a separator at least.
    let cells = about.num_rows() as u64 * about.schema_descr().num_columns() as u64;
    ensure!(size.max(2 * cells) <= text.room, too_large());
    let columns = about.schema().get_fields();
    let mut csv = csv::Writer::from_writer(text);
    csv.write_record(columns.iter().map(|column| column.name()))?;
    let copy = || {
        for row in reader.get_row_iter(None)? {
            for ((_, field), column) in row?.into_columns().into_iter().zip(columns) {
                let kind = column.get_basic_info().logical_type_ref();
                csv.write_field(field_text(
                    field,
                    matches!(kind, Some(LogicalType::Timestamp(_))),
                )?)?;
            }
            csv.write_record(None::<&[u8]>)?;
        }
        Ok(csv.flush()?)
    };
    // The crate panics at some damaged pages and rare types.
    let copied = std::panic::catch_unwind(std::panic::AssertUnwindSafe(copy));
    copied.map_err(|_| anyhow!("it is damaged, or has a rare type of column"))?
}

fn field_text(field: Field, is_stamp: bool) -> Result<String> {
    Ok(match field {
        Field::Null => String::new(),
        Field::Str(text) => text,
        Field::Long(nanos) if is_stamp => Timestamp::from_nanosecond(nanos.into())?.to_string(),
        Field::TimestampMicros(micros) => Timestamp::from_microsecond(micros)?.to_string(),
        Field::TimestampMillis(millis) => Timestamp::from_millisecond(millis)?.to_string(),
        other => other.to_string(),
    })
}
