//! What happens to one device: spells of other polling rates, faults, drift and quiet seasons,
//! parted by pauses, reboots and an update. In some it sleeps deeply between its samples.

use tinytd::pipeline::is_fault_code;

use super::plant::{FINE, Plant, gauss};
use super::question::{Question, START};
use crate::designs::Dice;

/// A life lasts so many horizons.
const HORIZONS: f64 = 400.0;
/// A season comes and goes with this time constant. No model could foresee one that came at once.
const SEASON_HORIZONS: f32 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spell {
    Usual,
    Quiet,
    /// This sensor's zero, and its gain, move for good.
    Drift(usize),
    /// It misses a tenth of its readings, or all.
    Holes(usize),
    Outage(usize),
    /// It keeps its last value, gives one far past its range, or gives noise of that size.
    Frozen(usize),
    Stuck(usize, f32),
    Garbage(usize),
}

/// One call of `observe`.
pub struct Call {
    /// Its step of the plant, and the steps until the next call.
    pub step: usize,
    pub interval: usize,
    pub spell: Spell,
    /// The last signal that the device could believe.
    pub believed: f32,
}

#[derive(Default)]
pub struct Story {
    /// For `c/life.c`.
    pub script: Vec<u32>,
    /// Where in that the firmware is updated, if it is.
    pub update: Option<usize>,
    pub calls: Vec<Call>,
    /// At each step, what a sound sensor reads of the signal, and the reward.
    pub signal: Vec<f32>,
    pub rewards: Vec<f32>,
}

impl Spell {
    fn draw(plant: &Plant, dice: &mut Dice) -> Self {
        let sensor = usize::from(dice.below(2));
        let code = dice.pick(&[
            65535.0,
            -32768.0,
            plant.in_units(sensor, 60.0),
            plant.in_units(sensor, -900.0),
        ]);
        let spells = [
            Self::Quiet,
            Self::Drift(sensor),
            Self::Holes(sensor),
            Self::Outage(sensor),
            Self::Frozen(sensor),
            Self::Stuck(sensor, code),
            Self::Garbage(sensor),
        ];
        if dice.one_in(3) {
            Self::Usual
        } else {
            dice.pick(&spells)
        }
    }

    pub fn is_sound(self) -> bool {
        matches!(self, Self::Usual | Self::Quiet | Self::Drift(_))
    }
}

impl Story {
    pub fn draw(mut plant: Plant, question: &Question, dice: &mut Dice) -> Self {
        let mut story = Self::default();
        let steps = |horizons: f32| (f64::from(horizons) * question.rows * FINE as f64) as usize;
        let tick = |steps: usize| (steps as u64) * question.row_ms / FINE as u64;
        // Each sensor's zero and gain.
        let (mut drifts, mut last) = ([[0.0, 1.0]; 2], [f32::NAN; 2]);
        let (mut boot, mut is_booting, mut drive) = (0, true, 1.0);
        let (mut believed, mut is_lost) = (f32::NAN, false);
        // What only the firmware does has dice of its own.
        let firmware = &mut Dice::new(dice.clone().word().into());
        story.script.push(5);
        while story.signal.len() < steps(HORIZONS as f32) {
            let (spell, length) = (Spell::draw(&plant, dice), steps(dice.between(5.0, 90.0)));
            let interval = match question.is_timed {
                true => dice.pick(&[1, 2, 5, FINE, FINE, FINE, 2 * FINE, 3 * FINE]),
                false => FINE,
            };
            let asleep = if dice.one_in(4) {
                steps(dice.between(1.0, 20.0))
            } else {
                0
            };
            // It stays awake, or sleeps with its RAM kept or lost.
            let sleep = firmware.pick(&[None, None, Some(6), Some(7)]);
            let slopes =
                [0.5, 0.2].map(|most| f64::from(dice.between(-most, most)) / length as f64);
            for at in 0..asleep + length {
                if let Spell::Drift(sensor) = spell {
                    drifts[sensor] = [0, 1].map(|part| drifts[sensor][part] + slopes[part]);
                }
                drive += (if spell == Spell::Quiet { 0.03 } else { 1.0 } - drive)
                    / steps(SEASON_HORIZONS) as f64;
                let values = plant.step(drive, dice);
                let drifted = [0, 1].map(|at| drifts[at][0] + drifts[at][1] * values[at]);
                let (mut readings, step) = (plant.read(drifted, dice), story.signal.len());
                story.signal.push(readings[1]);
                story.rewards.push((values[1] / FINE as f64) as f32);
                if at < asleep || (at - asleep) % interval != 0 {
                    continue;
                }
                if at == asleep && at > 0 && !question.is_timed {
                    // A model that counts rows cannot see sleep, so this firmware wakes by a reboot.
                    story.script.extend([3, 4]);
                }
                if std::mem::take(&mut is_booting) && dice.one_in(2) {
                    let time = START + tick(plant.time() - 1);
                    story.script.extend([2, (time >> 32) as u32, time as u32]);
                }
                let sound = readings;
                match spell {
                    Spell::Holes(sensor) if dice.one_in(10) => readings[sensor] = f32::NAN,
                    Spell::Outage(sensor) => readings[sensor] = f32::NAN,
                    Spell::Frozen(sensor) => readings[sensor] = last[sensor],
                    Spell::Stuck(sensor, code) => readings[sensor] = code,
                    Spell::Garbage(sensor) => {
                        readings[sensor] = plant.in_units(sensor, 2000.0 + 300.0 * gauss(dice))
                    }
                    _ => {}
                }
                for sensor in (0..2).filter(|&sensor| readings[sensor] == sound[sensor]) {
                    last[sensor] = readings[sensor];
                }
                // Once noise has passed for the signal, or before any was read, nothing says that
                // another value is none.
                is_lost = readings[1] != sound[1] && (is_lost || believed.is_nan());
                is_lost |= spell == Spell::Garbage(1);
                if !is_lost {
                    believed = last[1];
                } else if !is_fault_code(readings[1]) {
                    believed = readings[1];
                }
                story.script.extend(sleep);
                story.script.extend([1, tick(step - boot) as u32]);
                story.script.extend(readings.map(f32::to_bits));
                story.script.push(0);
                story.calls.push(Call {
                    step,
                    interval,
                    spell,
                    believed,
                });
                story.reward_last(step);
            }
            if dice.one_in(3) {
                // It restores a checkpoint, or has none.
                let calls = dice.pick(&[&[3, 4][..], &[3, 4], &[5]]);
                story.script.extend(calls);
                if story.update.is_none() && firmware.one_in(2) {
                    story.update = Some(story.script.len() - 1);
                }
                (boot, is_booting) = (story.signal.len(), true);
            }
        }
        story.script.push(0);
        story
    }

    /// The scripts of the first firmware, and of any that it is updated to.
    pub fn scripts(&self) -> Vec<Vec<u32>> {
        match self.update.map(|at| self.script.split_at(at)) {
            Some((before, after)) => vec![[before, &[0]].concat(), after.into()],
            None => vec![self.script.clone()],
        }
    }

    /// Gives the latest call the reward of its interval, as it is at `step`.
    fn reward_last(&mut self, step: usize) {
        let interval = self.calls.last().unwrap().interval;
        *self.script.last_mut().unwrap() = (self.rewards[step] * interval as f32).to_bits();
    }
}
