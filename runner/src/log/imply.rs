//! Supplies the flags that a log shows it needs, and refuses one that leaves its meaning open.
//! `--as-is` takes a column out of all this.

use anyhow::{Result, bail, ensure};
use itertools::{Itertools, chain};
use shell_words::quote;

use super::args::LogArgs;
use super::ask::Subjects;
use super::choose::split_test;
use super::columns::Form;
use super::columns::{Columns, Reading, Test};
use super::names::{has_word, loose};
use super::number::{self, Side};
use super::profile::Profile;
use super::split::Split;
use super::survey::Survey;
use super::tally::{Tally, excerpt};

/// What people call an amount that is written only when some was given.
const AMOUNTS: &str = "dose bolus insulin carbs carb amount rain rainfall precipitation";

/// Whether the user has said that this column is what it looks like.
fn is_as_is(args: &LogArgs, log: &Survey, profile: &Profile) -> bool {
    let mut named = args
        .as_is
        .iter()
        .filter_map(|it| log.layout.names.meant(it));
    named.contains(&profile.column.index())
}

/// Says how the rows of `log` hang together: its series, its episodes and its restarts.
pub(super) fn rows(args: &mut LogArgs, log: &Survey, tally: &mut Tally) -> Result<()> {
    let (given, names) = (args.clone(), &log.layout.names);
    for text in given.as_is.iter().filter(|_| log.sorted.is_none()) {
        log.find(text, "--as-is")?;
    }
    // To ask about a column, or to give it a role, shows that the user knows what it is.
    let inputs = given
        .inputs
        .iter()
        .flat_map(|list| names.split(list))
        .collect_vec();
    let roles = chain!(
        &given.signal,
        &given.until,
        &given.reward,
        &given.terminal,
        &given.truncated
    );
    let known = chain!(roles, &inputs, &given.as_is).filter_map(|it| split_test(names, it));
    let known = known.map(|(column, _)| column).collect_vec();
    let is_free = |it: &Profile| !known.contains(&it.column.index());
    let mut take = |flag: &str, profile_name: &str, what: &str| {
        let (shown, name) = (excerpt(profile_name), quote(profile_name));
        let note =
            format!("column `{shown}` {what}, as with {flag} {name} (--as-is {name} undoes that)");
        tally.notes.push(note);
        Some(profile_name.to_owned())
    };
    let flag = |name| {
        let mut flags = log
            .profiles
            .iter()
            .filter(|it| is_free(it) && it.is_pulsed());
        flags.find(|it| number::is_among(&loose(it.name()), name))
    };
    if let (None, Some(flag)) = (&args.terminal, flag("terminated terminal")) {
        args.terminal = take("--terminal", flag.name(), "ends episodes");
    }
    if let (None, Some(flag)) = (&args.truncated, flag("truncated")) {
        args.truncated = take("--truncated", flag.name(), "cuts episodes short");
    }
    if let (None, None, Some(flag)) = (&args.terminal, &given.truncated, flag("done dones")) {
        bail!(
            "column `{0}` seems to mark the last row of each episode. If nothing follows that row, \
             pass --terminal {0}; if a time limit cut the episode short, --truncated {0}; and if it \
             is a reading, --as-is {0}",
            quote(flag.name())
        );
    }
    // Flags that end episodes leave only devices that take turns to be told apart.
    let has_ends = args.terminal.as_ref().is_some_and(|it| it != "end") || args.truncated.is_some();
    let may_split = |it: &Profile| is_free(it) && (!has_ends || 2 * it.changes() > log.rows);
    if let Some(split) = Split::find(log, args.reward.is_some(), may_split)? {
        // A sum of rewards depends on whether each series ended or was only cut short.
        let is_open = args.reward.is_some() && args.terminal.is_none();
        ensure!(split.is_series && !is_open, split.advice());
        args.series = take("--series", &split.key, "tells series apart");
    }
    let restarts = |it: &&Profile| is_free(it) && it.counts_time() && it.steps.falls > 0;
    if let (None, None, Some(clock)) = (&log.time, &args.series, log.profiles.iter().find(restarts))
        && args.horizon.is_empty()
        && args.ahead.is_empty()
        && args.within.is_empty()
    {
        args.time = take("--time", clock.name(), "steps back at restarts");
    }
    for profile in log.profiles.iter().filter(|it| !is_as_is(&given, log, it)) {
        let is_sparse = log.layout.form == Form::Table && profile.is_amount(log.rows) && !args.hold;
        let (name, reward) = (profile.name(), given.reward.as_ref());
        let flag = format!("{name}:empty=0");
        if is_sparse && has_word(name, AMOUNTS) {
            let note = format!("an empty cell of `{}` is read as 0", excerpt(name));
            tally
                .notes
                .push(format!("{note}, as with --word {}", quote(&flag)));
            args.format.words.push(flag);
        } else if is_sparse && reward.and_then(|it| names.meant(it)) == Some(profile.column.index())
        {
            bail!(
                "--reward: column `{}` is empty in most rows and never 0. If there was no reward \
                 there, pass --word {}; if it is not known, pass --as-is {}",
                excerpt(name),
                quote(&flag),
                quote(name)
            );
        }
    }
    Ok(())
}

/// Says what the odd cells of `log` stand for, in the `columns` that are read.
pub(super) fn cells(
    args: &mut LogArgs,
    log: &Survey,
    (columns, subjects): &(Columns, Subjects),
    tally: &mut Tally,
) -> Result<()> {
    let read = chain(&columns.readings, &columns.reward).filter(|it| it.text().is_none());
    let read = read.map(|it| &it.column).unique_by(|column| column.number);
    for column in read {
        let names = &log.layout.names;
        let place = names
            .named(&column.name)
            .or(names.is_headerless().then(|| column.index()));
        let Some(profile) = place.and_then(|at| log.profiles.get(at)) else {
            continue;
        };
        let (name, shown) = (profile.name(), excerpt(profile.name()));
        let is_reward = columns
            .reward
            .as_ref()
            .is_some_and(|it| it.column == *column);
        let is_unknown = |(text, _): &&(String, u64)| {
            number::flag(text).is_none() && number::out_of_range(text).is_none()
        };
        if profile.labels.iter().filter(is_unknown).count() > 1 {
            let texts = profile.label_list();
            tally.warn(format!(
                "column `{shown}` has several texts among its numbers: {texts}"
            ));
        }
        let codes = profile.suspect_codes().into_iter();
        for (code, is_sure) in codes
            .filter(|_| !is_reward && !is_as_is(args, log, profile))
            .collect_vec()
        {
            let flag = format!("{name}={code}");
            let (missing, own) = (quote(&flag), quote(name));
            let advice = match is_sure {
                true => {
                    format!("it is read as with --missing {missing}, unless you pass --as-is {own}")
                }
                false => format!("if that stands for a missing reading, pass --missing {missing}"),
            };
            tally.warn(format!(
                "column `{shown}` has {code}, far from its other values; {advice}"
            ));
            args.format.missing.extend(is_sure.then_some(flag));
        }
        let plain = chain(&subjects.signals, &columns.reward).map(|it| (it, it.test.as_ref()));
        let waits = subjects
            .events
            .iter()
            .flatten()
            .map(|it| (&it.reading, Some(&it.test).filter(|_| it.against.is_none())));
        let tests = chain(plain, waits).filter(|(it, _)| it.column == *column);
        let tests = tests.map(|(_, test)| test).collect_vec();
        for (word, _) in &profile.labels {
            let Some(side) = number::out_of_range(word) else {
                continue;
            };
            let end = match side {
                Side::Under => profile.least[0] as f32,
                Side::Over => profile.greatest[0] as f32,
            };
            let flag = format!("{name}:{word}={end}");
            let (word, mend) = (excerpt(word), quote(&flag));
            ensure!(
                tests
                    .iter()
                    .all(|test| test.is_some_and(|test| is_settled(test, side, end))),
                "column `{shown}` has `{word}` among its numbers, and the answer depends on its \
                 value. Give it one, as in --word {mend}, or name it with --missing"
            );
            tally.warn(format!(
                "`{word}` in column `{shown}` is read as the end of its range, as with --word {mend}"
            ));
            args.format.words.push(flag);
        }
    }
    Ok(())
}

/// Whether `test` comes out the same for `end` and for every value past it.
fn is_settled(test: &Test, side: Side, end: f32) -> bool {
    let far = if side == Side::Under {
        f32::MIN
    } else {
        f32::MAX
    };
    test.compare(end) == test.compare(far)
}

/// Gives each reading that is a direction its full turn.
pub(super) fn angles(
    args: &LogArgs,
    log: &Survey,
    (columns, subjects): &mut (Columns, Subjects),
    tally: &mut Tally,
) -> Result<()> {
    let is_plain =
        |it: &Reading, profile: &Profile| it.column == profile.column && it.test.is_none();
    for text in &args.angle {
        let profile = log.find(text, "--angle")?;
        let Some(plain) = columns.readings.iter_mut().find(|it| is_plain(it, profile)) else {
            bail!("--angle: `{text}` is neither a signal nor an input");
        };
        plain.turn = profile.turn();
    }
    for reading in &mut columns.readings {
        let profile = log.profile(&reading.column);
        let is_tested = subjects
            .events
            .iter()
            .flatten()
            .any(|it| it.reading == *reading);
        let is_open = is_plain(reading, profile) && reading.turn == 0.0 && !is_tested;
        if !is_open || !profile.wraps() || is_as_is(args, log, profile) {
            continue;
        }
        let (shown, name) = (excerpt(profile.name()), quote(profile.name()));
        if profile.is_called_direction() {
            reading.turn = profile.turn();
            tally.notes.push(format!(
                "column `{shown}` is a direction, as with --angle {name} (--as-is {name} undoes that)"
            ));
            continue;
        }
        // An input that leaps is only harder to learn from, but the mean of 359 and 1 is not 180.
        let doubt = format!(
            "column `{shown}` leaps by a whole turn. If it is a direction, pass --angle {name}"
        );
        ensure!(
            !subjects.signals.contains(reading),
            "{doubt}; if not, pass --as-is {name}"
        );
        tally.notes.push(doubt);
    }
    Ok(())
}

/// Refuses a long table in which several devices or quantities share the name of a reading.
pub(super) fn check_pivot(args: &LogArgs, log: &Survey) -> Result<()> {
    let Some((column, reading)) = log.sorted.as_ref().and_then(|it| it.doubt.as_ref()) else {
        return Ok(());
    };
    ensure!(
        args.as_is.iter().any(|it| loose(it) == loose(column)),
        "the rows of `{reading}` differ in column `{}`. If it names devices, pass --series {1}; if it \
         is part of the reading's name, --pivot {2},{1}; and if it does not matter, --as-is {1}",
        excerpt(column),
        quote(column),
        log.format.pivot.as_deref().unwrap_or_default()
    );
    Ok(())
}
