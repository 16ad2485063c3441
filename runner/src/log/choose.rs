//! Turns the user's flags into the columns of a model.

use anyhow::{Context, Result, bail, ensure};

use super::args::LogArgs;
use super::ask::Subjects;
use super::columns::{Column, Columns, Probabilities, Reading, Test, Time};
use super::defaults::{self, counts_time, equals, labels, one_for_each_label};
use super::moment::Moment;
use super::names::{Names, words};
use super::number::{Mark, Numbers};
use super::survey::{MAX_LABELS, Profile, Survey};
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
        time: args
            .time
            .as_deref()
            .map(|text| time(survey, text))
            .transpose()?,
        terminal: terminal
            .filter(|text| !ends(text))
            .map(|text| reading(survey, text, "--terminal"))
            .transpose()?,
        ends: terminal.as_ref().is_some_and(ends) || args.until.iter().any(|text| text == "end"),
        series: flag(&args.series, "--series")?,
        truncated: flag(&args.truncated, "--truncated")?,
        probabilities: target
            .zip(behavior)
            .map(|(target, behavior)| Probabilities { target, behavior }),
        width: survey.width(),
        headerless: names.is_headerless(),
        format: args.format.clone(),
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
    warn_of_codes(survey, &columns, tally);
    if columns.time.is_none()
        && columns.terminal.is_none()
        && columns.truncated.is_none()
        && columns.series.is_none()
    {
        defaults::warn_of_order(survey, tally);
    }
    Ok((columns, subjects))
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

fn reading(survey: &Survey, text: &str, flag: &str) -> Result<Reading> {
    let names = &survey.layout.names;
    let (index, test) = match split_test(names, text) {
        Some(found) => found,
        None => (
            names.find(text.split(['=', '<', '>']).next().unwrap_or(text), flag)?,
            "",
        ),
    };
    let profile = &survey.profiles[index];
    let operand = test.trim_start_matches(['=', '<', '>']);
    let limit = || {
        ensure_numeric(survey, index).context(flag.to_owned())?;
        let limit = Numbers::new(None, Some(Mark::Comma)).read::<f32>(operand.trim());
        let limit = limit.ok().filter(|limit| limit.is_finite());
        limit.with_context(|| format!("{flag}: `{operand}` is not a number to compare with"))
    };
    let test = match &test[..test.len() - operand.len()] {
        "" => None,
        "<" => Some(Test::Below(limit()?)),
        ">" => Some(Test::Above(limit()?)),
        "<=" => Some(Test::AtMost(limit()?)),
        ">=" => Some(Test::AtLeast(limit()?)),
        "==" => Some(equals(profile, operand)),
        _ => Some(equals(profile, &test[1..])),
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
    let names = &survey.layout.names;
    let mut inputs = Vec::new();
    for list in lists {
        let mut parts = &list.split(',').collect::<Vec<_>>()[..];
        while !parts.is_empty() {
            // A name such as `Flow (l, total)` takes up more than one part.
            let is_name = |&count: &usize| {
                let text = parts[..count].join(",");
                names
                    .named(&text)
                    .is_some_and(|index| names.get(index).contains(','))
            };
            let count = (2..=parts.len().min(4)).rfind(is_name).unwrap_or(1);
            let text = parts[..count].join(",");
            parts = &parts[count..];
            if !text.trim().is_empty() {
                inputs.extend(one_input(survey, &text)?);
            }
        }
    }
    Ok(inputs)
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

/// The clock that `--time` names, with the column beside it if they are a date and a time of day.
pub(super) fn time(survey: &Survey, text: &str) -> Result<Time> {
    let names = &survey.layout.names;
    let is_date = |index: &usize| survey.profiles.get(*index).is_some_and(holds_bare_dates);
    let is_time_of_day = |index: &usize| {
        let moment = survey
            .profiles
            .get(*index)
            .and_then(|profile| profile.moment);
        matches!(moment, Some(Moment::OfDay(_) | Moment::Sixtieths(_)))
    };
    let (first, second) = match text
        .split_once([',', '+'])
        .filter(|_| names.meant(text).is_none())
    {
        Some((first, second)) => (
            names.find(first, "--time")?,
            Some(names.find(second, "--time")?),
        ),
        None => (names.find(text, "--time")?, None),
    };
    let beside = [first.wrapping_sub(1), first + 1].into_iter();
    let (column, date) = match second {
        Some(second) if is_date(&first) && is_time_of_day(&second) => (second, Some(first)),
        Some(second) if is_date(&second) && is_time_of_day(&first) => (first, Some(second)),
        Some(_) => bail!("--time: of two columns, one must hold dates and the other times of day"),
        None if is_time_of_day(&first) => (first, beside.into_iter().find(is_date)),
        None if is_date(&first) => beside
            .rev()
            .find(is_time_of_day)
            .map_or((first, None), |time| (time, Some(first))),
        None => (first, None),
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
        unit: None,
        tick: None,
        by_row: false,
    })
}

fn holds_bare_dates(profile: &Profile) -> bool {
    let at_midnight = |dates: [Option<i128>; 3]| {
        dates
            .iter()
            .flatten()
            .all(|date| date % super::moment::DAY == 0)
    };
    matches!(profile.moment, Some(Moment::Dated(dates)) if at_midnight(dates))
}

/// The column that is evidently the log's clock, and its date column if it has one.
pub(super) fn evident_time(survey: &Survey) -> Option<Time> {
    let is_time = |&index: &usize| {
        survey.profiles[index].is_time() || counts_time(survey, index) == Some("a time")
    };
    let index = (0..survey.profiles.len()).find(is_time)?;
    time(survey, survey.layout.names.get(index)).ok()
}

fn warn_of_codes(survey: &Survey, columns: &Columns, tally: &mut Tally) {
    let mut used: Vec<_> = columns
        .readings
        .iter()
        .map(|reading| &reading.column)
        .collect();
    used.dedup();
    for column in used {
        if let Some(code) = survey.profiles[column.number - 1].suspect_code() {
            tally.warnings.push(format!(
                "column `{}` has {code}, far from its other values; if that stands for a missing \
                 reading, pass --missing {code}",
                excerpt(&column.name),
                code = if code.fract() == 0.0 {
                    code.to_string()
                } else {
                    (code as f32).to_string()
                }
            ));
        }
    }
}
