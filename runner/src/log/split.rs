//! Finds a column that tells apart rows which must not be joined: devices, episodes or readings.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use shell_words::quote;

use super::names::{has_word, head_word, is_device, suggests_time};
use super::number::{is_among, is_unit};
use super::profile::Profile;
use super::survey::Survey;
use super::tally::excerpt;

/// The cells that are read to try a column against the readings, and the most columns that are tried.
const CELLS_TRIED: usize = 100_000;
const COLUMNS_TRIED: usize = 8;

/// What people call a column that names the reading, one that holds it, and one that numbers episodes.
const KEYS: &str = "entity field metric measurement variable parameter quantity topic key name sensor channel tag signal type";
const VALUES: &str = "value state val reading payload measurement data";
const EPISODES: &str = "episode ep trial run session trajectory rollout";
/// Hours start again with each day, and no series does.
const CALENDAR: &str = "year month week day date doy hour minute min";

/// A column that splits a log.
pub(super) struct Split {
    pub key: String,
    /// The column of values, if the key may well name readings.
    pub values: Option<String>,
    /// Whether it more likely names readings than series.
    pub is_long: bool,
    /// Whether it can only name series.
    pub is_series: bool,
}

impl Split {
    /// The one that fits best, among the columns that are `free`. Rewards depend on states, so
    /// `has_rewards` asks for more evidence.
    pub fn find(
        survey: &Survey,
        has_rewards: bool,
        free: impl Fn(&Profile) -> bool,
    ) -> Result<Option<Self>> {
        let is_reading = |profile: &&Profile| {
            let is_clock = profile.name().len() > 1 && suggests_time(profile.name());
            profile.numbers > 0 && !profile.is_constant() && profile.counts().is_none() && !is_clock
        };
        let readings = survey.profiles.iter().filter(is_reading).collect_vec();
        let is_value = |it: &&Profile| has_word(it.name(), VALUES);
        let values = match readings[..] {
            _ if has_rewards => None,
            [only] => Some(only),
            [_, _] | [_, _, _] => readings.iter().copied().find(is_value),
            _ => None,
        };
        let is_long = values.as_ref().is_some_and(is_value);
        let series = survey.series_column().unwrap_or(None);
        if survey.sorted.is_some() || (series.is_some() && !is_long) {
            return Ok(None);
        }
        let taken = [values.map(|values| values.column.index()), series];
        let is_key = |it: &&Profile| {
            let is_code = !it.has_fractions && it.flags == 0 && !it.is_counter();
            let is_sparse = 10 * it.filled() < 9 * survey.rows;
            let holds_units = it.labels.iter().all(|(label, _)| is_unit(label));
            (it.changes() > 0 && free(it))
                && !(is_sparse || it.is_time() || it.counts_time())
                && !taken.contains(&Some(it.column.index()))
                && if it.is_numeric() {
                    is_code
                } else {
                    !holds_units || is_device(it.name())
                }
        };
        let keys = survey.profiles.iter().filter(is_key);
        let keys = keys.sorted_by_key(|key| (key.is_numeric(), !has_word(key.name(), KEYS)));
        let signs = |key| Some((key, Signs::of(survey, key, values.is_some(), has_rewards)?));
        for (key, signs) in keys.filter_map(signs).take(COLUMNS_TRIED) {
            if signs.is_shown || parts_readings(survey, key, &readings, signs.is_known)? {
                let names_series = is_device(key.name()) || key.is_numeric();
                let values = values.filter(|_| is_long || !names_series);
                return Ok(Some(Self {
                    key: key.name().to_owned(),
                    values: values.map(|values| values.name().to_owned()),
                    is_series: values.is_none() && (signs.is_shown || signs.is_known),
                    is_long,
                }));
            }
        }
        Ok(None)
    }

    /// What it may mean, and the flag for each meaning.
    pub fn advice(&self) -> String {
        let key = quote(&self.key);
        let pivot = self.values.as_ref().map_or(String::new(), |values| {
            let values = quote(values);
            format!("If it names each row's reading, pass --pivot {key} --values {values}. ")
        });
        format!(
            "column `{}` seems to tell apart rows that do not follow from each other. {pivot}If it \
             names devices or episodes, pass --series {key}, with --terminal end if each runs to its \
             end. If the rows are one series, pass --as-is {key}",
            excerpt(&self.key)
        )
    }
}

/// What speaks for a column being a key.
struct Signs {
    /// The clock or its name leaves no doubt. Otherwise the readings must bear it out.
    is_shown: bool,
    /// Its name or a count of rows says what it is.
    is_known: bool,
}

impl Signs {
    /// None for a column that moves as a state does, coming back to its values after long stays.
    fn of(survey: &Survey, key: &Profile, has_values: bool, has_rewards: bool) -> Option<Self> {
        let (name, changes, hits) = (key.name(), key.changes(), key.steps.at_stalls);
        let is_named = is_device(name) || (has_values && !key.is_numeric() && has_word(name, KEYS));
        let in_blocks = 2 * changes <= key.steps.all;
        let recurs = match key.is_numeric() {
            true => key.steps.rises.min(key.steps.falls) > 0,
            false => !key.has_more_labels && changes >= key.labels.len() as u64,
        };
        // A switch may be called `engine`, so 0 and 1 must all but alternate.
        let is_switch = key.least == [0.0, key.greatest[0]];
        let in_turn = !key.has_more_labels
            && match (is_named, key.is_numeric()) {
                (true, _) => changes * if is_switch { 2 } else { 10 } >= key.steps.all,
                (false, true) => !is_switch && 10 * changes >= 9 * survey.rows,
                (false, false) => 5 * changes >= survey.rows,
            };
        // The clock stands still as devices take turns, or goes back for each block.
        let stalls = hits > 0 && 10 * hits >= 9 * survey.stalls && 5 * hits >= 2 * changes;
        let is_clocked = stalls
            && match in_turn {
                true => is_named || !key.is_numeric(),
                false => in_blocks && 2 * survey.rewinds >= hits && (is_named || !recurs),
            };
        let is_episode = in_blocks && !recurs && is_among(&head_word(name), EPISODES);
        let counts_rows = |it: &Profile| {
            let steps = &it.steps;
            it.is_numeric() && steps.falls == changes && steps.counts_up + changes == steps.all
        };
        let is_counted = changes > 2 && survey.profiles.iter().any(counts_rows);
        let is_block = in_blocks && !recurs && (is_named || is_counted);
        let is_shown = is_clocked || is_episode;
        let is_tried = is_block || (in_turn && !has_rewards);
        let is_known = is_named || is_block;
        ((is_shown || is_tried) && !has_word(name, CALENDAR)).then_some(Self { is_shown, is_known })
    }
}

/// Whether most `readings` leap where `key` changes, and move far less within each of its values.
fn parts_readings(
    survey: &Survey,
    key: &Profile,
    readings: &[&Profile],
    is_known: bool,
) -> Result<bool> {
    let others = readings.iter().filter(|it| it.column != key.column);
    let others = others.map(|it| it.column.index()).collect_vec();
    // For each reading, the sum and count of its steps within a value of the key, and across two.
    let mut steps = vec![[(0.0, 0.0); 2]; others.len()];
    let (mut table, mut last, mut before) = (survey.open()?, HashMap::new(), String::new());
    while table.row as usize * others.len().max(1) < CELLS_TRIED && table.advance()? {
        let label = table.cell(key.column.index()).to_owned();
        let row = others
            .iter()
            .map(|&at| table.reading(at).unwrap_or(f32::NAN));
        let row = row.collect_vec();
        let earlier = [
            last.get(&label),
            last.get(&before).filter(|_| before != label),
        ];
        for (kind, earlier) in earlier.into_iter().enumerate() {
            for (at, old) in earlier.into_iter().flatten().enumerate() {
                let (size, (sum, count)) = (f64::from(row[at] - old).abs(), &mut steps[at][kind]);
                if size.is_finite() {
                    (*sum, *count) = (*sum + size, *count + 1.0);
                }
            }
        }
        last.insert(label.clone(), row);
        before = label;
    }
    let factor = if is_known { 2.0 } else { 4.0 };
    let leaps = |[within, across]: &&[(f64, f64); 2]| {
        (is_known || within.0 > 0.0) && factor * within.0 / within.1 < across.0 / across.1
    };
    let leaping = steps.iter().filter(leaps).count();
    let has_enough = is_known || 20 * last.len() as u64 <= table.row;
    Ok(has_enough && leaping > 0 && 2 * leaping >= others.len())
}
