//! Finds the columns that hold a log's time.

use anyhow::{Context, Result, ensure};
use itertools::{Itertools, chain};

use super::columns::{Column, Time};
use super::moment::{DAY, Moment, Part, TimeUnit};
use super::names::{self, Names, has_word};
use super::profile::Profile;
use super::tally::excerpt;

/// The part of a time that a column's cells show it to hold.
fn held(profile: &Profile) -> Option<Part> {
    match profile.moment? {
        Moment::Dated(dates) if dates.iter().flatten().all(|it| it % DAY == 0) => Some(Part::Date),
        Moment::OfDay(_) | Moment::Sixtieths(_) => Some(Part::TimeOfDay),
        _ => None,
    }
}

/// The clock in the columns of `text`. A date takes the time of day beside it, and the reverse.
pub(super) fn time(names: &Names, profiles: &[Profile], text: &str) -> Result<Time> {
    let list = match names.meant(text) {
        Some(_) => text,
        None => &text.replace('+', ","),
    };
    let places = names.find_all(list, "--time")?;
    let mut listed = places.iter().map(|&at| &profiles[at]).collect_vec();
    if let [one] = places[..]
        && let Some(own) = held(listed[0])
    {
        let mut beside = [one.wrapping_sub(1), one + 1].map(|at| profiles.get(at));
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
pub(super) fn evident(names: &Names, profiles: &[Profile], is_long: bool) -> Option<Time> {
    let spread = ["year", "month", "day", "hour", "minute", "second"].into_iter();
    let spread = spread.take_while(|name| names.named(name).is_some());
    let (spread, all) = (spread.collect_vec(), || profiles.iter());
    let stamp = all().find(|profile| profile.is_time());
    if stamp.is_none() && spread.len() >= 3 {
        return time(names, profiles, &spread.join(",")).ok();
    }
    // InfluxDB writes the query's start and stop, which never change, before each row's time.
    let moving = all().find(|it| (it.is_time() && it.changes() > 0) || it.counts_time());
    // The clock of a long table may start again for each reading.
    let named = all().find(|profile| is_long && names::suggests_time(profile.written()));
    time(names, profiles, moving.or(stamp).or(named)?.name()).ok()
}

/// Whether a clock among `profiles` runs backwards, and none forwards. A countdown is no clock.
pub(super) fn is_newest_first(profiles: &[Profile]) -> bool {
    let is_clock = |it: &&Profile| {
        (it.is_time() || (it.written().len() > 1 && names::suggests_time(it.written())))
            && !has_word(it.name(), "left remaining remain to until eta countdown")
    };
    let mut clocks = profiles.iter().filter(is_clock);
    clocks.clone().any(Profile::runs_backwards)
        && !clocks.any(|it| it.steps.rises > 4 * it.steps.falls + 4)
}
