//! Turns the user's flags into the columns of a model.

use anyhow::{Context, Result, bail, ensure};
use itertools::{Itertools, chain};

use super::args::{Format, LogArgs, split_word};
use super::ask::Subjects;
use super::columns::{Column, Columns, Probabilities, Reading, Test, Time};
use super::defaults::{self, equals, one_for_each_label};
use super::moment::{DAY, Moment, Part, TimeUnit};
use super::names::{self, Names, has_word};
use super::profile::{MAX_LABELS, Profile};
use super::survey::Survey;
use super::tally::{Tally, excerpt};
use super::{distinct, number};

/// The columns that `args` ask for in the surveyed file. The time has no unit or tick yet.
pub(super) fn columns(
    args: &LogArgs,
    survey: &Survey,
    tally: &mut Tally,
) -> Result<(Columns, Subjects)> {
    let names = &survey.layout.names;
    let numeric = |text: &Option<String>, flag| {
        let find = |text| anyhow::Ok(numeric(survey.find(text, flag)?, flag)?.column.clone());
        text.as_deref().map(find).transpose()
    };
    let column = |text: &Option<String>, flag| {
        let find = |text| survey.find(text, flag).map(|it| it.column.clone());
        text.as_deref().map(find).transpose()
    };
    let target = numeric(&args.target_prob, "--target-prob")?;
    let both = target.zip(numeric(&args.behavior_prob, "--behavior-prob")?);
    let mut terminal = args.terminal.as_deref();
    let ends = terminal.take_if(|text| *text == "end" && names.named(text).is_none());
    let reward = args.reward.as_ref();
    let reward = reward.map(|text| outcome(survey, text, "--reward"));
    let terminal = terminal.map(|text| reading(survey, text, "--terminal"));
    let mut columns = Columns {
        reward: reward.transpose()?,
        time: given_time(survey)?,
        terminal: terminal.transpose()?,
        ends: ends.is_some() || args.until.iter().any(|text| text == "end"),
        series: column(&survey.series, "--series")?,
        truncated: column(&args.truncated, "--truncated")?,
        probabilities: both.map(|(target, behavior)| Probabilities { target, behavior }),
        width: survey.width(),
        headerless: names.is_headerless(),
        hold: args.hold,
        form: survey.layout.form,
        format: named_format(survey)?,
        ..Columns::default()
    };
    let signals = args.signal.iter().map(|it| outcome(survey, it, "--signal"));
    let events = args.until.iter().map(|text| event(survey, text));
    let subjects = Subjects {
        signals: signals.try_collect()?,
        events: events.try_collect()?,
    };
    let asked: Vec<_> = subjects.readings().cloned().collect();
    let given = args.inputs.iter().flat_map(|list| names.split(list));
    let given = given.map(|text| input(survey, &text));
    let inputs = match args.inputs.is_empty() {
        true => defaults::inputs(survey, &columns, &asked, tally)?,
        false => given.flatten_ok().try_collect()?,
    };
    let others = chain(&inputs, &asked).filter(|input| !subjects.signals.contains(input));
    columns.readings = distinct(others.chain(&subjects.signals).cloned());
    if let Some(reward @ Reading { test: None, .. }) = &columns.reward {
        ensure!(
            inputs.iter().all(|input| input.column != reward.column),
            "--inputs: `{reward}` is the reward, which is not known until after its row"
        );
    }
    for Reading { column, .. } in chain(&columns.readings, &columns.reward) {
        if let Some(unit) = &survey.profile(column).unit {
            columns.units.insert(column.name.clone(), unit.clone());
        }
    }
    if columns.keys().count() == 0 && columns.terminal.is_none() && columns.truncated.is_none() {
        defaults::warn_of_order(survey, tally);
    }
    Ok((columns, subjects))
}

/// The flags that the log is read with, with each column of `--missing` under its full name.
fn named_format(survey: &Survey) -> Result<Format> {
    let named = |(name, code): (Option<&str>, &str)| match name {
        Some(name) => anyhow::Ok(format!("{}={code}", survey.find(name, "--missing")?.name())),
        None => Ok(code.to_owned()),
    };
    for (name, ..) in survey.format.words.iter().filter_map(|it| split_word(it)) {
        name.map(|name| survey.find(name, "--word")).transpose()?;
    }
    let codes = survey.format.missing_codes().into_iter();
    Ok(Format {
        missing: codes.map(named).try_collect()?,
        expected_name: None,
        ..survey.format.clone()
    })
}

/// The reading that an `--until` tests and its threshold, or none for the end.
fn event(survey: &Survey, text: &str) -> Result<Option<(Reading, Test)>> {
    if text == "end" {
        return Ok(None);
    }
    let mut reading = outcome(survey, text, "--until")?;
    let profile = survey.profile(&reading.column);
    let is_flag = profile.least[0] >= 0.0 && profile.greatest[0] <= 1.0 && profile.least[1] >= 1.0;
    ensure!(
        reading.test.is_some() || is_flag,
        "--until: column `{reading}` is not a flag; give a test, such as '{reading}<{}'",
        (profile.sum / profile.numbers as f64) as f32
    );
    let threshold = reading.test.take_if(|test| test.is_threshold());
    Ok(Some((reading, threshold.unwrap_or(Test::Above(0.5)))))
}

/// Refuses a column that does not hold numbers, to the user of `flag`.
fn numeric<'a>(profile: &'a Profile, flag: &str) -> Result<&'a Profile> {
    let name = profile.name();
    match profile.labels.first() {
        _ if profile.is_numeric() => Ok(profile),
        _ if profile.is_time() => bail!("{flag}: column `{name}` holds times, not readings"),
        None => bail!("{flag}: column `{name}` has no values"),
        Some((label, _)) => bail!(
            "{flag}: column `{name}` holds text: {}. To predict how often it reads one of them, pass \
             --signal '{name}={}'; if one stands for a missing reading, name it with --missing",
            profile.label_list(),
            excerpt(label)
        ),
    }
}

/// A column of numbers, or a test of any column.
fn outcome(survey: &Survey, text: &str, flag: &str) -> Result<Reading> {
    let reading = reading(survey, text, flag)?;
    if reading.test.is_none() {
        numeric(survey.profile(&reading.column), flag)?;
    }
    Ok(reading)
}

/// Splits `COL`, `COL=TEXT` or `COL<LIMIT`. A column's own name may hold any of these signs.
pub(super) fn split_test<'a>(names: &Names, text: &'a str) -> Option<(usize, &'a str)> {
    let signs = text.match_indices(['=', '<', '>']).map(|(at, _)| at);
    let mut ends = [text.len()].into_iter().chain(signs);
    ends.find_map(|end| Some((names.meant(&text[..end])?, &text[end..])))
}

fn reading(survey: &Survey, text: &str, flag: &str) -> Result<Reading> {
    let name = text.split(['=', '<', '>']).next().unwrap_or(text);
    let (profile, test) = match split_test(&survey.layout.names, text) {
        Some((index, test)) => (&survey.profiles[index], test),
        None => (survey.find(name, flag)?, ""),
    };
    let operand = test.trim_start_matches(['=', '<', '>']);
    let sign = &test[..test.len() - operand.len()];
    // Names are matched without their punctuation, which must not swallow the `!` of `a!=1`.
    let subject = text[..text.len() - test.len()].trim();
    let ends = [subject.chars().next(), subject.chars().next_back()];
    let is_operator = |c: char| "!~-|^*/".contains(c) && !profile.column.name.contains(c);
    ensure!(
        !ends.into_iter().flatten().any(is_operator) && !["=<", "=>", "<>"].contains(&sign),
        "{flag}: `{text}` is no test that tinytd knows; those are COL=TEXT, COL<LIMIT, COL<=LIMIT, \
         COL>LIMIT and COL>=LIMIT. For any other, add a column of 0 and 1 to the log"
    );
    let limit = || {
        numeric(profile, flag)?;
        let limit = number::plain::<f32>(operand.trim()).filter(|limit| limit.is_finite());
        limit.with_context(|| format!("{flag}: `{operand}` is not a number to compare with"))
    };
    let test = match sign {
        "" => None,
        "<" => Some(Test::Below(limit()?)),
        ">" => Some(Test::Above(limit()?)),
        "<=" => Some(Test::AtMost(limit()?)),
        ">=" => Some(Test::AtLeast(limit()?)),
        "==" => Some(equals(survey, profile, operand)),
        _ => Some(equals(survey, profile, &test[1..])),
    };
    Ok(Reading {
        test,
        ..Reading::plain(profile.column.clone())
    })
}

/// The complaint about a test of text that holds in no row.
pub(super) fn never_reads(survey: &Survey, reading: &Reading) -> String {
    let profile = survey.profile(&reading.column);
    let found = if profile.filled() == 0 {
        "is empty".to_owned()
    } else if profile.is_time() {
        "holds times".to_owned()
    } else if profile.labels.is_empty() {
        let (least, greatest) = (profile.least[0] as f32, profile.greatest[0] as f32);
        format!("runs from {least} to {greatest}")
    } else {
        format!("holds {}", profile.label_list())
    };
    format!("`{reading}` holds in no row; the column {found}")
}

/// The readings that one item of `--inputs` stands for.
fn input(survey: &Survey, text: &str) -> Result<Vec<Reading>> {
    let input = reading(survey, text, "--inputs")?;
    let profile = survey.profile(&input.column);
    if input.test.is_some() || profile.is_numeric() {
        return Ok(vec![input]);
    }
    if profile.is_time() || profile.labels.is_empty() {
        numeric(profile, "--inputs")?;
    }
    ensure!(
        !profile.has_more_labels,
        "--inputs: column `{}` holds more than {MAX_LABELS} different texts; pick some, as in '{0}={}'",
        input.column.name,
        excerpt(&profile.labels[0].0)
    );
    Ok(one_for_each_label(survey, profile))
}

/// The clock that `--time` names.
pub(super) fn given_time(survey: &Survey) -> Result<Option<Time>> {
    let clock = survey.time.as_ref().map(|text| time(survey, text));
    clock.transpose()
}

/// That clock, or else the evident one.
pub(super) fn likely_time(survey: &Survey) -> Result<Option<Time>> {
    Ok(given_time(survey)?.or_else(|| evident_time(survey)))
}

/// The part of a time that a column's cells show it to hold.
fn held(profile: &Profile) -> Option<Part> {
    match profile.moment? {
        Moment::Dated(dates) if dates.iter().flatten().all(|it| it % DAY == 0) => Some(Part::Date),
        Moment::OfDay(_) | Moment::Sixtieths(_) => Some(Part::TimeOfDay),
        _ => None,
    }
}

/// The clock in the columns of `text`. A date takes the time of day beside it, and the reverse.
fn time(survey: &Survey, text: &str) -> Result<Time> {
    let names = &survey.layout.names;
    let list = match names.meant(text) {
        Some(_) => text,
        None => &text.replace('+', ","),
    };
    let places = names.find_all(list, "--time")?;
    let mut listed = places.iter().map(|&at| &survey.profiles[at]).collect_vec();
    if let [one] = places[..]
        && let Some(own) = held(listed[0])
    {
        let mut beside = [one.wrapping_sub(1), one + 1].map(|at| survey.profiles.get(at));
        beside.rotate_left((own == Part::Date).into());
        let completes = |other: &&Profile| held(other).is_some_and(|part| part != own);
        listed.extend(beside.into_iter().flatten().find(completes));
    }
    let (profile, date) = match listed.iter().map(|it| held(it)).collect_vec()[..] {
        [_] => (listed[0], None),
        [Some(Part::Date), Some(Part::TimeOfDay)] => (listed[1], Some(listed[0])),
        [Some(Part::TimeOfDay), Some(Part::Date)] => (listed[0], Some(listed[1])),
        _ => return spread_time(&listed),
    };
    let label = profile.labels.first().map(|(label, _)| excerpt(label));
    ensure!(
        profile.numbers - profile.flags + profile.times > profile.texts,
        "--time: column `{}` holds no times that can be read{}. Times are numbers, or are written \
         like 2024-01-31 12:00:00.5 or 12:00:00",
        profile.name(),
        label.map_or(String::new(), |label| format!(", but `{label}`"))
    );
    Ok(Time {
        column: profile.column.clone(),
        date: date.map(|date| date.column.clone()),
        ..Time::default()
    })
}

/// The clock that is spread over the `listed` columns. What the cells do not show is told by a
/// column's name, or else by its place after the one before: year, month, day, hour and so on.
fn spread_time(listed: &[&Profile]) -> Result<Time> {
    use {Part::*, TimeUnit::*};
    const NAMES: [(Part, &str); 3] = [
        (Year, "year yr yyyy"),
        (Month, "month mon mo"),
        (Count(D), "doy dd"),
    ];
    let order = || chain([Year, Month], [D, H, Min, S, Ms].map(Count));
    let mut parts = Vec::<(Column, Part)>::new();
    for profile in listed {
        let (name, greatest) = (profile.name(), profile.greatest[0]);
        let next = match parts.last() {
            None => (greatest >= 1900.0 || listed.len() >= 5).then_some(Year),
            Some((_, Date)) => Some(Count(H)),
            Some((_, last)) => order().skip_while(|part| part != last).nth(1),
        };
        let named = NAMES.iter().find(|(_, known)| has_word(name, known));
        let named = named.map(|it| it.0).or(names::stated_unit(name).map(Count));
        let part = held(profile).or(named).or(next);
        // `1330` is no hour.
        let is_possible = |part: &Part| {
            parts.iter().all(|(_, other)| other != part)
                && (*part != Count(H) || parts.is_empty() || greatest <= 24.0)
        };
        let part = part.filter(is_possible).with_context(|| {
            format!("--time: it is not clear what part of the time column `{name}` holds; list them as year, month, day, hour, minute, second")
        })?;
        parts.push((profile.column.clone(), part));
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
    let spread = spread.take_while(|name| names.named(name).is_some());
    let (spread, all) = (spread.collect_vec(), || survey.profiles.iter());
    let stamp = all().find(|profile| profile.is_time());
    if stamp.is_none() && spread.len() >= 3 {
        return time(survey, &spread.join(",")).ok();
    }
    // InfluxDB writes the query's start and stop, which never change, before each row's time.
    let moving = all().find(|it| (it.is_time() && it.changes() > 0) || it.counts_time());
    // The clock of a long table may start again for each reading.
    let is_long = survey.format.pivot.is_some() && survey.sorted.is_none();
    let named = all().find(|profile| is_long && names::suggests_time(profile.written()));
    time(survey, moving.or(stamp).or(named)?.name()).ok()
}
