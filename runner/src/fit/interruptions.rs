//! Signs that a wait does not mean what its user thinks: time on the charger, or asleep, counts in it.

use itertools::Itertools;

use crate::task::Task;

/// It takes so many interruptions to tell of, and they must break off this share of the approaches.
const FEWEST: usize = 3;
const LEAST_SHARE: f64 = 0.2;
/// An approach covers at least this many spreads of its reading.
const APPROACH: f32 = 0.5;
/// A step this many times the median is a pause. Pauses matter if they take this share of the time,
/// and the reading moves in one no more than in so many usual steps.
const PAUSE: f64 = 10.0;
const PAUSED_SHARE: f64 = 0.1;
const STILL: f64 = 2.0;

/// The warnings about a window's head, if it waits for a number to pass a threshold.
pub(super) fn of(task: &Task<'_>, head: usize) -> Vec<String> {
    let Some(input) = task
        .subject(head)
        .filter(|&it| task.loaded.columns.readings[it].test.is_none())
    else {
        return Vec::new();
    };
    let name = task.loaded.questions.asks[task.loaded.questions.answers()[head].ask].name();
    let switches = (0..task.inputs.len())
        .filter(|other| *other != input && !task.loaded.questions.actions.contains(other));
    let settings = switches
        .filter(|&other| is_switch(task, other))
        .cartesian_product([1.0, 0.0]);
    let worst = settings
        .filter_map(|setting| Some((broken_off(task, head, setting)?, setting)))
        .max_by_key(|it| it.0);
    let turned = worst.filter(|_| task.loaded.columns.truncated.is_none()).map(|((broken, all), (switch, value))| {
        let reading = &task.loaded.columns.readings[switch];
        let flag = if value == 1.0 { reading.to_string() } else { format!("{reading}=0") };
        format!(
            "{broken} of {all} approaches to {name} were turned back by `{flag}`, and a wait runs on through that, as \
             through a charge. For the time left if nothing turns it back, pass --truncated '{flag}'"
        )
    });
    let paused = paused_share(task, head).map(|share| {
        format!(
            "{:.0}% of the time on the way to {name} lies in long pauses in which the reading stands still, as in sleep, and a \
             wait counts them. For the time awake, give --within in rows, or a --time that stops in sleep",
            100.0 * share
        )
    });
    turned.into_iter().chain(paused).collect()
}

fn is_switch(task: &Task<'_>, input: usize) -> bool {
    let mut values = task.rows().map(|row| task.dataset.row(row).readings[input]);
    task.inputs[input].spread > 0.0 && values.all(|it| it == 0.0 || it == 1.0 || it.is_nan())
}

/// How many approaches to the threshold were broken off by a spell of a `switch` at this `value`, and
/// how many there were, if that is what its spells do.
fn broken_off(
    task: &Task<'_>,
    head: usize,
    (switch, value): (usize, f32),
) -> Option<(usize, usize)> {
    let reading = &task.loaded.columns.readings[switch];
    let is_set = |&row: &usize| task.dataset.row(row).readings[switch] == value;
    let least = APPROACH * task.inputs[usize::from(task.heads[head].input)].spread;
    // For each spell, whether the switch is set, how far the reading came, and whether the event began.
    let spell = |(is_set, rows): (bool, Vec<usize>)| {
        let (first, last) = (rows[0], rows[rows.len() - 1]);
        let begins = rows
            .iter()
            .any(|&row| task.is_event(head, row) && !task.is_event(head, row.saturating_sub(1)));
        (
            is_set,
            task.horizon(head).way() * (task.signal(head, last) - task.signal(head, first)),
            begins,
        )
    };
    let chunks = task.rows().chunk_by(is_set);
    let spells = chunks
        .into_iter()
        .map(|(is_set, rows)| spell((is_set, rows.collect())))
        .collect_vec();
    let approaches = spells
        .iter()
        .tuple_windows()
        .filter(|(before, _)| !before.0 && before.1 > least)
        .collect_vec();
    let broken = approaches
        .iter()
        .filter(|(before, after)| !before.2 && !after.2 && -after.1 > 0.5 * before.1)
        .count();
    let is_often = broken >= FEWEST && broken as f64 >= LEAST_SHARE * approaches.len() as f64;
    // `--truncated` has no test for a label's absence.
    (is_often && (value == 1.0 || reading.test.is_none())).then_some((broken, approaches.len()))
}

/// The share of the time that lies in pauses, if the reading stands still in them.
fn paused_share(task: &Task<'_>, head: usize) -> Option<f64> {
    if task.horizon(head).timed == 0 || task.settings.has(tinytd::pipeline::Settings::HOLD) {
        return None;
    }
    let step = |row| {
        (
            task.time_after(row),
            f64::from(task.signal(head, row + 1) - task.signal(head, row)).abs(),
        )
    };
    let steps = task
        .rows()
        .filter(|&row| task.continues(row) && !task.is_event(head, row))
        .map(step);
    let steps = steps
        .filter(|step| step.1.is_finite())
        .sorted_by(|a, b| a.0.total_cmp(&b.0))
        .collect_vec();
    let median = steps.get(steps.len() / 2)?.0;
    let (awake, pauses) = steps.split_at(steps.partition_point(|step| step.0 <= PAUSE * median));
    let [awake, paused] = [awake, pauses].map(|steps| {
        steps
            .iter()
            .fold((0.0, 0.0), |sum, step| (sum.0 + step.0, sum.1 + step.1))
    });
    let share = paused.0 / (paused.0 + awake.0);
    let is_still =
        paused.1 / pauses.len() as f64 <= STILL * awake.1 / (steps.len() - pauses.len()) as f64;
    (pauses.len() >= FEWEST && share > PAUSED_SHARE && is_still).then_some(share)
}
