//! The actions that a controller is to choose among.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use tinytd::pipeline::Controller;

use super::args::LogArgs;
use super::bind::{Binding, Purpose};
use super::columns::{Columns, Reading, Test};
use super::defaults::one_for_each_label;
use super::rows::Rows;
use super::survey::Survey;
use super::tally::excerpt;

const MOST: usize = Controller::MOST_ACTIONS;

/// Refuses the flags that do not go with `--choose`.
pub(crate) fn check(args: &LogArgs) -> Result<()> {
    ensure!(
        args.action.len() == 1 && args.reward.is_some(),
        "--choose needs one --action and a --reward; give several switches as one column of their settings"
    );
    ensure!(
        args.gamma.len() == 1 && args.horizon.is_empty(),
        "--choose discounts by the decision, so give one --gamma"
    );
    let others = [
        ("--signal", !args.signal.is_empty()),
        ("--until", !args.until.is_empty()),
        ("--interval", args.interval.is_some()),
        ("--target-prob", args.target_prob.is_some()),
        ("--period", !args.period.is_empty()),
        ("--hold", args.hold),
    ];
    match others.iter().find(|(_, is_given)| *is_given) {
        Some((flag, _)) => bail!("{flag}: it is for predictions, and cannot go with --choose"),
        None => Ok(()),
    }
}

/// Takes the column of actions out of the readings, and ends those with a flag for each action. Gives
/// how many there are. The flags were read against the `leading` log.
pub(super) fn add(
    args: &LogArgs,
    (logs, leading): (&[Survey], &Survey),
    columns: &mut Columns,
) -> Result<usize> {
    let profile = leading.find(&args.action[0], "--action")?;
    let (column, name) = (&profile.column, excerpt(profile.name()));
    let is_input = columns.readings.iter().any(|it| it.column == *column);
    ensure!(
        !is_input || args.inputs.is_empty(),
        "--inputs: `{name}` is the action, which is not known until it is chosen; leave it out"
    );
    ensure!(
        columns.reward.iter().all(|it| it.column != *column),
        "--action: `{name}` is the reward"
    );
    columns.readings.retain(|it| it.column != *column);
    ensure!(
        !columns.readings.is_empty(),
        "no column but `{name}` tells the state; name some with --inputs, if only a constant"
    );
    let action = Reading::plain(column.clone());
    let flags = match profile.is_numeric() {
        true => {
            let flag = |level: f32| Reading {
                test: Some(Test::Equals(level.to_string())),
                ..action.clone()
            };
            levels(logs, columns, &action)?
                .into_iter()
                .map(flag)
                .collect()
        }
        false => one_for_each_label(leading, profile),
    };
    let is_many = flags.len() > MOST || (profile.has_more_labels && !profile.is_numeric());
    ensure!(
        !is_many && !profile.is_time(),
        "--action: `{name}` takes more than {MOST} values, and a controller chooses among a few; round \
         it to some levels"
    );
    ensure!(
        flags.len() > 1,
        "--action: `{name}` never varies, so the log cannot show what another action would do"
    );
    columns.readings.extend(flags.iter().cloned());
    Ok(flags.len())
}

/// The numbers that `action` takes, in order, or some of them if there are too many.
fn levels(logs: &[Survey], columns: &Columns, action: &Reading) -> Result<Vec<f32>> {
    let (mut alone, mut found) = (columns.clone(), Vec::new());
    alone.readings = vec![action.clone()];
    for log in logs {
        let file = || log.source.name.clone();
        let table = log.open().with_context(file)?;
        let binding = Binding::new(&alone, &table.layout, Purpose::Learning).with_context(file)?;
        let mut rows = Rows::new(table, &alone, binding, |table, time| log.clock(table, time));
        while found.len() <= MOST
            && let Some(entry) = rows.next()?
        {
            // Adding zero makes a negative zero plain.
            let level = entry.row.readings[0] + 0.0;
            found.extend((level.is_finite() && !found.contains(&level)).then_some(level));
        }
    }
    Ok(found.into_iter().sorted_by(f32::total_cmp).collect())
}
