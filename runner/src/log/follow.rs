//! Opens a log for a model that exists, to be read a row at a time.

use anyhow::{Context, Result};

use super::args::Format;
use super::bind::{Binding, Purpose};
use super::clock::Clock;
use super::columns::{Columns, Test, Time};
use super::gather::{Form, Long};
use super::layout::Layout;
use super::lines::Lines;
use super::rows::Rows;
use super::source::Source;
use super::survey::Survey;
use super::table::{Table, grow_sample, layout_of, layout_of_file};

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
    let (name, trained) = (source.name.clone(), &columns.format);
    let values = given.values.clone().or(trained.values.clone());
    let last = columns
        .readings
        .last()
        .map(|reading| reading.column.name.clone());
    let format = Format {
        missing: [&given.missing[..], &trained.missing].concat(),
        encoding: given.encoding.clone().or(trained.encoding.clone()),
        pivot: given.pivot.clone().or(trained.pivot.clone()),
        expected_name: values.clone().or(last),
        likely_decimal: trained.decimal,
        values,
        ..given.clone()
    };
    let follower = Follower {
        columns,
        purpose,
        format,
    };
    follower.open(source).context(name)
}

struct Follower<'a> {
    columns: &'a Columns,
    purpose: Purpose,
    format: Format,
}

impl Follower<'_> {
    fn open(&self, mut source: Source) -> Result<Rows> {
        let (columns, format) = (self.columns, &self.format);
        let (name, is_stream) = (source.name.clone(), source.is_stream());
        let whole = (!is_stream)
            .then(|| layout_of_file(&mut source, format).ok())
            .flatten();
        let table = match whole {
            Some(layout) if self.is_long(&layout) => {
                let time = columns.time.as_ref().map(Time::flag);
                let series = columns.series.as_ref().map(|series| series.name.as_str());
                let series = series.filter(|series| layout.names.named(series).is_some());
                Survey::of(source, format, time.as_deref(), series)?.open()?
            }
            Some(layout) if layout.form != Form::Table => {
                Table::new(&name, source.into_lines(format)?, layout, format)
            }
            _ => {
                let mut lines = source.into_lines(format)?;
                // A stream may be slow, so its first row is answered without waiting for a second.
                while grow_sample(&mut lines)? && !(is_stream && self.is_settled(&lines)) {}
                let layout = self.find(&lines)?;
                self.pivot(Table::new(&name, lines, layout, format))?
            }
        };
        let binding = Binding::new(columns, &table.layout, self.purpose)?;
        let clock = binding
            .time
            .map(|column| Clock::new(&table, column, binding.parts.clone(), format));
        Ok(Rows::new(table, columns, binding, clock))
    }

    /// A model that learned from a long table also reads the same readings in columns.
    fn is_long(&self, layout: &Layout) -> bool {
        let has = |list: &Option<String>| {
            list.as_ref()
                .is_some_and(|list| layout.names.find_all(list, "").is_ok())
        };
        let is_wide = !layout.names.is_headerless()
            && Binding::new(self.columns, layout, self.purpose).is_ok();
        has(&self.format.pivot) && has(&self.format.values) && !is_wide
    }

    /// Makes rows of a long table as it arrives. Any other stays as it is.
    fn pivot(&self, table: Table) -> Result<Table> {
        if !self.is_long(&table.layout) {
            return Ok(table);
        }
        let (names, columns) = (&table.layout.names, self.columns);
        let time = columns.time.iter().flat_map(Time::columns);
        let time: Vec<_> = time
            .filter_map(|column| names.named(&column.name))
            .collect();
        let series = columns
            .series
            .as_ref()
            .and_then(|series| names.named(&series.name));
        let keys = time
            .iter()
            .chain(&series)
            .map(|&key| names.get(key).to_owned());
        let (layout, file) = (
            self.completed(Form::LongTable, keys.collect()),
            table.file.clone(),
        );
        let long = Long::new(table, &self.format, &time, series)?;
        Ok(Table::gathered(&file, long, layout, &self.format))
    }

    /// A layout with the names that were `seen`, and those of the model that may be yet to come.
    fn completed(&self, form: Form, seen: Vec<String>) -> Layout {
        let columns = self.columns;
        let (mut all, seen) = (seen.clone(), Layout::named(form, seen));
        let is_key = |column: &_| {
            columns.series.as_ref() == Some(column)
                || columns
                    .time
                    .iter()
                    .any(|time| time.columns().contains(&column))
        };
        let roles = columns
            .roles()
            .filter(|column| self.purpose == Purpose::Learning && !is_key(column));
        let readings = columns.readings.iter().chain(
            columns
                .terminal
                .iter()
                .filter(|_| self.purpose == Purpose::Learning),
        );
        for column in readings.map(|reading| &reading.column).chain(roles) {
            if seen.names.named(&column.name).is_none() && !all.contains(&column.name) {
                all.push(column.name.clone());
            }
        }
        Layout {
            rows_seen: PATIENCE + 1,
            ..Layout::named(form, all)
        }
    }

    /// The layout under which the lines so far hold the model's columns.
    fn find(&self, lines: &Lines) -> Result<Layout> {
        let (columns, format, trained) = (self.columns, &self.format, &self.columns.format);
        let as_trained = Format {
            separator: format.separator.or(trained.separator),
            header: format.header.or(trained.header),
            names: if format.names.is_empty() {
                &trained.names
            } else {
                &format.names
            }
            .clone(),
            ..format.clone()
        };
        let attempt = |format: &Format| {
            let mut layout = layout_of(lines, format, columns.form)?;
            if self.is_long(&layout) {
                return anyhow::Ok((layout, false));
            }
            let names = &layout.names;
            let is_there = |reading: &super::Reading| names.named(&reading.column.name).is_some();
            if layout.form != Form::Table
                && layout.rows_seen > PATIENCE
                && columns.readings.iter().any(is_there)
            {
                layout = self.completed(
                    layout.form,
                    (0..names.len())
                        .map(|at| names.get(at).to_owned())
                        .collect(),
                );
            }
            let by_place = Binding::new(columns, &layout, self.purpose)?.by_place;
            Ok((layout, by_place))
        };
        // Names outrank places, and with places alone the flags of training know more than a guess.
        let found = match attempt(format) {
            found @ Ok((_, false)) => found,
            found if as_trained == *format => found,
            found => attempt(&as_trained).or(found),
        };
        Ok(found?.0)
    }

    fn is_settled(&self, lines: &Lines) -> bool {
        match self.find(lines) {
            Ok(layout) if self.is_long(&layout) => layout.rows_seen > 0,
            Ok(layout) => Binding::new(self.columns, &layout, self.purpose)
                .is_ok_and(|binding| is_convincing(&layout, &binding, self.columns)),
            Err(_) => layout_of(lines, &self.format, Form::Table)
                .is_ok_and(|layout| layout.rows_seen > PATIENCE),
        }
    }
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
