//! Opens a log for a model that exists, to be read a row at a time.

use anyhow::{Context, Result};

use super::args::Format;
use super::bind::{Binding, Purpose};
use super::clock::Clock;
use super::columns::{Columns, Test};
use super::layout::Layout;
use super::lines::Lines;
use super::rows::Rows;
use super::source::Source;
use super::table::{Table, grow_sample, layout_of};

/// Rows of a stream that may pass before its columns are given up for lost.
const PATIENCE: usize = 20;

/// The rows of `source` as `columns` read them. `given` holds the flags for this log; what they
/// leave open is found from the log, and failing that is as it was in training.
pub(crate) fn follow(
    source: Source,
    columns: &Columns,
    given: &Format,
    purpose: Purpose,
) -> Result<Rows> {
    let name = source.name.clone();
    open(source, columns, given, purpose).context(name)
}

fn open(source: Source, columns: &Columns, given: &Format, purpose: Purpose) -> Result<Rows> {
    let trained = &columns.format;
    let format = Format {
        missing: [&given.missing[..], &trained.missing].concat(),
        encoding: given.encoding.clone().or(trained.encoding.clone()),
        expected_name: columns
            .readings
            .last()
            .map(|reading| reading.column.name.clone()),
        ..given.clone()
    };
    let as_trained = Format {
        separator: given.separator.or(trained.separator),
        header: given.header.or(trained.header),
        names: if given.names.is_empty() {
            trained.names.clone()
        } else {
            given.names.clone()
        },
        ..format.clone()
    };
    let attempt = |lines: &Lines, format: &Format| {
        let layout = layout_of(lines, format)?;
        let binding = Binding::new(columns, &layout, purpose)?;
        anyhow::Ok((layout, binding))
    };
    let find = |lines: &Lines| {
        // Names outrank places, and with places alone the flags of training know more than a guess.
        match attempt(lines, &format) {
            Ok(found) if !found.1.by_place => Ok(found),
            found if as_trained == format => found,
            found => attempt(lines, &as_trained).or(found),
        }
    };

    let (name, is_stream) = (source.name.clone(), source.is_stream());
    let mut lines = source.into_lines(&format)?;
    while grow_sample(&mut lines)? {
        // A stream may be slow, so its first row must be answered without waiting for a second.
        let is_settled = is_stream
            && match find(&lines) {
                Ok((layout, binding)) => is_convincing(&layout, &binding, columns),
                Err(_) => {
                    layout_of(&lines, &format).is_ok_and(|layout| layout.rows_seen > PATIENCE)
                }
            };
        if is_settled {
            break;
        }
    }
    let (layout, binding) = find(&lines)?;
    let table = Table::new(&name, lines, layout, &format, trained.decimal);
    let clock = binding.time.map(|column| {
        let mut clock = Clock::new(&table, column, binding.date, given);
        clock.assume(columns);
        clock
    });
    let note = (binding.by_place && !columns.headerless).then(|| {
        format!("{name} has no header, so its columns are taken in the order of the model's log")
    });
    let mut rows = Rows::new(table, columns, binding, clock);
    rows.notes.extend(note);
    Ok(rows)
}

/// Whether the lines so far end in a row of the table, and not in a title that looks like one.
fn is_convincing(layout: &Layout, binding: &Binding, columns: &Columns) -> bool {
    let places = columns.readings.iter().zip(&binding.readings);
    let mut numeric = places
        .filter(|(reading, _)| !matches!(reading.test, Some(Test::Equals(_) | Test::Marks(_))));
    let fits = if binding.by_place {
        numeric.all(|(_, &column)| layout.valued[column])
            && layout.valued.iter().filter(|&&valued| valued).count()
                >= binding.readings.len().min(2)
    } else {
        binding.readings.iter().all(|&column| column < layout.usual)
    };
    (layout.rows_seen > 0 && fits) || layout.rows_seen > PATIENCE
}
