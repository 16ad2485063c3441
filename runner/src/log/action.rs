//! Keeps the logged action out of the inputs of an off-policy model.
//!
//! A state's value must not depend on the action that the behaviour happened to take there. Whatever
//! was known before the action, the importance ratio averages 1 given it. So a column that picks out
//! rows with a higher mean holds the action, or something that followed from it.

use anyhow::{Context, Result, bail, ensure};
use itertools::{Itertools, iproduct};

use super::ask::Subjects;
use super::bind::{Binding, Purpose};
use super::columns::{Columns, Reading};
use super::names;
use super::rows::Rows;
use super::survey::Survey;
use super::tally::{Tally, excerpt};

/// The test stops at this many rows on which the policies differ, or this many readings.
const MOST_ROWS: usize = 50_000;
const MOST_READINGS: usize = 10_000_000;
/// The most rows times pairs of columns that are looked at.
const MOST_WORK: usize = 200_000_000;
/// A column with more values than this, or fewer rows to each, is cut into bins.
const MOST_LEVELS: usize = 250;
const ROWS_PER_LEVEL: usize = 10;
const BINS: usize = 8;
/// The chance that a column of the state is taken for the action.
const FALSE_ALARM: f64 = 1e-4;
/// Rounded probabilities may raise a mean ratio by this share, or by this share of the ratios' spread.
const ROUNDING: (f64, f64) = (0.05, 0.25);
/// Shares of its capital that a bet on high ratios stakes at each row. Rare large ratios need small ones.
const STAKES: [f64; 4] = [0.9, 0.5, 0.1, 0.01];
/// A column whose [`Sample::misfit`] is over this is not the action, and two that are within this of
/// each other cannot be told apart.
const MISFIT: (f64, f64) = (0.5, 0.15);
/// On fewer rows than this, a misfit is mostly noise.
const FEW_ROWS: usize = 1000;

/// Takes the action, and all that follows from it, out of the default inputs. If the user `named`
/// the inputs, or asked about such a column, that is refused.
pub(super) fn leave_out(
    logs: &[Survey],
    subjects: &Subjects,
    named: bool,
    columns: &mut Columns,
    tally: &mut Tally,
) -> Result<()> {
    let Some(sample) = Sample::read(logs, columns)? else {
        return Ok(());
    };
    for place in sample.culprits(&columns.readings, named)?.into_iter().rev() {
        let reading = columns.readings.remove(place);
        let name = excerpt(&reading.to_string());
        let why = format!("by the probabilities, `{name}` is the logged action or follows from it");
        ensure!(
            subjects.readings().all(|subject| *subject != reading),
            "--signal: {why}; pass it as --reward"
        );
        ensure!(
            !named,
            "--inputs: {why}, and a state's value must not depend on that; leave it out"
        );
        ensure!(
            !columns.readings.is_empty(),
            "{why}, and no other column tells the state; add one, if only a constant"
        );
        columns.units.remove(&reading.column.name);
        tally.notes.push(format!("not an input: {why}"));
    }
    Ok(())
}

/// A column as the number of each row's value, or of its bin.
struct Coded {
    codes: Vec<u8>,
    count: usize,
    is_binned: bool,
}

impl Coded {
    fn new(values: &[f32]) -> Self {
        let sorted = values.iter().copied().filter(|value| !value.is_nan());
        let sorted = sorted.sorted_by(f32::total_cmp).collect_vec();
        let mut edges = sorted.iter().copied().dedup().collect_vec();
        let is_binned = edges.len() > MOST_LEVELS.min(values.len() / ROWS_PER_LEVEL).max(BINS);
        if is_binned {
            edges = (0..BINS)
                .map(|bin| sorted[bin * sorted.len() / BINS])
                .collect();
        }
        // A missing value gets 0.
        let code = |value: &f32| edges.partition_point(|edge| edge <= value) as u8;
        Self {
            codes: values.iter().map(code).collect(),
            count: edges.len() + 1,
            is_binned,
        }
    }
}

/// The first rows of the logs.
struct Sample {
    columns: Vec<Coded>,
    /// μ, the probability with which each row's action was taken.
    behavior: Vec<f32>,
    /// The rows on which the policies differ, each with the logarithm of what each stake grows by.
    bets: Vec<(usize, [f32; STAKES.len()])>,
}

impl Sample {
    /// None for logs that are on-policy.
    fn read(logs: &[Survey], columns: &Columns) -> Result<Option<Self>> {
        let Some(both) = &columns.probabilities else {
            return Ok(None);
        };
        let mut wider = columns.clone();
        wider.readings.push(Reading::plain(both.behavior.clone()));
        let width = wider.readings.len();
        let (mut values, mut ratios, mut count) = (vec![Vec::new(); width], Vec::new(), 0);
        for log in logs {
            let file = || log.source.name.clone();
            let table = log.open().with_context(file)?;
            let binding =
                Binding::new(&wider, &table.layout, Purpose::Learning).with_context(file)?;
            let mut rows = Rows::new(table, &wider, binding, |table, time| log.clock(table, time));
            while ratios.len() < MOST_ROWS
                && count * width < MOST_READINGS
                && let Some(entry) = rows.next()?
            {
                let (readings, ratio) = (entry.row.readings, entry.row.event.ratio);
                if ratio.is_finite() {
                    (values.iter_mut().zip(readings)).for_each(|(all, &one)| all.push(one));
                    ratios.extend((ratio != 1.0).then_some((count, f64::from(ratio))));
                    count += 1;
                }
            }
        }
        let mut behavior = values.pop().unwrap_or_default();
        if behavior.iter().any(|&chance| chance > 1.5) {
            behavior.iter_mut().for_each(|percent| *percent /= 100.0);
        }
        Ok(Some(Self {
            columns: values.iter().map(|values| Coded::new(values)).collect(),
            bets: bets(&ratios),
            behavior,
        }))
    }

    /// The places, in order, of the `readings` that tell the action.
    fn culprits(&self, readings: &[Reading], named: bool) -> Result<Vec<usize>> {
        let all = 0..readings.len();
        let (mut found, rest): (Vec<_>, Vec<_>) =
            all.partition(|&at| self.tells(at, at, MOST_ROWS, readings.len()));

        // A target may take each action as often as the behaviour does, but in other states.
        let misfits = (0..readings.len()).map(|at| self.misfit(at)).collect_vec();
        let likely = rest.iter().copied().filter(|&at| misfits[at] < MISFIT.0);
        let likely = likely.sorted_by(|&a, &b| misfits[a].total_cmp(&misfits[b]));
        let pairs = iproduct!(likely, rest.iter().copied()).collect_vec();
        let is_called = |at: usize| {
            let name = names::loose(&readings[at].column.name);
            matches!(&*name, "action" | "actions" | "act")
        };
        for &(one, other) in &pairs {
            if one == other
                || found.contains(&one)
                || found.contains(&other)
                || !self.tells(one, other, MOST_WORK / pairs.len(), pairs.len())
            {
                continue;
            }
            found.push(match [one, other].map(is_called) {
                _ if misfits[other] > misfits[one] + MISFIT.1 => one,
                [true, false] => one,
                [false, true] => other,
                _ => bail!(
                    "the probabilities depend on `{}` and `{}` together, so one of them is the \
                     logged action; give --inputs without that one",
                    excerpt(&readings[one].to_string()),
                    excerpt(&readings[other].to_string())
                ),
            });
        }
        // A short log or an intricate target may show nothing, and then a name is the best evidence.
        if found.is_empty() && !named {
            let may_be = |at: usize| misfits[at] < MISFIT.0 || self.behavior.len() < FEW_ROWS;
            found.extend(rest.into_iter().filter(|&at| is_called(at) && may_be(at)));
        }
        Ok(found.into_iter().sorted().collect())
    }

    /// Whether some pair of values of two columns, which may be the same, picks out high ratios in
    /// the first so many `rows`. It is one of so many `tests`.
    ///
    /// On rows that the state picks, a bet's capital is a supermartingale. By Markov's inequality
    /// it reaches `x` with probability at most 1/x, however skewed the ratios are.
    fn tells(&self, one: usize, other: usize, rows: usize, tests: usize) -> bool {
        let (one, other) = (&self.columns[one], &self.columns[other]);
        let mut capitals = vec![[0.0; STAKES.len()]; one.count * other.count];
        for (row, growths) in self.bets.iter().take(rows) {
            let cell = usize::from(one.codes[*row]) * other.count + usize::from(other.codes[*row]);
            (capitals[cell].iter_mut().zip(growths)).for_each(|(sum, growth)| *sum += growth);
        }
        let placed = capitals.as_flattened().iter().filter(|&&log| log != 0.0);
        let enough = libm::log((placed.clone().count() * tests) as f64 / FALSE_ALARM);
        placed.into_iter().any(|&log| f64::from(log) > enough)
    }

    /// How unlike an action a column is. Weighted by 1/μ, each action is taken once a row on
    /// average, and so is whichever was taken on the row before.
    fn misfit(&self, column: usize) -> f64 {
        let column = &self.columns[column];
        let (mut takes, mut repeats) = (vec![0.0; column.count], 0.0);
        for ((before, &code), &chance) in column
            .codes
            .iter()
            .tuple_windows()
            .zip(&self.behavior[1.min(self.behavior.len())..])
        {
            let weight = 1.0 / (f64::from(chance) * self.behavior.len() as f64);
            takes[usize::from(code)] += weight;
            repeats += if *before == code { weight } else { 0.0 };
        }
        let distances = takes[1..].iter().map(|take| (take - 1.0).abs());
        let mean = distances.sum::<f64>() / (column.count - 1) as f64;
        match column.is_binned || column.count < 3 {
            true => f64::INFINITY,
            false => mean.max((repeats - 1.0).abs()),
        }
    }
}

/// For each row and its ratio, the logarithm of what each stake grows by. The odds are fair at the
/// mean ratio, so that wrong probabilities do not put every column under suspicion.
fn bets(ratios: &[(usize, f64)]) -> Vec<(usize, [f32; STAKES.len()])> {
    let values = ratios.iter().map(|&(_, ratio)| ratio).collect_vec();
    let spread = crate::stats::root_mean_square(values.iter().map(|ratio| ratio - 1.0));
    let fair = crate::stats::mean(&values).max(1.0) * (1.0 + ROUNDING.0.min(ROUNDING.1 * spread));
    let growths = |ratio: f64| STAKES.map(|stake| libm::log1p(stake * (ratio / fair - 1.0)) as f32);
    let bets = ratios.iter().map(|&(row, ratio)| (row, growths(ratio)));
    bets.collect()
}
