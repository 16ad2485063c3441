//! The stage that chooses actions, and learns their values by Watkins's Q(λ).
//!
//! It takes the forward view: a row waits for a few more, and then makes one step toward its
//! λ-return. That needs no trace for each weight, so nearly all of the memory holds values.
//!
//! A controller from a log also has the log-odds of each action in that log, and chooses only among
//! those that were not rare. The values of the others rest on nothing.

use bytemuck::{Pod, Zeroable};

use super::clock::Transition;
use super::controller::{Controller, Grid};
use super::maths::{flush, greatest, significant, within};
use super::records::{Input, Settings};
use super::state::{Scaler, count};
use super::words::{Cursor, at, words_in};
use crate::error::{Error, require};
use crate::slices::{copy, run, run_mut};

/// Stands for an action that has not been given.
const NO_ACTION: u16 = u16::MAX;
/// The grids reach this many mean deviations from the mean of a reading whose range is being found.
const REACH: f32 = 3.0;
/// A reading moves that range as if it lay within this many, so that a glitch does no harm.
const FARTHEST: f32 = 32.0;
/// An action that the log did not support gains about this much in log-odds each time it is tried.
const WIDENING: f32 = 0.5;

/// [`Progress::rewards`] while all have been the same, and once they have varied.
const STEADY: u32 = 0;
const VARIED: u32 = 1;
/// The same once an episode has ended, after which their level matters.
const EPISODIC: u32 = 2;

/// How far learning has come.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Progress {
    /// The rows learned from, and the rewards among them.
    pub rows: u32,
    pub steps: u32,
    pub random: u32,
    /// As in the constants, until the caller sets it.
    pub exploration: [f32; 2],
    /// The mean reward, and the mean distance of rewards from it.
    pub mean_reward: f32,
    pub deviation: f32,
    pub rewards: u32,
}

/// A row that waits for its return.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Waiting {
    pub action: u16,
    /// Whether no allowed action looked better.
    pub is_greedy: u16,
    /// A bit for each action that was allowed, and the best value among those.
    pub allowed: u32,
    pub value: f32,
    pub reward: f32,
}

/// The single values that are worked out at an observation.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Latest {
    /// Whether it was answered.
    pub is_answered: u32,
}

/// The stage: its constants, and its part of a state. What a frozen state lacks is empty.
pub(super) struct Control<'a> {
    pub constants: &'a Controller,
    pub grids: &'a [Grid],
    /// λ and 1 − γ.
    pub trace_decay: f32,
    pub horizon: f32,

    pub latest: &'a mut Latest,
    /// Each action's value and log-odds at the latest row, and its value at the oldest.
    pub values: &'a mut [f32],
    pub odds: &'a mut [f32],
    pub recalled: &'a mut [f32],
    pub progress: &'a mut Progress,
    /// The tables of values and of log-odds, as `[knot][action]`.
    pub weights: &'a mut [f32],
    pub support: &'a mut [f32],
    /// How many rows wait. The latest comes first, here and among their features.
    pub count: &'a mut [u32],
    pub waiting: &'a mut [Waiting],
    pub features: &'a mut [f32],
}

impl Controller {
    /// The words that the stage adds to a state's scratch, to what was learned and to the traces.
    #[inline]
    pub(super) const fn lengths(&self, settings: &Settings, features: usize) -> [usize; 3] {
        let [weights, support] = self.tables(settings);
        [
            words_in::<Latest>() + 3 * self.actions as usize,
            words_in::<Progress>() + weights + support,
            1 + (self.lag as usize + 1) * (words_in::<Waiting>() + features),
        ]
    }
}

impl<'a> Control<'a> {
    /// Takes apart the words whose [`lengths`](Controller::lengths) the constants give.
    #[inline(always)]
    pub fn new(
        (constants, grids): (&'a Controller, &'a [Grid]),
        (settings, horizon, features): (&Settings, f32, usize),
        words: [&'a mut [u32]; 3],
    ) -> Option<Self> {
        let [mut scratch, mut learned, mut traces] = words.map(Cursor::new);
        let (actions, rows) = (constants.actions.into(), usize::from(constants.lag) + 1);
        let [weights, support] = constants.tables(settings);
        Some(Self {
            constants,
            grids,
            trace_decay: settings.trace_decay,
            horizon,
            latest: scratch.table(1).first_mut()?,
            values: scratch.table(actions),
            odds: scratch.table(actions),
            recalled: scratch.table(actions),
            progress: learned.table(1).first_mut()?,
            weights: learned.table(weights),
            support: learned.table(support),
            count: traces.table(1),
            waiting: traces.table(rows),
            features: traces.table(rows * features),
        })
    }

    /// Sets up a state that is all zeros.
    pub fn start(&mut self) {
        self.progress.exploration = self.constants.exploration;
    }

    /// Starts the values again from zero.
    pub fn reset(&mut self) {
        self.weights.fill(0.0);
        self.count.fill(0);
    }

    /// Moves the scaling of each input whose range the design does not know toward that of all its
    /// readings so far.
    pub fn find_ranges(&mut self, scalers: &mut [Scaler], inputs: &[Input], readings: &[f32]) {
        count(&mut self.progress.rows);
        let rate = 1.0 / self.progress.rows as f32;
        for ((scaler, input), reading) in scalers.iter_mut().zip(inputs).zip(readings) {
            if input.spread > 0.0 {
                continue;
            }
            let mut distance = (reading - input.centre) - scaler.mean;
            if scaler.deviation > 0.0 {
                let farthest = FARTHEST * scaler.deviation;
                distance = within(distance, -farthest, farthest);
            }
            scaler.mean = significant(scaler.mean + rate * distance);
            let left = ((1.0 - rate) * distance).abs();
            scaler.deviation = significant(scaler.deviation + rate * (left - scaler.deviation));
            scaler.shift = scaler.mean;
            scaler.gain = match scaler.deviation > 0.0 {
                true => 1.0 / (REACH * scaler.deviation),
                false => 0.0,
            };
        }
    }

    /// Takes the `reward` of the step that `link` describes, and learns from the oldest row if that
    /// has waited for long enough.
    pub fn arrive(&mut self, link: Transition, reward: f32) {
        match self.latest_row() {
            Some(row) if link.linked && row.action != NO_ACTION => row.reward = significant(reward),
            _ => return self.drain(true),
        }
        self.note_reward(significant(reward), link.terminal);
        if self.rows() == self.waiting.len() {
            self.retire();
        }
    }

    /// Values the actions at these `features`, unless a network has `given` values.
    pub fn consider(&mut self, features: &[f32], given: Option<&[f32]>) {
        match given {
            Some(values) => copy(self.values, values),
            None => look_up(self.grids, self.weights, features, self.values),
        }
        if !self.support.is_empty() {
            look_up(self.grids, self.support, features, self.odds);
        }
        self.latest.is_answered = 1;
    }

    /// Makes the latest row wait. After the end of an episode nothing is worth anything.
    pub fn keep(&mut self, features: &[f32], terminal: bool) {
        let allowed = self.allowed(0);
        let row = Waiting {
            action: NO_ACTION,
            allowed,
            value: if terminal { 0.0 } else { self.best(allowed) },
            ..Waiting::default()
        };
        push(self.waiting, &[row]);
        push(self.features, features);
        let rows = self.rows() as u32 + 1;
        self.count.fill(rows);
    }

    /// Lets no row wait any longer. If it `learns`, each steps toward what is known of its return.
    pub fn drain(&mut self, learns: bool) {
        while learns && self.rows() > 1 {
            self.retire();
        }
        self.count.fill(0);
    }

    /// The best value among the actions with a bit in `allowed`.
    pub fn best(&self, allowed: u32) -> f32 {
        greatest_of(self.values, allowed)
    }

    /// What is added to every value, for the level of reward that the table leaves out.
    pub fn level(&self) -> f32 {
        match self.centre() {
            0.0 => 0.0,
            centre => centre / self.horizon,
        }
    }

    /// Each action's value, with the gaps between them at their true size.
    pub fn action_values(&self) -> impl Iterator<Item = f32> {
        let (best, gap, level) = (self.best(self.allowed(0)), self.constants.gap, self.level());
        (self.values.iter()).map(move |value| (value + gap * (best - value)) + level)
    }

    /// The actions that are not `forbidden`, and that the log supports beside the others of those.
    pub fn allowed(&self, forbidden: u32) -> u32 {
        let open = self.all() & !forbidden;
        let least = greatest_of(self.odds, open) - self.constants.margin;
        at_least(self.odds, open, least)
    }

    /// The best actions of those that are [allowed](Self::allowed).
    pub fn greedy(&self, forbidden: u32) -> Result<u32, Error> {
        require(self.latest.is_answered != 0, Error::NonFinite)?;
        let allowed = self.allowed(forbidden);
        let best = at_least(self.values, allowed, self.best(allowed));
        require(best != 0, Error::Actions).map(|()| best)
    }

    /// Picks an action for the latest row. Unless it `explores`, the first of equals wins.
    pub fn choose(&mut self, forbidden: u32, explores: bool) -> Result<usize, Error> {
        let mut choices = self.greedy(forbidden)?;
        let exploration = self.exploration();
        if explores && exploration > 0.0 {
            if ((self.draw() >> 8) as f32) < exploration * (1 << 24) as f32 {
                choices = self.all() & !forbidden;
            }
            for _ in 0..((self.draw() >> 16) * choices.count_ones()) >> 16 {
                choices &= choices - 1;
            }
        }
        let allowed = self.allowed(forbidden);
        let value = self.best(allowed);
        if let Some(row) = self.latest_row() {
            (row.allowed, row.value) = (allowed, value);
        }
        Ok(choices.trailing_zeros() as usize)
    }

    /// If no allowed action looks better than this one, the first other that does.
    pub fn barred_better(&self, action: usize, forbidden: u32) -> Option<usize> {
        let value = at(self.values, action);
        let better = self.values.iter().position(|&other| other > value);
        better.filter(|_| value >= self.best(self.allowed(forbidden)))
    }

    /// Notes the action that followed the latest row.
    pub fn act(&mut self, action: usize) -> Result<(), Error> {
        let value = *self.values.get(action).ok_or(Error::Actions)?;
        if let Some(row) = self.latest_row() {
            (row.action, row.is_greedy) = (action as u16, (value >= row.value).into());
        }
        Ok(())
    }

    /// The share of its choices that are random now.
    fn exploration(&self) -> f32 {
        let ([settled, early], left) = (self.progress.exploration, self.unsettled());
        settled + early * (left * left)
    }

    /// The share of its settling that is still to come.
    fn unsettled(&self) -> f32 {
        match self.constants.settling.saturating_sub(self.progress.steps) {
            0 => 0.0,
            left => left as f32 / self.constants.settling as f32,
        }
    }

    /// In a task with no end, the same amount added to every reward changes no choice, but would take
    /// the table long to learn. So their level is left out. A cost on every step makes untried actions
    /// look good, which is how a far goal is found. So the level is a deviation above the mean, which
    /// is never under the median, and rewards that never vary are left in.
    fn centre(&self) -> f32 {
        let is_endless = self.progress.rewards == VARIED && self.horizon > 0.0;
        match is_endless && self.constants.settling > 0 {
            true => self.progress.mean_reward + self.progress.deviation,
            false => 0.0,
        }
    }

    /// Puts the level back into the table, so that no value changes when a task turns out to have an end.
    fn take_in_level(&mut self) {
        let level = self.level();
        if level != 0.0 {
            let share = level / self.grids.len() as f32;
            self.weights.iter_mut().for_each(|weight| *weight += share);
            self.waiting.iter_mut().for_each(|row| row.value += level);
        }
    }

    fn note_reward(&mut self, reward: f32, terminal: bool) {
        if terminal {
            self.take_in_level();
        }
        let progress = &mut *self.progress;
        count(&mut progress.steps);
        if terminal {
            progress.rewards = EPISODIC;
        } else if progress.rewards == STEADY && progress.steps > 1 && reward != progress.mean_reward
        {
            progress.rewards = VARIED;
        }
        let change = (reward - progress.mean_reward) / progress.steps as f32;
        progress.mean_reward = significant(progress.mean_reward + change);
        let excess = (reward - progress.mean_reward).abs() - progress.deviation;
        progress.deviation = significant(progress.deviation + excess / progress.steps as f32);
    }

    /// Learns from the oldest row, and lets it go. The return is cut at an action that was not greedy:
    /// G = r + γ (V′ + λ (G′ − V′)).
    fn retire(&mut self) {
        let oldest = self.rows().saturating_sub(1);
        self.count.fill(oldest as u32);
        let (Some((latest, earlier)), Some(&row)) = (
            self.waiting.get(..=oldest).and_then(<[_]>::split_first),
            self.waiting.get(oldest),
        ) else {
            return;
        };
        let (centre, discount) = (self.centre(), 1.0 - self.horizon);
        let (mut onward, mut target) = (latest.value, 0.0);
        for step in earlier {
            target = (step.reward - centre) + discount * onward;
            onward = match step.is_greedy {
                0 => step.value,
                _ => step.value + self.trace_decay * (target - step.value),
            };
        }

        let width = (self.features.len().checked_div(self.waiting.len())).unwrap_or(0);
        let (features, action) = (run(self.features, oldest, width), usize::from(row.action));
        let (bit, actions) = (1_u32.wrapping_shl(row.action.into()), self.values.len());
        let grids = self.grids.len() as f32;
        if !self.weights.is_empty() {
            look_up(self.grids, self.weights, features, self.recalled);
            let value = at(self.recalled, action);
            let shortfall = greatest_of(self.recalled, row.allowed | bit) - value;
            let error = (target - value) - self.constants.gap * shortfall;
            let [settled, early] = self.constants.step_size;
            let step = significant(flush(settled + early * self.unsettled()) * error / grids);
            add(self.grids, self.weights, features, [action, actions], step);
        }
        if !self.support.is_empty() && row.allowed & bit == 0 {
            let step = WIDENING / grids;
            add(self.grids, self.support, features, [action, actions], step);
        }
    }

    /// A Weyl sequence through MurmurHash3's finaliser, for which any word is a good seed.
    fn draw(&mut self) -> u32 {
        self.progress.random = self.progress.random.wrapping_add(0x9E37_79B9);
        let mut bits = self.progress.random;
        bits = (bits ^ bits >> 16).wrapping_mul(0x85EB_CA6B);
        bits = (bits ^ bits >> 13).wrapping_mul(0xC2B2_AE35);
        bits ^ bits >> 16
    }

    fn all(&self) -> u32 {
        u32::MAX.wrapping_shr(32_u32.wrapping_sub(self.constants.actions.into()))
    }

    fn rows(&self) -> usize {
        let count = self.count.first().map_or(0, |&count| count as usize);
        count.min(self.waiting.len())
    }

    fn latest_row(&mut self) -> Option<&mut Waiting> {
        let waits = self.rows() > 0;
        self.waiting.first_mut().filter(|_| waits)
    }
}

/// Writes what a `table` gives for each action at these `features`.
fn look_up(grids: &[Grid], table: &[f32], features: &[f32], sums: &mut [f32]) {
    sums.fill(0.0);
    for grid in grids {
        for (knot, share) in grid.corners(features) {
            let numbers = run(table, knot, sums.len());
            (sums.iter_mut().zip(numbers)).for_each(|(sum, number)| *sum += share * number);
        }
    }
}

/// Moves what a `table` gives for one `action` at these `features`, by a `step` on each grid.
fn add(
    grids: &[Grid],
    table: &mut [f32],
    features: &[f32],
    [action, actions]: [usize; 2],
    step: f32,
) {
    for grid in grids {
        for (knot, share) in grid.corners(features) {
            if let Some(number) = run_mut(table, knot, actions).get_mut(action) {
                *number = significant(*number + share * step);
            }
        }
    }
}

/// The greatest of the `numbers` that have a bit in `among`.
fn greatest_of(numbers: &[f32], among: u32) -> f32 {
    let chosen = (0..)
        .zip(numbers)
        .filter(|&(bit, _)| among.wrapping_shr(bit) & 1 != 0);
    chosen.fold(f32::MIN, |most, (_, &number)| greatest(most, number))
}

/// The bits of `among` whose `numbers` are at least `least`.
fn at_least(numbers: &[f32], among: u32, least: f32) -> u32 {
    let enough = (0..).zip(numbers).filter(|&(_, &number)| number >= least);
    among & enough.fold(0, |bits, (bit, _)| bits | 1_u32.wrapping_shl(bit))
}

/// Puts `items` at the front of a `queue`, whose last ones fall off.
fn push<T: Copy>(queue: &mut [T], items: &[T]) {
    for to in (0..queue.len()).rev() {
        let from = match to.checked_sub(items.len()) {
            Some(earlier) => queue.get(earlier),
            None => items.get(to),
        };
        if let (Some(item), Some(place)) = (from.copied(), queue.get_mut(to)) {
            *place = item;
        }
    }
}
