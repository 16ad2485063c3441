//! Judges a controller on a log's last rows, beside the one that ran, and then learns it from all.

use anyhow::{Context, Result};
use serde::Serialize;

use super::bootstrap::{Bootstrap, FEWEST_HORIZONS, FEWEST_ROWS};
use super::off_policy::Estimate;
use super::verdict::Outcome;
use super::words::{count, number};
use crate::control::logged::{Comparison, Learned, Lesson};
use crate::stats;
use crate::task::Task;

/// The share of the rows, in percent, that the judged controller learns from.
const EARLY: usize = 70;
/// With a choice in fewer of the states than this, there is little to improve.
const LITTLE_FREEDOM: f64 = 0.1;
/// A smaller gain than this share of the value is within the error of the knots.
const NEGLIGIBLE: f64 = 0.005;

/// What a controller is expected to earn. Values are discounted sums, in the mean over the logged states.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Prospect {
    /// What the log calls each action.
    pub actions: Vec<String>,
    /// The value of the controller that was learned without the held-out rows.
    pub learned: Estimate,
    /// That of the controller that ran.
    pub logged: Estimate,
    /// The first less the second.
    pub gain: Estimate,
    /// The share of held-out decisions on which the two agree.
    pub agreement: f64,
    /// The share of the logged states in which the log supports more than one action.
    pub freedom: f64,
    /// Whether the saved controller only takes the log's likeliest action.
    pub imitates: bool,
    /// What the saved controller is made of.
    pub design: String,
}

/// A controller to save, and all that was found of it.
pub(super) struct Judged {
    pub learned: Learned,
    pub prospect: Prospect,
    pub outcome: Outcome,
    pub sentence: String,
    pub training_rows: usize,
    pub warnings: Vec<String>,
}

pub(super) fn judge(task: &Task<'_>, lesson: &Lesson, actions: Vec<String>) -> Result<Judged> {
    lesson.check(task)?;
    let [early, late] = task.split(EARLY).map(|parts| task.within(parts));
    let (trial, learned) = rayon::join(
        // Whatever stops only this fit is a lack of rows.
        || (lesson.learn(&early).ok()).map(|learned| lesson.compare(&late, &learned)),
        || lesson.learn(task),
    );
    let (mut learned, comparison) = (learned?, trial.transpose()?.flatten());
    let found =
        (comparison.as_ref()).map(|it| (it.agreement, estimates(it, task.length(0), lesson.seed)));
    let judged = found.and_then(|(agreement, all)| Some((agreement, all, all[2].interval?)));
    // Even a copy of the log's controller can be far worse than that, if it rests on few rows.
    let (agreement, [own, logged, gain], ends) = judged.with_context(|| {
        let rows = (FEWEST_HORIZONS * task.length(0)).max(FEWEST_ROWS as f64) * 100.0 / (100 - EARLY) as f64;
        format!(
            "--choose: this log is too short to judge a controller by, which takes about {} decisions. Log for \
             longer or lower --gamma, or make one that learns by trying with `tinytd new`",
            count(rows.ceil() as usize)
        )
    })?;
    let negligible = NEGLIGIBLE * logged.value.abs();
    let outcome = if ends.low > negligible {
        Outcome::Wins
    } else if ends.high < -negligible {
        Outcome::BaselineWins
    } else {
        Outcome::Tie
    };
    let imitates = outcome != Outcome::Wins && learned.imitate();
    let mut warnings = Vec::new();
    if learned.freedom < LITTLE_FREEDOM {
        warnings.push(format!(
            "in {:.0}% of its states the log took only one action, so it cannot show a better one; log a \
             random action on about one row in five, where that is safe",
            100.0 * (1.0 - learned.freedom)
        ));
    }
    Ok(Judged {
        sentence: sentence(outcome, [gain.value, ends.low, ends.high], imitates),
        prospect: Prospect {
            actions,
            learned: own,
            logged,
            gain,
            agreement,
            freedom: learned.freedom,
            imitates,
            design: design(&learned),
        },
        training_rows: early.len(),
        learned,
        outcome,
        warnings,
    })
}

/// The learned controller's value, the logged one's, and their difference.
fn estimates(comparison: &Comparison, horizon: f64, seed: u64) -> [Estimate; 3] {
    let Comparison {
        logged, learned, ..
    } = comparison;
    let rows = logged.influences.len();
    let bootstrap = Bootstrap::new(rows, rows as f64 / horizon, seed);
    [[1.0, 0.0], [0.0, 1.0], [1.0, -1.0]].map(|[own, other]| {
        let pairs = learned.influences.iter().zip(&logged.influences);
        let influences: Vec<f64> = pairs.map(|(a, b)| own * a + other * b).collect();
        let value = own * learned.value + other * logged.value;
        let shift = value - stats::mean(&influences);
        let interval = bootstrap.as_ref().map(|it| {
            let means = it.means(influences.into_iter());
            it.interval(value, means.into_iter().map(|mean| mean + shift))
        });
        Estimate { value, interval }
    })
}

fn sentence(outcome: Outcome, gain: [f64; 3], imitates: bool) -> String {
    let [value, low, high] = gain.map(number);
    let claim = match outcome {
        Outcome::Wins => "The learned controller should earn more than the one that ran",
        Outcome::Tie => {
            "This log cannot show that the learned controller earns more than the one that ran"
        }
        _ => "The learned controller would earn less than the one that ran",
    };
    let finding = format!(
        "{claim}: its gain in discounted reward is {value} (95% interval {low} to {high})."
    );
    let saved = match outcome {
        Outcome::Wins => "",
        _ if imitates => {
            " So the saved model takes the log's likeliest action, and tries others only if it is told to explore."
        }
        _ => {
            " The log took every action everywhere, so there is no rule to fall back on. The learned one is saved: try it before you trust it."
        }
    };
    finding + saved
}

fn design(learned: &Learned) -> String {
    let plan = &learned.plan;
    let values = match plan.neural.first() {
        Some(neural) => format!("Q-learning on a {} network", neural.shape()),
        None => format!(
            "Q-iteration on {} knots",
            count(plan.controller[0].knots as usize)
        ),
    };
    match plan.controller[0].tables(&plan.settings)[1] {
        0 => values,
        _ => values + ", which keeps to the actions that the log took nearby",
    }
}
