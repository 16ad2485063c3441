//! Opens a log for a model that exists, to be read a row at a time.

use anyhow::{Context, Result};
use itertools::{Itertools, chain};

use super::args::Format;
use super::bind::{Binding, Purpose};
use super::clock::Clock;
use super::columns::Form;
use super::columns::{Column, Columns, Reading, Time};
use super::layout::Layout;
use super::lines::Lines;
use super::long::Long;
use super::rows::Rows;
use super::source::Source;
use super::survey::Survey;
use super::table::Table;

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
    let last = columns.readings.last().map(|it| it.column.name.clone());
    let format = Format {
        missing: [&given.missing[..], &trained.missing].concat(),
        words: [&given.words[..], &trained.words].concat(),
        encoding: given.encoding.clone().or(trained.encoding.clone()),
        sheet: given.sheet.clone().or(trained.sheet.clone()),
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
        if !is_stream {
            source.spool(format)?;
        }
        // A stream has no layout as a whole, since it cannot be read twice.
        let glance =
            |format: &Format| Some(Survey::glance(source.try_clone()?, format, None, None));
        // A model that learned from a console also reads the same readings in columns.
        let pattern = columns
            .format
            .pattern
            .clone()
            .filter(|_| format.pattern.is_none());
        let by_pattern = pattern.and_then(|it| {
            glance(&Format {
                pattern: Some(it),
                ..format.clone()
            })
        });
        let glance = by_pattern.filter(Result::is_ok).or_else(|| glance(format));
        let table = match glance {
            Some(Ok(Survey {
                layout,
                is_reversed,
                ..
            })) if is_reversed || layout.is_line_protocol() || self.is_long(&layout) => {
                let time = columns.time.as_ref().map(Time::flag);
                let series = columns.series.as_ref().map(|series| series.name.as_str());
                let series = series.filter(|series| layout.names.named(series).is_some());
                let pivot = format.pivot.clone().filter(|_| self.is_long(&layout));
                let format = Format {
                    pivot,
                    pattern: layout.pattern.map(|it| it.to_string()),
                    ..format.clone()
                };
                Survey::of(source, &format, time.as_deref(), series)?.open()?
            }
            Some(glance) if source.as_frame().is_some() => glance?.open()?,
            Some(Ok(Survey { layout, .. })) if layout.form != Form::Table => Table::new(
                &name,
                Lines::new(source.into_bytes()?, format),
                layout,
                format,
            ),
            _ => {
                let mut lines = Lines::new(source.into_bytes()?, format);
                // A stream may be slow, so its first row is answered without waiting for a second.
                while lines.grow_sample()? && !(is_stream && self.is_settled(&lines)) {}
                let (layout, _) = self.find(&lines)?;
                self.pivot(Table::new(&name, lines, layout, format))?
            }
        };
        let binding = Binding::new(columns, &table.layout, self.purpose)?;
        let clock = |table: &Table, time: &Time| Clock::new(table, time, format);
        Ok(Rows::new(table, columns, binding, clock))
    }

    /// A model that learned from a long table also reads the same readings in columns.
    fn is_long(&self, layout: &Layout) -> bool {
        let names = &layout.names;
        let has = |list: &Option<String>| list.iter().any(|it| names.find_all(it, "").is_ok());
        let is_wide =
            !names.is_headerless() && Binding::new(self.columns, layout, self.purpose).is_ok();
        has(&self.format.pivot) && has(&self.format.values) && !is_wide
    }

    /// Makes rows of a long table as it arrives. Any other stays as it is.
    fn pivot(&self, table: Table) -> Result<Table> {
        if !self.is_long(&table.layout) {
            return Ok(table);
        }
        let (names, file) = (&table.layout.names, table.file.clone());
        let place = |column: &Column| names.named(&column.name);
        let keys = self.columns.keys().filter_map(place).collect_vec();
        let mut time = self.columns.time.iter().flat_map(Time::columns);
        let has_time = time.any(|column| place(column).is_some());
        let seen = Layout::named(Form::LongTable, keys.iter().map(|&key| names.get(key)));
        let long = Long::new(table, &self.format, keys, has_time)?;
        Ok(Table::gathered(
            &file,
            long,
            self.completed(&seen),
            &self.format,
        ))
    }

    /// A layout with the names that were `seen`, and those of the model that may be yet to come.
    fn completed(&self, seen: &Layout) -> Layout {
        let learning = self.purpose == Purpose::Learning;
        let readings = self.columns.readings.iter().map(|it| &it.column);
        let outcomes = self.columns.outcomes(|_| true).filter(|_| learning);
        let wanted = chain(readings, outcomes).map(|column| &*column.name);
        let unseen = wanted.filter(|name| seen.names.named(name).is_none());
        Layout {
            rows_seen: PATIENCE + 1,
            pattern: seen.pattern.clone(),
            ..Layout::named(seen.form, seen.names.iter().chain(unseen.unique()))
        }
    }

    /// The layout under which the lines so far hold the model's columns, and their places in it
    /// unless it is that of a long table.
    fn find(&self, lines: &Lines) -> Result<(Layout, Option<Binding>)> {
        let (columns, format, trained) = (self.columns, &self.format, &self.columns.format);
        let mut as_trained = format.clone();
        as_trained.separator = format.separator.or(trained.separator);
        as_trained.header = format.header.or(trained.header);
        as_trained.pattern = format.pattern.clone().or(trained.pattern.clone());
        if format.names.is_empty() {
            as_trained.names.clone_from(&trained.names);
        }
        let attempt = |format: &Format| {
            let mut layout = Layout::of_sample(lines, format, columns.form)?;
            if self.is_long(&layout) {
                return anyhow::Ok((layout, None));
            }
            let is_there = |reading: &Reading| layout.names.named(&reading.column.name).is_some();
            let is_late = layout.form != Form::Table && layout.rows_seen > PATIENCE;
            if is_late && columns.readings.iter().any(is_there) {
                layout = self.completed(&layout);
            }
            let binding = Binding::new(columns, &layout, self.purpose)?;
            Ok((layout, Some(binding)))
        };
        // Names outrank places, and with places alone the flags of training know more than a guess.
        match attempt(format) {
            found @ Ok((
                _,
                None
                | Some(Binding {
                    by_place: false, ..
                }),
            )) => found,
            found if as_trained == *format => found,
            found => attempt(&as_trained).or(found),
        }
    }

    fn is_settled(&self, lines: &Lines) -> bool {
        match self.find(lines) {
            Ok((layout, None)) => layout.rows_seen > 0,
            Ok((layout, Some(binding))) => is_convincing(&layout, &binding),
            Err(_) => Layout::of_sample(lines, &self.format, Form::Table)
                // A console prints many lines as it boots.
                .is_ok_and(|layout| layout.rows_seen > PATIENCE && layout.pattern.is_none()),
        }
    }
}

/// Whether the lines so far end in a row of the table, and not in a title that looks like one.
fn is_convincing(layout: &Layout, binding: &Binding) -> bool {
    let (readings, valued) = (&binding.columns.readings, &layout.valued);
    let fits = if binding.by_place {
        let is_readable = |it: &Reading| it.text().is_some() || valued[it.column.index()];
        readings.iter().all(is_readable)
            && valued.iter().filter(|&&valued| valued).count() >= readings.len().min(2)
    } else {
        readings.iter().all(|it| it.column.number <= layout.usual)
    };
    (layout.rows_seen > 0 && fits) || layout.rows_seen > PATIENCE
}
