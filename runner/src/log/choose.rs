//! Turns the user's flags into the columns of a model.

use anyhow::{Context, Result, bail, ensure};
use itertools::{Itertools, chain};

use super::args::{Format, LogArgs, split_word};
use super::ask::{Awaited, Subjects};
use super::columns::{Columns, Probabilities, Reading, Test};
use super::defaults::{self, equals, one_for_each_label};
use super::names::Names;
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
        time: survey.given_time()?,
        terminal: terminal.transpose()?,
        ends: ends.is_some() || args.until.iter().any(|text| text == "end"),
        series: column(&survey.series, "--series")?,
        truncated: (args
            .truncated
            .as_ref()
            .map(|text| reading(survey, text, "--truncated")))
        .transpose()?,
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
    let actions = args.action.iter().filter(|_| !args.choose);
    let subjects = Subjects {
        actions: distinct(
            actions
                .map(|text| input(survey, text, "--action"))
                .flatten_ok()
                .collect::<Result<Vec<_>>>()?,
        ),
        signals: signals.try_collect()?,
        events: events.try_collect()?,
    };
    let asked: Vec<_> = subjects.readings().cloned().collect();
    let given = args.inputs.iter().flat_map(|list| names.split(list));
    let given = given.map(|text| input(survey, &text, "--inputs"));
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
fn event(survey: &Survey, text: &str) -> Result<Option<Awaited>> {
    if text == "end" {
        return Ok(None);
    }
    if let Some(awaited) = comparison(survey, text)? {
        return Ok(Some(awaited));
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
    Ok(Some(Awaited {
        reading,
        test: threshold.unwrap_or(Test::Above(0.5)),
        against: None,
    }))
}

/// The event of a test such as `temp>target`, if `text` compares two columns.
fn comparison(survey: &Survey, text: &str) -> Result<Option<Awaited>> {
    let names = &survey.layout.names;
    let Some((index, rest)) = split_test(names, text) else {
        return Ok(None);
    };
    let tests = [
        ("<=", Test::AtMost(0.0)),
        (">=", Test::AtLeast(0.0)),
        ("<", Test::Below(0.0)),
        (">", Test::Above(0.0)),
    ];
    let signed = tests
        .into_iter()
        .find_map(|(sign, test)| Some((rest.strip_prefix(sign)?.trim(), test)));
    // A name is matched without its punctuation, which must not swallow the `-` of `a>-b`.
    let is_plain =
        |operand: &str| !number::is_number(operand) && !operand.starts_with(['-', '=', '>']);
    let Some((other, test)) = signed
        .filter(|it| is_plain(it.0))
        .and_then(|(name, test)| Some((names.meant(name)?, test)))
    else {
        return Ok(None);
    };
    ensure!(
        other != index,
        "--until: `{text}` compares a column with itself"
    );
    let plain = |index: usize| {
        anyhow::Ok(Reading::plain(
            numeric(&survey.profiles[index], "--until")?.column.clone(),
        ))
    };
    Ok(Some(Awaited {
        reading: plain(index)?,
        test,
        against: Some(plain(other)?),
    }))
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
        limit.with_context(|| {
            format!(
                "{flag}: `{operand}` is not a number to compare with{}",
                if flag == "--until" {
                    ", or a column"
                } else {
                    ""
                }
            )
        })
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

/// The readings that one item of `--inputs` or `--action` stands for.
fn input(survey: &Survey, text: &str, flag: &str) -> Result<Vec<Reading>> {
    let input = reading(survey, text, flag)?;
    let profile = survey.profile(&input.column);
    if input.test.is_some() || profile.is_numeric() {
        return Ok(vec![input]);
    }
    if profile.is_time() || profile.labels.is_empty() {
        numeric(profile, flag)?;
    }
    ensure!(
        !profile.has_more_labels,
        "{flag}: column `{}` holds more than {MAX_LABELS} different texts; pick some, as in '{0}={}'",
        input.column.name,
        excerpt(&profile.labels[0].0)
    );
    Ok(one_for_each_label(survey, profile))
}
