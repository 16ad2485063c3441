//! Tells where a log seems to need a flag that was not given. None of this changes what is read.

use std::collections::HashMap;

use anyhow::Result;

use super::columns::Columns;
use super::defaults::{self, counts_time};
use super::names::{has_word, loose, suggests_time, words};
use super::survey::Survey;
use super::tally::excerpt;

/// The rows in which columns are tried for taking turns, and the most columns that are tried.
const ROWS_TRIED: usize = 1000;
const COLUMNS_TRIED: usize = 8;

/// What people call a column that names the reading, one that holds it, and one that names a series.
const KEYS: &str = "entity field metric measurement variable parameter quantity topic key name sensor channel tag signal type";
const VALUES: &str = "value state val reading payload measurement data";
const DEVICES: &str =
    "id device node host mac address station serial engine machine location room site zone";
const EPISODES: &str = "episode ep trial run session trajectory rollout unit";

const DIRECTIONS: &str = "dir direction winddir heading yaw azimuth bearing course angle phase wd";

/// A column that seems to split a log into things that must not be joined.
pub(super) struct Split {
    pub key: usize,
    /// The column of values, if the key may well name readings.
    pub values: Option<usize>,
    /// Whether it more likely names readings than series.
    pub is_long: bool,
}

impl Split {
    /// The one that fits best. Rewards depend on states, so `has_rewards` asks for more evidence.
    pub fn find(survey: &mut Survey, has_rewards: bool) -> Result<Option<Self>> {
        if survey.series.is_some() && survey.sorted.is_some() {
            return Ok(None);
        }
        let (names, profiles) = (&survey.layout.names, &survey.profiles);
        let is_reading = |&at: &usize| {
            profiles[at].numbers > 0
                && !profiles[at].is_constant()
                && counts_time(survey, at).is_none()
                && (names.get(at).len() == 1 || !suggests_time(names.get(at)))
        };
        let readings: Vec<_> = (0..names.len()).filter(is_reading).collect();
        let is_value = |at: &usize| {
            words(names.get(*at))
                .first()
                .is_some_and(|word| has_word(word, VALUES))
        };
        let values = readings
            .iter()
            .copied()
            .find(is_value)
            .filter(|_| readings.len() <= 3);
        let values = values.or(readings.first().copied().filter(|_| readings.len() == 1));
        let series = survey.series.as_ref().and_then(|text| names.meant(text));
        let is_key = |&at: &usize| {
            let profile = &profiles[at];
            let is_code = !profile.has_fractions && profile.flags == 0 && !profile.is_counter();
            let is_sparse = 10 * profile.filled() < 9 * survey.rows;
            profile.changes() > 0
                && !profile.is_time()
                && !is_sparse
                && ![values, series].contains(&Some(at))
                && (!profile.is_numeric() || is_code)
                && counts_time(survey, at) != Some("a time")
        };
        let mut keys: Vec<_> = (0..names.len()).filter(is_key).collect();
        keys.sort_by_key(|&at| (profiles[at].is_numeric(), !has_word(names.get(at), KEYS)));
        let is_evident = |&at: &usize| {
            let (profile, name) = (&profiles[at], names.get(at));
            let (changes, hits) = (profile.changes(), profile.steps.at_stalls);
            let in_blocks = 2 * changes <= profile.steps.all;
            let last_word = words(name).pop().unwrap_or_default();
            let (is_device, is_episode) = (
                has_word(&last_word, DEVICES),
                has_word(name, EPISODES) && in_blocks,
            );
            // The clock stands still or goes back just where it changes.
            let stalls = hits > 0 && 10 * hits >= 9 * survey.stalls;
            // Another column counts the rows of each block.
            let is_counted = changes > 2
                && profiles.iter().any(|other| {
                    other.is_numeric()
                        && other.steps.falls == changes
                        && other.steps.counts_up + changes == other.steps.all
                });
            let recurs = !profile.has_more_labels || in_blocks || stalls;
            match profile.is_numeric() {
                true => {
                    (stalls && in_blocks && 10 * hits >= 9 * changes)
                        || ((is_episode || (is_counted && in_blocks)) && profile.steps.falls == 0)
                        || (is_device && (in_blocks || profile.steps.falls > 0))
                }
                false => {
                    (stalls && 5 * hits >= 2 * changes)
                        || (recurs
                            && (is_device
                                || is_episode
                                || (values.is_some() && has_word(name, KEYS))))
                }
            }
        };
        let evident = keys.iter().copied().find(is_evident);
        keys.retain(|&at| !has_rewards && 5 * profiles[at].changes() >= survey.rows);
        keys.truncate(COLUMNS_TRIED);
        let key = match evident {
            None if series.is_none() => takes_turns(survey, &keys, &readings)?,
            key => key,
        };
        let names = &survey.layout.names;
        let values = values.filter(|_| survey.sorted.is_none() && !has_rewards);
        let is_long = values.is_some_and(|at| has_word(names.get(at), VALUES));
        let key = key.filter(|_| is_long || series.is_none());
        Ok(key.map(|key| Self {
            key,
            values,
            is_long,
        }))
    }

    pub fn warning(&self, survey: &Survey) -> String {
        let name = |at| shell_words::quote(survey.layout.names.get(at)).into_owned();
        let key = name(self.key);
        let pivot = self.values.map_or(String::new(), |values| {
            format!(
                "if it names each row's reading, pass --pivot {key} --values {}; ",
                name(values)
            )
        });
        format!(
            "column `{}` seems to tell apart rows that are now read as one series; {pivot}if it names \
             devices or episodes, pass --series {key}, with --terminal end if each runs to its end",
            survey.name(self.key)
        )
    }
}

/// The first of `keys` under which most `readings` are far smoother than they are from row to row.
fn takes_turns(survey: &mut Survey, keys: &[usize], readings: &[usize]) -> Result<Option<usize>> {
    if keys.is_empty() {
        return Ok(None);
    }
    let (mut table, mut rows) = (survey.open()?, Vec::new());
    while rows.len() < ROWS_TRIED && table.advance()? {
        let labels: Vec<_> = keys.iter().map(|&key| table.cell(key).to_owned()).collect();
        let values: Vec<_> = readings.iter().map(|&at| table.reading(at).ok()).collect();
        rows.push((labels, values));
    }
    let smooths = |key: usize, reading: usize| {
        let (mut last, mut before) = (HashMap::new(), None);
        let (mut within, mut across) = (0.0, 0.0);
        for (labels, values) in &rows {
            let Some(value) = values[reading] else {
                continue;
            };
            if let (Some(own), Some(before)) =
                (last.insert(&labels[key], value), before.replace(value))
            {
                within += (value - own).abs();
                across += (value - before).abs();
            }
        }
        20 * last.len() <= rows.len() && 0.0 < within && 4.0 * within < across
    };
    let fits = |&key: &usize| {
        let others = (0..readings.len()).filter(|&at| readings[at] != keys[key]);
        let smoothed = others
            .clone()
            .filter(|&reading| smooths(key, reading))
            .count();
        smoothed > 0 && 2 * smoothed >= others.count()
    };
    Ok((0..keys.len()).find(fits).map(|key| keys[key]))
}

/// Whether a column looks like a direction.
pub(super) fn is_angle(survey: &Survey, index: usize) -> bool {
    let (name, profile) = (survey.layout.names.get(index), &survey.profiles[index]);
    profile.is_numeric()
        && profile.wraps(has_word(name, DIRECTIONS) || loose(name).ends_with("dir"))
}

/// A number as it would be typed after `--missing`.
pub(super) fn code(number: f64) -> String {
    if number.fract() == 0.0 && number.abs() < 1e15 {
        number.to_string()
    } else {
        (number as f32).to_string()
    }
}

/// The warning about a long table that has another key besides, if it has one.
pub(super) fn of_pivot(survey: &Survey) -> Option<String> {
    let (column, reading) = survey.sorted.as_ref()?.doubt()?;
    Some(format!(
        "the rows of `{reading}` differ in column `{}`, and are read as one; if it names devices, pass \
         --series {1}, and if it is part of the reading's name, add it: --pivot {2},{1}",
        excerpt(column),
        shell_words::quote(column),
        survey.format.pivot.as_deref()?
    ))
}

/// The warnings about the columns that are read. The `subjects` are those that the questions are
/// about, where these are timed.
pub(super) fn of_columns(
    survey: &Survey,
    columns: &Columns,
    used: &[usize],
    subjects: &[usize],
) -> Vec<String> {
    let mut warnings = Vec::new();
    for (at, (reading, &index)) in columns.readings.iter().zip(used).enumerate() {
        if used[..at].contains(&index) {
            continue;
        }
        let (name, profile) = (survey.name(index), &survey.profiles[index]);
        let quote = |text: &str| shell_words::quote(text).into_owned();
        for code in profile
            .suspect_codes()
            .into_iter()
            .map(code)
            .filter(|_| profile.is_numeric())
        {
            warnings.push(format!(
                "column `{name}` has {code}, far from its other values; if that stands for a missing \
                 reading, pass --missing {}",
                quote(&format!("{}={code}", reading.column.name))
            ));
        }
        if profile.is_numeric()
            && profile.texts > 0
            && profile.labels.len() > 1 + profile.flags.min(2) as usize
        {
            warnings.push(format!(
                "column `{name}` has several texts among its numbers: {}",
                defaults::labels(profile)
            ));
        }
        if reading.turn == 0.0 && reading.test.is_none() && is_angle(survey, index) {
            warnings.push(format!(
                "column `{name}` leaps by a whole turn; if it is a direction, pass --angle {}",
                quote(&reading.column.name)
            ));
        }
        if !columns.hold
            && subjects.iter().any(|&subject| used[subject] == index)
            && profile.is_written_on_change()
        {
            warnings.push(format!(
                "rows seem to be written when `{name}` changes; if each value stands until the next \
                 row, pass --hold"
            ));
        }
    }
    warnings
}
