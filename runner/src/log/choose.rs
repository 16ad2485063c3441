//! Turns the user's flags into the columns of a model.

use anyhow::{Context, Result, bail, ensure};

use super::args::{Format, LogArgs};
use super::ask::Subjects;
use super::columns::{Column, Columns, Probabilities, Reading, Test, Time};
use super::defaults::{self, counts_time, equals, labels, one_for_each_label};
use super::moment::{Moment, Part, TimeUnit};
use super::names::{self, Names, has_word, words};
use super::number;
use super::profile::MAX_LABELS;
use super::survey::Survey;
use super::tally::{Tally, excerpt};

/// The columns that `args` ask for in the surveyed file. The time has no unit or tick yet.
pub(super) fn columns(
    args: &LogArgs,
    survey: &Survey,
    tally: &mut Tally,
) -> Result<(Columns, Subjects)> {
    let names = &survey.layout.names;
    let numeric = |text: &Option<String>, flag| {
        let find = |text| numeric_column(survey, text, flag);
        text.as_deref().map(find).transpose()
    };
    let flag = |text: &Option<String>, flag| {
        let find = |text| names.find(text, flag).map(|index| names.column(index));
        text.as_deref().map(find).transpose()
    };
    let target = numeric(&args.target_prob, "--target-prob")?;
    let behavior = numeric(&args.behavior_prob, "--behavior-prob")?;
    let ends = |text: &&str| *text == "end" && names.named(text).is_none();
    let terminal = args.terminal.as_deref();
    let mut columns = Columns {
        readings: Vec::new(),
        reward: args
            .reward
            .as_deref()
            .map(|text| outcome(survey, text, "--reward"))
            .transpose()?,
        time: given_time(survey)?,
        terminal: terminal
            .filter(|text| !ends(text))
            .map(|text| reading(survey, text, "--terminal"))
            .transpose()?,
        ends: terminal.as_ref().is_some_and(ends) || args.until.iter().any(|text| text == "end"),
        series: flag(&survey.series, "--series")?,
        truncated: flag(&args.truncated, "--truncated")?,
        probabilities: target
            .zip(behavior)
            .map(|(target, behavior)| Probabilities { target, behavior }),
        width: survey.width(),
        headerless: names.is_headerless(),
        hold: args.hold,
        units: Default::default(),
        form: survey.layout.form,
        format: named_format(survey)?,
    };
    let signals = args
        .signal
        .iter()
        .map(|text| outcome(survey, text, "--signal"));
    let events = args.until.iter().map(|text| event(survey, text));
    let subjects = Subjects {
        signals: signals.collect::<Result<_>>()?,
        events: events.collect::<Result<_>>()?,
    };
    let asked: Vec<_> = subjects.readings().cloned().collect();
    let inputs = if args.inputs.is_empty() {
        defaults::inputs(survey, &columns, &asked, tally)?
    } else {
        given_inputs(survey, &args.inputs)?
    };
    let others = inputs
        .iter()
        .chain(&asked)
        .filter(|input| !subjects.signals.contains(input));
    for reading in others.chain(&subjects.signals) {
        if !columns.readings.contains(reading) {
            columns.readings.push(reading.clone());
        }
    }
    if let Some(reward) = columns
        .reward
        .as_ref()
        .filter(|reward| reward.test.is_none())
    {
        ensure!(
            inputs.iter().all(|input| input.column != reward.column),
            "--inputs: `{reward}` is the reward, which is not known until after its row"
        );
    }
    for reading in columns.readings.iter().chain(&columns.reward) {
        let Column { name, number } = &reading.column;
        let affixes = survey.layout.affixes[number - 1].as_ref();
        let unit = affixes
            .map(|it| it.unit.clone())
            .filter(|unit| !unit.is_empty());
        columns.units.extend(unit.map(|unit| (name.clone(), unit)));
    }
    if columns.time.is_none()
        && columns.terminal.is_none()
        && columns.truncated.is_none()
        && columns.series.is_none()
    {
        defaults::warn_of_order(survey, tally);
    }
    Ok((columns, subjects))
}

/// The flags that the log is read with, with each column of `--missing` under its full name.
fn named_format(survey: &Survey) -> Result<Format> {
    let (names, mut format) = (&survey.layout.names, survey.format.clone());
    let named = |(name, code): (Option<&str>, &str)| match name
        .filter(|&name| Some(name) != format.values.as_deref())
    {
        Some(name) => Ok(format!(
            "{}={code}",
            names.get(names.find(name, "--missing")?)
        )),
        None => Ok(code.to_owned()),
    };
    format.missing = format.missing_codes().map(named).collect::<Result<_>>()?;
    format.expected_name = None;
    Ok(format)
}

/// Gives each reading that `--angle` names its full turn.
pub(super) fn set_angles(args: &LogArgs, survey: &Survey, columns: &mut Columns) -> Result<()> {
    for text in &args.angle {
        let column = numeric_column(survey, text, "--angle")?;
        let profile = &survey.profiles[column.number - 1];
        let says = |unit| {
            words(&column.name)
                .iter()
                .any(|word| word.starts_with(unit))
        };
        let is_small = profile.least[0].abs().max(profile.greatest[0]) < 6.3;
        let in_radians = is_small && !says("deg") && !column.name.contains('°');
        let plain = columns
            .readings
            .iter_mut()
            .find(|reading| reading.column == column && reading.test.is_none());
        let plain =
            plain.with_context(|| format!("--angle: `{text}` is neither a signal nor an input"))?;
        plain.turn = if in_radians {
            std::f32::consts::TAU
        } else {
            360.0
        };
    }
    Ok(())
}

/// The reading that an `--until` tests and its threshold, or none for the end.
fn event(survey: &Survey, text: &str) -> Result<Option<(Reading, Test)>> {
    if text == "end" {
        return Ok(None);
    }
    let mut reading = outcome(survey, text, "--until")?;
    let profile = &survey.profiles[reading.column.number - 1];
    let is_flag = profile.least[0] >= 0.0 && profile.greatest[0] <= 1.0 && profile.least[1] >= 1.0;
    ensure!(
        reading.test.is_some() || is_flag,
        "--until: column `{reading}` is not a flag; give a test, such as '{reading}<{}'",
        (profile.sum / profile.numbers as f64) as f32
    );
    let threshold = reading.test.take_if(|test| test.is_threshold());
    Ok(Some((reading, threshold.unwrap_or(Test::Above(0.5)))))
}

fn numeric_column(survey: &Survey, text: &str, flag: &str) -> Result<Column> {
    let index = survey.layout.names.find(text, flag)?;
    ensure_numeric(survey, index).context(flag.to_owned())?;
    Ok(survey.layout.names.column(index))
}

fn ensure_numeric(survey: &Survey, index: usize) -> Result<()> {
    let (name, profile) = (survey.layout.names.get(index), &survey.profiles[index]);
    match profile.labels.first() {
        _ if profile.is_numeric() => Ok(()),
        _ if profile.is_time() => bail!("column `{name}` holds times, not readings"),
        None => bail!("column `{name}` has no values"),
        Some((label, _)) => bail!(
            "column `{name}` holds text: {}. To predict how often it reads one of them, pass \
             --signal '{name}={}'; if one stands for a missing reading, name it with --missing",
            labels(profile),
            excerpt(label)
        ),
    }
}

/// A column of numbers, or a test of any column.
fn outcome(survey: &Survey, text: &str, flag: &str) -> Result<Reading> {
    let reading = reading(survey, text, flag)?;
    if reading.test.is_none() {
        ensure_numeric(survey, reading.column.number - 1).context(flag.to_owned())?;
    }
    Ok(reading)
}

/// Splits `COL`, `COL=TEXT` or `COL<LIMIT`. A column's own name may hold any of these signs.
fn split_test<'a>(names: &Names, text: &'a str) -> Option<(usize, &'a str)> {
    let signs = text.match_indices(['=', '<', '>']).map(|(at, _)| at);
    let mut ends = [text.len()].into_iter().chain(signs);
    ends.find_map(|end| Some((names.meant(&text[..end])?, &text[end..])))
}

/// The column that `text` names or tests.
pub(super) fn column_of(survey: &Survey, text: &str) -> Option<usize> {
    Some(split_test(&survey.layout.names, text)?.0)
}

fn reading(survey: &Survey, text: &str, flag: &str) -> Result<Reading> {
    let names = &survey.layout.names;
    let (index, test) = match split_test(names, text) {
        Some(found) => found,
        None => (
            names.find(text.split(['=', '<', '>']).next().unwrap_or(text), flag)?,
            "",
        ),
    };
    let operand = test.trim_start_matches(['=', '<', '>']);
    let limit = || {
        ensure_numeric(survey, index).context(flag.to_owned())?;
        let limit = number::plain::<f32>(operand.trim()).filter(|limit| limit.is_finite());
        limit.with_context(|| format!("{flag}: `{operand}` is not a number to compare with"))
    };
    let test = match &test[..test.len() - operand.len()] {
        "" => None,
        "<" => Some(Test::Below(limit()?)),
        ">" => Some(Test::Above(limit()?)),
        "<=" => Some(Test::AtMost(limit()?)),
        ">=" => Some(Test::AtLeast(limit()?)),
        "==" => Some(equals(survey, index, operand)),
        _ => Some(equals(survey, index, &test[1..])),
    };
    let column = names.column(index);
    Ok(Reading {
        test,
        ..Reading::plain(column)
    })
}

/// The complaint about a test of text that holds in no row.
pub(super) fn never_reads(survey: &Survey, reading: &Reading) -> String {
    let profile = &survey.profiles[reading.column.number - 1];
    let found = if profile.filled() == 0 {
        "is empty".to_owned()
    } else if profile.is_time() {
        "holds times".to_owned()
    } else if profile.labels.is_empty() {
        format!(
            "runs from {} to {}",
            profile.least[0] as f32, profile.greatest[0] as f32
        )
    } else {
        format!("holds {}", labels(profile))
    };
    format!("`{reading}` holds in no row; the column {found}")
}

fn given_inputs(survey: &Survey, lists: &[String]) -> Result<Vec<Reading>> {
    let items = lists
        .iter()
        .flat_map(|list| survey.layout.names.split(list));
    let inputs: Result<Vec<_>> = items.map(|text| one_input(survey, &text)).collect();
    Ok(inputs?.concat())
}

fn one_input(survey: &Survey, text: &str) -> Result<Vec<Reading>> {
    let input = reading(survey, text, "--inputs")?;
    let index = input.column.number - 1;
    let profile = &survey.profiles[index];
    if input.test.is_some() || profile.is_numeric() {
        return Ok(vec![input]);
    }
    if profile.is_time() || profile.labels.is_empty() {
        ensure_numeric(survey, index).context("--inputs")?;
    }
    ensure!(
        !profile.has_more_labels,
        "--inputs: column `{}` holds more than {MAX_LABELS} different texts; pick some, as in '{0}={}'",
        input.column.name,
        excerpt(&profile.labels[0].0)
    );
    Ok(one_for_each_label(survey, index))
}

/// The clock that `--time` names.
pub(super) fn given_time(survey: &Survey) -> Result<Option<Time>> {
    survey
        .time
        .as_ref()
        .map(|text| time(survey, text))
        .transpose()
}

/// The clock in the columns of `text`. A date takes the time of day beside it, and the reverse.
fn time(survey: &Survey, text: &str) -> Result<Time> {
    let names = &survey.layout.names;
    let holds = |index: usize| match survey.profiles.get(index)? {
        profile if profile.holds_bare_dates() => Some(Part::Date),
        profile => matches!(profile.moment?, Moment::OfDay(_) | Moment::Sixtieths(_))
            .then_some(Part::TimeOfDay),
    };
    let list = if names.meant(text).is_some() {
        text
    } else {
        &text.replace('+', ",")
    };
    let mut listed = names.find_all(list, "--time")?;
    if let [one] = listed[..]
        && let Some(own) = holds(one)
    {
        let mut beside = [one.wrapping_sub(1), one + 1];
        beside.rotate_left((own == Part::Date).into());
        listed.extend(
            beside
                .into_iter()
                .find(|&at| holds(at).is_some_and(|other| other != own)),
        );
    }
    let (column, date) = match listed.iter().map(|&at| holds(at)).collect::<Vec<_>>()[..] {
        [_] => (listed[0], None),
        [Some(Part::Date), Some(Part::TimeOfDay)] => (listed[1], Some(listed[0])),
        [Some(Part::TimeOfDay), Some(Part::Date)] => (listed[0], Some(listed[1])),
        ref held => return spread_time(survey, &listed, held),
    };
    let profile = &survey.profiles[column];
    ensure!(
        profile.filled() > 0 && profile.numbers - profile.flags + profile.times > profile.texts,
        "--time: column `{}` holds no times that can be read{}. Times are numbers, or are written \
         like 2024-01-31 12:00:00.5 or 12:00:00",
        names.get(column),
        profile
            .labels
            .first()
            .map_or(String::new(), |(label, _)| format!(
                ", but `{}`",
                excerpt(label)
            ))
    );
    Ok(Time {
        column: names.column(column),
        date: date.map(|date| names.column(date)),
        ..Time::default()
    })
}

/// The clock that is spread over the `listed` columns. What the cells have not `held` is told by a
/// column's name, or else by its place after the one before: year, month, day, hour and so on.
fn spread_time(survey: &Survey, listed: &[usize], held: &[Option<Part>]) -> Result<Time> {
    use {Part::*, TimeUnit::*};
    const ORDER: [Part; 7] = [
        Year,
        Month,
        Count(D),
        Count(H),
        Count(Min),
        Count(S),
        Count(Ms),
    ];
    let mut parts = Vec::<(Column, Part)>::new();
    for (&index, &held) in listed.iter().zip(held) {
        let (name, greatest) = (
            survey.layout.names.get(index),
            survey.profiles[index].greatest[0],
        );
        let next = match parts.last() {
            None => (greatest >= 1900.0 || listed.len() >= 5).then_some(Year),
            Some((_, Date)) => Some(Count(H)),
            Some((_, last)) => ORDER.into_iter().skip_while(|part| part != last).nth(1),
        };
        let named = [
            (Year, "year yr yyyy"),
            (Month, "month mon mo"),
            (Count(D), "doy dd"),
        ];
        let named = named
            .into_iter()
            .find(|(_, known)| has_word(name, known))
            .map(|(part, _)| part);
        let part = held
            .or(named)
            .or(names::stated_unit(name).map(Count))
            .or(next);
        // `1330` is no hour.
        let is_possible = |part: &Part| {
            parts.iter().all(|(_, other)| other != part)
                && (*part != Count(H) || parts.is_empty() || greatest <= 24.0)
        };
        let part = part.filter(is_possible).with_context(|| {
            format!("--time: it is not clear what part of the time column `{name}` holds; list them as year, month, day, hour, minute, second")
        })?;
        parts.push((survey.layout.names.column(index), part));
    }
    let has = |wanted| parts.iter().any(|(_, part)| *part == wanted);
    ensure!(
        has(Year) || !has(Month),
        "--time: a month needs the column of its year"
    );
    Ok(Time {
        column: parts[0].0.clone(),
        parts,
        ..Time::default()
    })
}

/// The columns that are evidently the log's clock.
pub(super) fn evident_time(survey: &Survey) -> Option<Time> {
    let names = &survey.layout.names;
    let spread = ["year", "month", "day", "hour", "minute", "second"].into_iter();
    let spread: Vec<_> = spread
        .take_while(|name| names.named(name).is_some())
        .collect();
    let stamp = (0..names.len()).find(|&at| survey.profiles[at].is_time());
    if stamp.is_none() && spread.len() >= 3 {
        return time(survey, &spread.join(",")).ok();
    }
    // InfluxDB writes the query's start and stop, which never change, before each row's time.
    let moves = |at: usize| survey.profiles[at].is_time() && survey.profiles[at].changes() > 0;
    let index = (0..names.len()).find(|&at| moves(at) || counts_time(survey, at) == Some("a time"));
    // The clock of a long table may start again for each reading.
    let is_named = |&at: &usize| {
        survey.format.pivot.is_some()
            && survey.sorted.is_none()
            && names::suggests_time(names.written(at))
    };
    let index = index.or(stamp).or((0..names.len()).find(is_named))?;
    time(survey, names.get(index)).ok()
}
