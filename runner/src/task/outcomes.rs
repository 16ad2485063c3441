//! What really came after each row, in the units of the answers.

use tinytd::pipeline::{Head, Horizon, Settings};

use super::Task;
use crate::dataset::Link;

/// An outcome counts as known if no more than this share of its weight lies past an end.
const UNSEEN_WEIGHT: f64 = 0.01;
/// Unusable rows within a run are passed over, if they hold no more than this share of its weight.
const SKIPPED_WEIGHT: f64 = 0.25;
/// A log is cut short if this share of its outcomes have more than this share of their weight unseen.
const CUT_SHORT: (f64, f32) = (0.3, 0.2);
/// Importance-weighted outcomes are cut off here, so that their squares stay finite.
const LARGEST_OUTCOME: f64 = 1e30;

/// The step out of a row: its outcome is G = ρ (cumulant + discount · G of the next row).
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Step {
    /// The reward or, for a signal, (1 − γ) times its value over the step.
    pub cumulant: f32,
    /// γ. It is zero at the end of an episode, and then there need be no next row.
    pub discount: f32,
    /// ρ.
    pub ratio: f32,
}

impl Task<'_> {
    /// 1 − γ for the step out of `row`, or None where the log or the clock breaks there.
    fn fading(&self, horizon: &Horizon, row: usize) -> Option<f32> {
        match self.dataset.row(row).event.link {
            Link::Terminated => Some(1.0),
            _ if !self.joined[row] => None,
            _ if horizon.timed == 0 => Some(horizon.length),
            _ => Some(-libm::expm1f(-(self.elapsed(row) as f32) / horizon.length)),
        }
    }

    /// A horizon's length in rows. That of a discount is one over the mean of 1 − γ.
    pub(super) fn measure(&self, horizon: usize) -> f64 {
        let horizon = &self.horizons[horizon];
        if horizon.kind != Horizon::DISCOUNT {
            let row = if horizon.timed == 0 {
                1.0
            } else {
                self.pace.mean_step
            };
            return (f64::from(horizon.length) / row).max(1.0);
        }
        let fadings = self.rows().filter_map(|row| self.fading(horizon, row));
        let (steps, sum) = fadings.fold((1.0, 1.0), |(steps, sum), fading| {
            (steps + 1.0, sum + f64::from(fading))
        });
        steps / sum
    }

    /// The step out of `row` for a discounted head, unless a gap or a bad value lies on it.
    pub fn step(&self, head: usize, row: usize) -> Option<Step> {
        let (event, horizon) = (self.dataset.row(row).event, self.horizon(head));
        if self.is_sampled(head) {
            return None;
        }
        let sums = self.heads[head].kind == Head::SUM;
        // With no future to wait for, a reward is the whole outcome.
        let is_whole = sums && horizon.timed == 0 && horizon.length == 1.0;
        let fading = self.fading(horizon, row).or(is_whole.then_some(1.0))?;
        let arrival = row + usize::from(self.joined[row]);
        let cumulant = match self.settings.has(Settings::HOLD) {
            _ if sums => Some(event.reward).filter(|&reward| self.rewards.admits(reward))?,
            true => fading * self.signal(head, row),
            false => fading * self.signal(head, arrival),
        };
        (event.ratio.is_finite() && self.usable[row] && self.usable[arrival]).then_some(Step {
            cumulant,
            discount: 1.0 - fading,
            ratio: event.ratio,
        })
    }

    /// The steps of a discounted head, each with the row that it leaves.
    pub fn steps(&self, head: usize) -> impl Iterator<Item = (usize, Step)> + Clone {
        (self.rows()).filter_map(move |row| Some((row, self.step(head, row)?)))
    }

    /// What came after each row, with per-decision importance weights, or NaN where too little of
    /// it was logged to say.
    pub fn outcomes(&self, head: usize) -> Vec<f32> {
        if self.heads[head].waits() {
            return self.waits(head, None);
        }
        let horizon = self.horizon(head);
        if horizon.kind == Horizon::AHEAD {
            return self.values_ahead(head);
        }
        let mut outcomes = vec![f32::NAN; self.dataset.len()];
        // Since ρ averages 1, weighting only the distance from this level adds no bias. It keeps
        // the ratios' noise from growing with the size of the values.
        let level = self.level(head);
        let (mut outcome, mut unseen, mut skipped) = (0.0, 1.0, 0.0);
        for row in self.rows().rev() {
            match (self.step(head, row), self.fading(horizon, row)) {
                (Some(step), _) => {
                    let (discount, ratio) = (f64::from(step.discount), f64::from(step.ratio));
                    let unweighted = f64::from(step.cumulant) + discount * outcome;
                    outcome = ratio * unweighted + (1.0 - ratio) * level;
                    outcome = outcome.clamp(-LARGEST_OUTCOME, LARGEST_OUTCOME);
                    (unseen, skipped) = (discount * unseen, discount * skipped);
                    if unseen <= UNSEEN_WEIGHT && skipped <= SKIPPED_WEIGHT {
                        outcomes[row] = outcome as f32;
                    }
                }
                (None, Some(fading)) if fading < 1.0 => {
                    // Without a discount there is no telling how much one reward matters.
                    let share = if horizon.length == 0.0 { 1.0 } else { fading };
                    skipped += f64::from(share) * (1.0 - skipped);
                }
                (None, _) => {
                    let last = Some(self.signal(head, row)).filter(|signal| signal.is_finite());
                    (outcome, unseen, skipped) = (last.map_or(0.0, f64::from), 1.0, 0.0);
                }
            }
        }
        outcomes
    }

    /// Targets for learning: the outcomes, where a model's `values` stand for what was not logged.
    /// Off-policy they are V-trace's (Espeholt et al., 2018), with only the trace cut: at 1 or,
    /// with `whole_ratios`, once it is heavy.
    pub fn returns(&self, head: usize, values: &[f32], whole_ratios: bool) -> Vec<f32> {
        if self.heads[head].waits() {
            return self.waits(head, Some(values));
        }
        if self.is_sampled(head) {
            return self.values_ahead(head);
        }
        let mut returns = vec![f32::NAN; self.dataset.len()];
        let (mut next, mut excess) = (0.0, 0.0);
        let cuts = whole_ratios.then(|| self.cuts(head));
        for row in self.rows().rev() {
            let value = f64::from(values[row]);
            excess = match self.step(head, row) {
                Some(step) if value.is_finite() && f64::is_finite(next) => {
                    let (discount, ratio) = (f64::from(step.discount), f64::from(step.ratio));
                    let error = f64::from(step.cumulant) + discount * next - value;
                    let cut = cuts.as_ref().map_or(1.0, |cuts| cuts[row].into());
                    let excess = ratio * error + discount * ratio.min(cut) * excess;
                    returns[row] = (value + excess) as f32;
                    excess
                }
                _ => 0.0,
            };
            next = if self.starts_run(row) { 0.0 } else { value };
        }
        returns
    }

    /// For each row, the largest ratio that the trace of a constant can carry and not be heavy.
    fn cuts(&self, head: usize) -> Vec<f32> {
        let (mut cuts, mut trace) = (vec![1.0; self.dataset.len()], 1.0);
        for row in self.rows() {
            cuts[row] = f32::max(1.0, Settings::HEAVY_TRACE / trace);
            let carried = |step: Step| step.discount * step.ratio.min(cuts[row]) * trace;
            trace = 1.0 + self.step(head, row).map_or(0.0, carried);
        }
        cuts
    }

    /// Whether a window's event is at `row`.
    pub fn is_event(&self, head: usize, row: usize) -> bool {
        match self.horizon(head) {
            horizon if horizon.kind == Horizon::END => {
                self.dataset.row(row).event.link == Link::Terminated
            }
            horizon => horizon.tests() && self.events[usize::from(self.heads[head].horizon)][row],
        }
    }

    /// A signal's value a horizon after each row. Between two rows it moves in a straight line, unless
    /// it is held.
    fn values_ahead(&self, head: usize) -> Vec<f32> {
        let (horizon, mut values) = (self.horizon(head), vec![f32::NAN; self.dataset.len()]);
        let length = f64::from(horizon.length);
        // The first row that lies a horizon or more after the present one, and the time to it.
        let (mut later, mut time) = (0, 0.0);
        for row in self.rows() {
            (later, time) = match self.starts_run(row) || later < row {
                true => (row, 0.0),
                false => (later, time - self.span(horizon, row - 1)),
            };
            while time < length && self.joined[later] {
                (later, time) = (later + 1, time + self.span(horizon, later));
            }
            if time >= length && self.usable[row] && self.usable[later] {
                let back = match time > length && self.settings.has(Settings::HOLD) {
                    true => 1.0,
                    false => ((time - length) / self.span(horizon, later - 1)) as f32,
                };
                let [before, after] = [later - 1, later].map(|row| self.signal(head, row));
                values[row] = after + back * (before - after);
            }
        }
        values
    }

    /// The outcomes of a window's head. A wait that was cut short is NaN or, given `values`, is
    /// completed from the last of them by the rule of the pipeline's pending rows.
    fn waits(&self, head: usize, values: Option<&[f32]>) -> Vec<f32> {
        let (horizon, record) = (self.horizon(head), &self.heads[head]);
        let window = f64::from(horizon.length);
        // The chance, or the share of the window that is left, and the answer each from the other.
        let (is_time, longest) = (record.kind == Head::TIME, f64::from(record.bounds[1]));
        let answer = |share: f64| {
            if is_time {
                (1.0 - share) * longest
            } else {
                share
            }
        };
        let share = |answer: f64| {
            if is_time {
                1.0 - answer / longest
            } else {
                answer
            }
        };

        let mut outcomes = vec![f32::NAN; self.dataset.len()];
        // The time to the next event or cut, and the value at the cut if that comes first.
        let (mut wait, mut cut) = (0.0, None);
        for row in self.rows().rev() {
            if self.is_event(head, row) {
                (wait, cut) = (0.0, None);
            } else if !self.joined[row] {
                (wait, cut) = (0.0, Some(values.map_or(f32::NAN, |values| values[row])));
            } else {
                wait += self.span(horizon, row);
            }
            let left = 1.0 - wait / window;
            let outcome = match cut {
                None if left >= 0.0 && !is_time => 1.0,
                _ if left <= 0.0 => 0.0,
                None => left,
                Some(last) => share(last.into()) * left * if is_time { left } else { 1.0 },
            };
            if self.usable[row] {
                outcomes[row] = answer(outcome) as f32;
            }
        }
        outcomes
    }

    /// An answer as a departure before its head's offset and gain: the change of a signal in
    /// spreads, or the share of a window that is left, or else the answer itself.
    pub fn departure(&self, head: usize, row: usize, answer: f32) -> f32 {
        let record = &self.heads[head];
        match (record.kind, self.inputs[usize::from(record.input)].spread) {
            (Head::AVERAGE, 0.0) => 0.0 * answer,
            (Head::AVERAGE, spread) => (answer - self.signal(head, row)) / spread,
            (Head::TIME, _) => 1.0 - answer / record.bounds[1],
            _ => answer,
        }
    }

    /// Whether many of a discounted head's outcomes lie partly past a gap or the end. The rest are
    /// then no fair sample, and only bootstrapping can learn from all.
    pub fn is_cut_short(&self, head: usize) -> bool {
        let (mut unseen, mut steps, mut short) = (1.0, 0.0, 0.0);
        for row in self.rows().rev().filter(|_| !self.is_sampled(head)) {
            let step = self.step(head, row);
            unseen = step.map_or(1.0, |step| unseen * step.discount);
            steps += f64::from(step.is_some());
            short += f64::from(step.is_some() && unseen > CUT_SHORT.1);
        }
        short > CUT_SHORT.0 * steps
    }

    /// The constant that best solves the Bellman equation of the policy that was logged.
    pub fn level(&self, head: usize) -> f64 {
        let (mut cumulants, mut fadings) = (0.0, 0.0);
        for (_, step) in self.steps(head) {
            cumulants += f64::from(step.cumulant);
            fadings += 1.0 - f64::from(step.discount);
        }
        if fadings > 0.0 {
            cumulants / fadings
        } else {
            0.0
        }
    }

    /// What the least and the greatest reward would add up to, if they were paid for ever.
    pub(super) fn possible_sums(&self, head: &Head) -> [f32; 2] {
        let horizon = &self.horizons[usize::from(head.horizon)];
        if horizon.timed != 0 || horizon.length == 0.0 {
            return head.bounds;
        }
        let rewards = self.rows().map(|row| self.dataset.row(row).event.reward);
        let rewards = rewards.filter(|&reward| self.rewards.admits(reward));
        let ends = rewards.fold([0.0_f32; 2], |[low, high], it| [low.min(it), high.max(it)]);
        ends.map(|end| (end / horizon.length).clamp(head.bounds[0], head.bounds[1]))
    }

    /// The rewards that were too far from all others to be believed.
    pub fn wild_rewards(&self) -> impl Iterator<Item = f32> {
        let rewards = self.rows().map(|row| self.dataset.row(row).event.reward);
        rewards.filter(|&reward| reward.is_finite() && !self.rewards.admits(reward))
    }
}
