//! Tells where a log seems to need a flag that was not given. None of this changes what is read.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use shell_words::quote;

use super::columns::Columns;
use super::names::{has_word, loose, suggests_time, words};
use super::profile::Profile;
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
    pub key: String,
    /// The column of values, if the key may well name readings.
    pub values: Option<String>,
    /// Whether it more likely names readings than series.
    pub is_long: bool,
}

impl Split {
    /// The one that fits best. Rewards depend on states, so `has_rewards` asks for more evidence.
    pub fn find(survey: &Survey, has_rewards: bool) -> Result<Option<Self>> {
        if survey.series.is_some() && survey.sorted.is_some() {
            return Ok(None);
        }
        let is_reading = |profile: &&Profile| {
            let is_clock = profile.name().len() > 1 && suggests_time(profile.name());
            profile.numbers > 0 && !profile.is_constant() && profile.counts().is_none() && !is_clock
        };
        let readings = survey.profiles.iter().filter(is_reading).collect_vec();
        let is_value = |it: &&Profile| {
            words(it.name())
                .iter()
                .take(1)
                .any(|it| has_word(it, VALUES))
        };
        let values = match readings[..] {
            [only] => Some(only),
            [_, _] | [_, _, _] => readings.iter().copied().find(is_value),
            _ => None,
        };
        let series = survey.series_column().unwrap_or(None);
        let taken = [values.map(|values| values.column.index()), series];
        let is_key = |profile: &&Profile| {
            let is_code = !profile.has_fractions && profile.flags == 0 && !profile.is_counter();
            let is_sparse = 10 * profile.filled() < 9 * survey.rows;
            profile.changes() > 0
                && !(is_sparse || profile.is_time() || profile.counts_time())
                && !taken.contains(&Some(profile.column.index()))
                && (!profile.is_numeric() || is_code)
        };
        let mut keys = survey.profiles.iter().filter(is_key).collect_vec();
        keys.sort_by_key(|key| (key.is_numeric(), !has_word(key.name(), KEYS)));
        let splits = |key: &&Profile| is_evident(survey, key, values.is_some());
        let evident = keys.iter().copied().find(splits);
        keys.retain(|key| !has_rewards && 5 * key.changes() >= survey.rows);
        keys.truncate(COLUMNS_TRIED);
        let key = match evident {
            None if series.is_none() && !keys.is_empty() => takes_turns(survey, &keys, &readings)?,
            key => key,
        };
        let values = values.filter(|_| survey.sorted.is_none() && !has_rewards);
        let is_long = values.is_some_and(|values| has_word(values.name(), VALUES));
        Ok(key.filter(|_| is_long || series.is_none()).map(|key| Self {
            key: key.name().to_owned(),
            values: values.map(|values| values.name().to_owned()),
            is_long,
        }))
    }

    pub fn warning(&self) -> String {
        let key = quote(&self.key);
        let pivot = self.values.as_ref().map_or(String::new(), |values| {
            let values = quote(values);
            format!("if it names each row's reading, pass --pivot {key} --values {values}; ")
        });
        format!(
            "column `{}` seems to tell apart rows that are now read as one series; {pivot}if it names \
             devices or episodes, pass --series {key}, with --terminal end if each runs to its end",
            excerpt(&self.key)
        )
    }
}

/// Whether its name, the clock or a count of rows shows that `key` splits the log.
fn is_evident(survey: &Survey, key: &Profile, has_values: bool) -> bool {
    let (name, changes, hits) = (key.name(), key.changes(), key.steps.at_stalls);
    let in_blocks = 2 * changes <= key.steps.all;
    let is_device = has_word(&words(name).pop().unwrap_or_default(), DEVICES);
    let is_episode = has_word(name, EPISODES) && in_blocks;
    // The clock stands still or goes back just where it changes.
    let stalls = hits > 0 && 10 * hits >= 9 * survey.stalls;
    if !key.is_numeric() {
        let recurs = !key.has_more_labels || in_blocks || stalls;
        let is_named = is_device || is_episode || (has_values && has_word(name, KEYS));
        return (stalls && 5 * hits >= 2 * changes) || (recurs && is_named);
    }
    // Another column counts the rows of each block.
    let counts_rows = |it: &Profile| {
        it.is_numeric() && it.steps.falls == changes && it.steps.counts_up + changes == it.steps.all
    };
    let is_counted = in_blocks && changes > 2 && survey.profiles.iter().any(counts_rows);
    (stalls && in_blocks && 10 * hits >= 9 * changes)
        || ((is_episode || is_counted) && key.steps.falls == 0)
        || (is_device && (in_blocks || key.steps.falls > 0))
}

/// The first of `keys` under which most `readings` are far smoother than they are from row to row.
fn takes_turns<'a>(
    survey: &Survey,
    keys: &[&'a Profile],
    readings: &[&Profile],
) -> Result<Option<&'a Profile>> {
    let (mut table, mut rows) = (survey.open()?, Vec::new());
    while rows.len() < ROWS_TRIED && table.advance()? {
        let labels = keys.iter().map(|key| table.cell(key.column.index()));
        let labels = labels.map(str::to_owned).collect_vec();
        let values = readings.iter().map(|it| table.reading(it.column.index()));
        rows.push((labels, values.collect_vec()));
    }
    let smooths = |key: usize, reading: usize| {
        let (mut last, mut before) = (HashMap::new(), None);
        let (mut within, mut across) = (0.0, 0.0);
        for (labels, values) in &rows {
            if let Ok(value) = values[reading]
                && let Some((own, before)) =
                    last.insert(&labels[key], value).zip(before.replace(value))
            {
                within += (value - own).abs();
                across += (value - before).abs();
            }
        }
        20 * last.len() <= rows.len() && 0.0 < within && 4.0 * within < across
    };
    let fits = |&key: &usize| {
        let others = readings
            .iter()
            .positions(|it| it.column != keys[key].column);
        let smoothed = others.clone().filter(|&at| smooths(key, at)).count();
        smoothed > 0 && 2 * smoothed >= others.count()
    };
    Ok((0..keys.len()).find(fits).map(|key| keys[key]))
}

/// Whether a column looks like a direction.
pub(super) fn is_angle(profile: &Profile) -> bool {
    let is_named = has_word(profile.name(), DIRECTIONS) || loose(profile.name()).ends_with("dir");
    profile.is_numeric() && profile.wraps(is_named)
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
    let (column, reading) = survey.sorted.as_ref()?.doubt.as_ref()?;
    Some(format!(
        "the rows of `{reading}` differ in column `{}`, and are read as one; if it names devices, pass \
         --series {1}, and if it is part of the reading's name, add it: --pivot {2},{1}",
        excerpt(column),
        quote(column),
        survey.format.pivot.as_deref()?
    ))
}

/// The warnings about the `columns` that are read, which have their numbers in this log. `timed`
/// are the places of the readings that timed questions are about.
pub(super) fn of_columns(survey: &Survey, columns: &Columns, timed: &[usize]) -> Vec<String> {
    let mut warnings = Vec::new();
    for reading in columns.readings.iter().unique_by(|it| it.column.number) {
        let profile = survey.profile(&reading.column);
        let name = excerpt(profile.name());
        for code in profile.suspect_codes().into_iter().map(code) {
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
                profile.label_list()
            ));
        }
        if reading.turn == 0.0 && reading.test.is_none() && is_angle(profile) {
            warnings.push(format!(
                "column `{name}` leaps by a whole turn; if it is a direction, pass --angle {}",
                quote(&reading.column.name)
            ));
        }
        let is_timed = |&at: &usize| columns.readings[at].column == reading.column;
        if !columns.hold && timed.iter().any(is_timed) && profile.is_written_on_change() {
            warnings.push(format!(
                "rows seem to be written when `{name}` changes; if each value stands until the next \
                 row, pass --hold"
            ));
        }
    }
    warnings
}
