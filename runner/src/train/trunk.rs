//! Chooses a network to go beside least squares, or none, and trains it.

use std::cell::LazyCell;

use anyhow::Result;
use rayon::prelude::*;
use tinytd::pipeline::Settings;

use super::network::{self, MOST_ROUNDS, Network};
use super::plan::Plan;
use super::recipe::{History, Workshop, all};
use super::search::Candidate;
use super::targets::{Targets, time_scale, time_scales};
use super::vectors::dot;
use super::windows::Windows;
use crate::cost;

/// The network is judged on the rows after this many percent.
const TRAINING_PERCENT: usize = 75;
/// It takes this many rows to judge on, and this many horizons.
const FEWEST_ROWS: usize = 50;
const FEWEST_HORIZONS: f64 = 8.0;
/// Training stops after this many rounds with no gain.
const PATIENCE: usize = 4;
/// The most features that the network has beyond those of least squares, unless it is linear.
const MOST_EXTRAS: usize = 80;
/// A larger network must lower the squared error by this share, since one late stretch of a log is
/// a poor guide. Whole series are a fair one.
const LEAST_GAIN: f64 = 0.1;
/// On a stretch of H horizons, chance alone gives gains of about this over √H.
const CHANCE_GAIN: f64 = 1.5;
/// Before any evidence, the best share for the network is this, give or take this.
const PRIOR_SHARE: (f64, f64) = (0.5, 0.2);
/// α on a device: gentle, which adds little noise, or quick where that follows a drift so much
/// better that it lowers the squared error by this share.
const STEP_SIZES: [f32; 2] = [0.005, 0.1];
const QUICK_GAIN: f64 = 0.1;
/// How firmly a device holds the share at what was found here, as a squared departure.
const SHARE_PENALTY: f32 = 0.1;
/// A network whose share is under this for every head is left out.
const LEAST_SHARE: f32 = 0.15;
/// So is a costly one whose mix lowers the squared error by less than this share.
const TIE: f64 = 0.01;

/// A network, and what it reads.
pub(super) struct Trunk {
    /// Those of least squares, then its own.
    pub columns: Vec<usize>,
    pub network: Network,
    /// Its share of each head's departure.
    pub shares: Vec<f32>,
    /// Its validation error after each round, over that of least squares.
    pub curve: Vec<f64>,
    /// The flags for as much of it as RAM lets learn on a device, and α for that.
    learns: u32,
    step_size: f32,
    /// The validation error of the mix, squared.
    loss: f64,
    rounds: usize,
}

/// The rows of the workshop's sample, and what is known of them.
struct Bench<'a> {
    workshop: &'a Workshop<'a>,
    returns: &'a Targets,
    /// What least squares said as it learned.
    linear: Targets,
    early: Vec<usize>,
    late: Vec<usize>,
    seed: u64,
}

pub(super) fn choose(
    workshop: &Workshop<'_>,
    (linear, windows, returns): (&Candidate, &Windows, &Targets),
    seed: u64,
) -> Result<Option<Trunk>> {
    let (task, sample) = (workshop.task, &workshop.sample);
    if linear.recipe.lstd && workshop.is_tabular() {
        return Ok(None);
    }
    let [early, late] = task.split(TRAINING_PERCENT);
    let mut side = vec![None; task.dataset.len()];
    late.into_iter()
        .flatten()
        .for_each(|row| side[row] = Some(false));
    // The last outcomes before the split reach past it.
    let overlap = (3.0 * time_scales(workshop.task).longest) as usize;
    for part in early {
        let is_split = side.get(part.end) == Some(&Some(false)) && task.dataset.place(part.end) > 0;
        let length = part
            .len()
            .saturating_sub(if is_split { overlap } else { 0 });
        part.take(length).for_each(|row| side[row] = Some(true));
    }
    let is_known = |&index: &usize| returns.heads().any(|y| y[sample.rows[index]].is_finite());
    let known: Vec<usize> = (0..sample.rows.len()).filter(is_known).collect();
    let on = |which| {
        known
            .iter()
            .copied()
            .filter(|&index| side[sample.rows[index]] == Some(which))
            .collect()
    };
    let mut bench = Bench {
        workshop,
        returns,
        linear: Targets::of(task, &workshop.catalogue.plan.heads, linear.answers.clone()),
        early: on(true),
        late: on(false),
        seed,
    };
    let horizons =
        (task.len() * (100 - TRAINING_PERCENT) / 100) as f64 / time_scales(workshop.task).typical;
    if bench.early.len().min(bench.late.len()) < FEWEST_ROWS || horizons < FEWEST_HORIZONS {
        return Ok(None);
    }

    bench.solve_windows(&linear.columns, windows);
    let shapes = shapes(workshop, linear).into_par_iter();
    let tried: Vec<Trunk> = shapes
        .map(|shape| bench.attempt(shape))
        .collect::<Result<_>>()?;
    let least_gain = if task.has_many_series() {
        0.0
    } else {
        LEAST_GAIN.max(CHANCE_GAIN / horizons.sqrt())
    };
    let is_better = |next: &Trunk, best: &Trunk| next.loss < (1.0 - least_gain) * best.loss;
    let better = |best, next| if is_better(&next, &best) { next } else { best };
    let best = tried.into_iter().reduce(better);
    let helps = |best: &Trunk| match task.is_off_policy() {
        // Its targets are noisy, and LSTD alone is exact where states are few.
        true => best.loss < 1.0 - LEAST_GAIN,
        false => best.shares.iter().any(|&share| share > LEAST_SHARE),
    };
    let Some(mut best) = best.filter(helps) else {
        return Ok(None);
    };
    bench.let_learn(&mut best, linear)?;
    task.watch.advance(10)?;
    let plan = |columns: &[usize]| workshop.plan(&linear.recipe, columns, linear.columns.len());
    let (without, mut with) = (plan(&linear.columns), plan(&best.columns));
    best.install(&mut with);
    if best.loss > 1.0 - TIE && cost::is_far_cheaper(&without.design(), &with.design()) {
        return Ok(None);
    }
    let (examples, mut rounds) = (sample.of_columns(&best.columns), 1..best.rounds);
    let shape = (best.network.units, seed);
    best.network = network::train((&examples, returns, &known), shape, task.watch, |_| {
        rounds.next().is_some()
    })?;
    Ok(Some(best))
}

/// The features and units of each network that is worth a try, the smallest first.
fn shapes(workshop: &Workshop<'_>, linear: &Candidate) -> Vec<(Vec<usize>, usize)> {
    let (catalogue, budget) = (&workshop.catalogue, &workshop.budget);
    let (solved, heads) = (linear.columns.len(), workshop.task.heads.len());
    let fits = |columns: &[usize], units: usize| {
        let mut plan = workshop.plan(&linear.recipe, columns, solved);
        plan.settings.flags |= Settings::NETWORK;
        plan.settings.units = units as u16;
        let outputs = heads * (1 + usize::from(plan.settings.has(Settings::CLOCKLESS)));
        let weights = columns.len() * units + outputs * (columns.len() + units);
        budget.holds(&plan) && weights <= budget.flash_left(&plan)
    };
    let units = (4..=budget.units())
        .rev()
        .find(|&units| fits(&linear.columns, units));
    let Some(units) = units else {
        return Vec::new();
    };
    let mut shapes = vec![(linear.columns.clone(), units)];

    let unused = |pool: Vec<usize>| -> Vec<usize> {
        pool.into_iter()
            .filter(|at| !linear.columns.contains(at))
            .collect()
    };
    let levels = unused(all(&catalogue.others, |other| &other.level));
    let mut ramps = all(&catalogue.subjects, |subject| &subject.ramps);
    ramps.extend(all(&catalogue.others, |other| &other.ramps));
    ramps.extend(all(&catalogue.events, |event| &event.past));
    let mut widest = |extras: Vec<usize>, units| {
        let mut columns = [&linear.columns[..], &extras].concat();
        while columns.len() > solved && !fits(&columns, units) {
            columns.pop();
        }
        if columns.len() > solved {
            shapes.push((columns, units));
        }
    };
    let best_of = |pool: Vec<usize>| {
        let pool = [levels.clone(), unused(pool)].concat();
        workshop.best_of(&linear.columns, &pool, MOST_EXTRAS)
    };
    widest(best_of(ramps), units);
    // Wear shows in smoothed readings, and means more or less with age.
    if workshop.task.has_many_series() && linear.recipe.history != History::None {
        let averages = best_of(all(&catalogue.others, |other| &other.averages));
        widest(
            [unused(catalogue.age.clone().collect()), averages].concat(),
            units,
        );
    }
    if levels.len() > MOST_EXTRAS {
        widest(levels, 0);
    }
    shapes
}

impl Bench<'_> {
    /// A window's saved weights are solved from all rows, which does better than learning as it goes.
    fn solve_windows(&mut self, columns: &[usize], windows: &Windows) {
        let sample = &self.workshop.sample;
        let solved = LazyCell::new(|| sample.of_columns(columns));
        for (head, fit) in windows
            .0
            .iter()
            .enumerate()
            .filter_map(|(head, fit)| Some((head, fit.clone()?)))
        {
            let returns = self.returns.of_head(head);
            let early =
                (self.early.iter()).map(|&index| (solved.row(index), returns[sample.rows[index]]));
            let early: Vec<_> = early.filter(|example| example.1.is_finite()).collect();
            let fit = fit.refit(&early, self.returns.record(head));
            for &index in &self.late {
                let said = self
                    .returns
                    .said(head, dot(&fit.weights, solved.row(index)));
                self.linear.set(head, sample.rows[index], said);
            }
        }
    }

    fn attempt(&self, (columns, units): (Vec<usize>, usize)) -> Result<Trunk> {
        let examples = self.workshop.sample.of_columns(&columns);
        let (mut curve, mut best) = (Vec::new(), None::<(f64, usize, Vec<f32>)>);
        let go_on = |network: &Network| {
            let said = network.predict(&examples, self.returns, &self.late);
            let loss = self.mix(&said, Some(1.0)).0;
            curve.push(loss.sqrt());
            if best.as_ref().is_none_or(|best| loss < best.0) {
                best = Some((loss, curve.len(), said));
            }
            let since = curve.len() - best.as_ref().map_or(0, |best| best.1);
            curve.len() < MOST_ROUNDS && since < PATIENCE
        };
        let (rows, watch) = (&self.early[..], self.workshop.task.watch);
        let network = network::train(
            (&examples, self.returns, rows),
            (units, self.seed),
            watch,
            go_on,
        )?;
        let (_, rounds, said) = best.expect("there is at least one round");
        let (loss, shares) = self.mix(&said, None);
        Ok(Trunk {
            columns,
            network,
            shares,
            curve,
            learns: 0,
            step_size: 0.0,
            loss,
            rounds,
        })
    }

    /// Lets as much of a network learn on a device as memory allows, and tries the step sizes.
    fn let_learn(&self, trunk: &mut Trunk, linear: &Candidate) -> Result<()> {
        let (task, budget) = (self.workshop.task, &self.workshop.budget);
        let mut plan = self
            .workshop
            .plan(&linear.recipe, &trunk.columns, linear.columns.len());
        trunk.install(&mut plan);
        let fixed = plan.settings.flags;
        let hidden = if trunk.network.units > 0 {
            Settings::HIDDEN_LEARNS
        } else {
            0
        };
        let fits = |learns: &u32| {
            plan.settings.flags = fixed | learns;
            budget.holds(&plan) && budget.flash_left(&plan) > 0
        };
        let Some(learns) = [Settings::OUTPUT_LEARNS | hidden, Settings::OUTPUT_LEARNS]
            .into_iter()
            .find(fits)
        else {
            return Ok(());
        };
        let loss = |step_size| -> Result<f64> {
            let mut plan = plan.clone();
            plan.settings.step_size = step_size;
            let answers = task.answers(&mut plan.start_for(task)?.pipeline())?;
            let said = Targets::of(task, &plan.heads, answers);
            let rows = self
                .late
                .iter()
                .map(|&index| self.workshop.sample.rows[index]);
            let late = rows.flat_map(|row| said.heads().map(move |said| said[row]));
            Ok(self.mix(&late.collect::<Vec<_>>(), Some(1.0)).0)
        };
        let (gentle, quick) = rayon::join(|| loss(STEP_SIZES[0]), || loss(STEP_SIZES[1]));
        let is_quick = quick? < (1.0 - QUICK_GAIN) * gentle? && !task.is_off_policy();
        (trunk.learns, trunk.step_size) = (learns, STEP_SIZES[usize::from(is_quick)]);
        Ok(())
    }

    /// The squared error of a mix with what a network `said`, over that of least squares and in the
    /// mean over heads, and each head's share: the given one, or the likeliest.
    fn mix(&self, said: &[f32], share: Option<f64>) -> (f64, Vec<f32>) {
        let (task, heads) = (self.workshop.task, self.workshop.task.heads.len());
        let of_head = |head: usize| {
            let (linear, came) = (self.linear.of_head(head), self.returns.of_head(head));
            let [mut count, mut errors, mut leads, mut products] = [0.0, 1e-9, 0.0, 0.0];
            for (&index, &network) in self.late.iter().zip(said.iter().skip(head).step_by(heads)) {
                let row = self.workshop.sample.rows[index];
                let linear = linear[row];
                let (error, lead) = (f64::from(came[row] - linear), f64::from(network - linear));
                if error.is_finite() && lead.is_finite() {
                    (count, errors) = (count + 1.0, errors + error * error);
                    (leads, products) = (leads + lead * lead, products + lead * error);
                }
            }
            let rows = count * task.len() as f64 / self.workshop.sample.rows.len() as f64;
            let outcomes = f64::min(count, rows / (2.0 * time_scale(task, head))).max(1.0);
            // The noise in the evidence is what the best mix leaves.
            let best = (products / (leads + 1e-9)).clamp(0.0, 1.0);
            let noise = (errors + best * (best * leads - 2.0 * products)).max(1e-9);
            let prior = noise / outcomes / PRIOR_SHARE.1.powi(2);
            let likeliest = (products + prior * PRIOR_SHARE.0) / (leads + prior);
            let share = share.unwrap_or(likeliest.clamp(0.0, 1.0));
            (
                1.0 + share * (share * leads - 2.0 * products) / errors,
                share as f32,
            )
        };
        let (losses, shares): (Vec<f64>, _) = (0..heads).map(of_head).unzip();
        (crate::stats::mean(&losses), shares)
    }
}

impl Trunk {
    /// Puts it in a plan that has its features.
    pub fn install(&self, plan: &mut Plan) {
        plan.settings.flags |= Settings::NETWORK | self.learns;
        plan.settings.step_size = self.step_size;
        plan.settings.units = self.network.units as u16;
        (plan.hidden, plan.output) = (self.network.hidden(), self.network.output().to_vec());
        for (head, &share) in plan.heads.iter_mut().zip(&self.shares) {
            // The whole share would mark it as a baseline, which has no link.
            let most = if head.waits() { 0.99 } else { 1.0 };
            (head.share, head.penalty) = (share.min(most), SHARE_PENALTY);
        }
    }
}
