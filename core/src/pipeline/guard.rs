//! The first stage: keeps bad readings out, and notes how the rest have changed.
//!
//! The last good value stands in for a reading that is missing or not believed, but only for a few
//! rows. A reading past its fence is believed once it varies, since a dead sensor gives one value.

use super::build::Build;
use super::maths::{exceeds, greatest};
use super::records::{Head, Horizon, Input, LIMIT, Settings};
use super::stages::{Linked, Stages};
use super::state::{Payoff, Scaler, Watch, count, next_turn};
use super::words::at;
use crate::slices::copy;

/// A glitch is stood in for during so many rows, even where a missing reading is not.
const GLITCH_ROWS: u32 = 4;
/// After so many refused rows, the history no longer says anything of the present.
const OUTAGE_ROWS: u32 = 8;
/// A fault code of this size is the end of an integer's range, and so a fault even inside the fence.
const FULL_SCALE: f32 = 32766.0;
/// [`Guard::wild`] for readings that are believed. Other values but zero are a hash of one that is not.
const BELIEVED: u8 = u8::MAX;

/// Whether `reading` is a value that buses and loggers give for a failed sensor, or is past [`LIMIT`].
pub fn is_fault_code(reading: f32) -> bool {
    const CODES: [f32; 8] = [
        999.0,
        9999.0,
        99999.0,
        32767.0,
        32768.0,
        65535.0,
        2_147_483_648.0,
        4_294_967_296.0,
    ];
    let bits = reading.abs().to_bits();
    exceeds(reading, LIMIT) || CODES.iter().any(|code| code.to_bits() == bits)
}

/// What the guard makes of some readings, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    Usual,
    /// Outside the range of training, but inside the fence.
    Unfamiliar,
    /// Past the design's fence, but inside one that has widened.
    Abroad,
    /// Not believed, and stood in for.
    Glitch,
    /// Past the fence, and believed.
    Wild,
}

/// What came of a call's readings.
#[derive(Clone, Copy)]
pub(super) struct Admission {
    /// None if they are refused.
    pub verdict: Option<Verdict>,
    /// Whether the history must start anew, after an outage or wild readings.
    pub restarts: bool,
}

pub(super) struct Guard<'a> {
    pub scalers: &'a mut [Scaler],
    /// What a survey has found of each input, and of the rewards over each horizon.
    pub found: &'a mut [Input],
    pub payoffs: &'a mut [Payoff],
    /// Each input's last good value, and for how many rows it has been missing.
    pub readings: &'a mut [f32],
    pub missing: &'a mut [u32],
    /// Each input's value at the last row if the design is paced, and its change since that row.
    pub marks: &'a mut [f32],
    pub changes: &'a mut [f32],
    /// For how long each horizon's test has held.
    pub watches: &'a mut [Watch],
    /// Zero, unless the last call had a reading past its fence.
    pub wild: &'a mut u8,
    /// The input whose scaling moves next.
    pub adapting: &'a mut u16,
}

/// What is usual for each input: what was `found`, if the design is surveyed.
#[inline(always)]
pub(super) fn usual<'a, L: Linked>(design: &Build<'a, L>, found: &'a [Input]) -> &'a [Input] {
    if design.is_surveyed() {
        found
    } else {
        design.inputs
    }
}

impl Guard<'_> {
    /// Takes the design's scalings.
    pub fn start<L: Linked>(&mut self, design: &Build<'_, L>) {
        for (scaler, input) in self.scalers.iter_mut().zip(design.inputs) {
            *scaler = Scaler::new(input);
        }
    }

    /// Forgets the readings.
    pub fn begin<L: Linked>(&mut self, design: &Build<'_, L>) {
        for (reading, input) in self.readings.iter_mut().zip(design.inputs) {
            *reading = input.centre;
        }
        self.marks.fill(0.0);
        self.watches.fill(Watch::default());
        *self.wild = 0;
        self.expire();
    }

    /// Lets no reading so far stand in for another.
    pub fn expire(&mut self) {
        self.missing.fill(u32::MAX);
    }

    /// Takes the readings that are believed, if the rest may be stood in for. If all are missing,
    /// nothing is known, unless readings come only when they change. Only a row uses up patience.
    pub fn admit<L: Linked>(
        &mut self,
        design: &Build<'_, L>,
        raw: &[f32],
        is_row: bool,
    ) -> Admission {
        let was_believed = *self.wild == BELIEVED;
        let verdict = self.judge(design, raw);
        let mut restarts = was_believed && *self.wild != BELIEVED;
        let holds = design.settings.has(Settings::HOLD);
        let history = self.readings.iter_mut().zip(self.missing.iter_mut());
        let all = design.inputs.iter().zip(history).zip(&mut *self.changes);
        for ((input, (last, missing)), change) in all {
            let reading = core::mem::take(change);
            if !reading.is_finite() {
                // A value that is held would otherwise stand in for a glitch for ever.
                if holds && reading.is_infinite() {
                    *missing = u32::MAX;
                } else if is_row {
                    count(missing);
                }
                restarts |=
                    design.is_vigilant() && missing.saturating_sub(input.patience) > OUTAGE_ROWS;
            } else if verdict.is_some() {
                *change = change_of::<L>(input, *last, reading);
                (*last, *missing) = (reading, 0);
            } else if input.patience > 0 && *missing >= input.patience {
                // Inputs that take turns could not start, were nothing kept of a refused row.
                (*last, *missing) = (reading, 0);
            }
        }
        Admission { verdict, restarts }
    }

    /// Leaves in `changes` each reading that is believed, NaN for a missing one and infinity for a glitch.
    fn judge<L: Linked>(&mut self, design: &Build<'_, L>, raw: &[f32]) -> Option<Verdict> {
        let mut present = raw.len() == 1 || design.settings.has(Settings::HOLD);
        let (mut worst, mut complete, mut wild) = (Verdict::Usual, true, 0);
        let inputs = usual(design, self.found).iter();
        let inputs = inputs.zip(&*self.scalers).zip(&*self.missing);
        let all = raw.iter().zip(inputs).zip(&mut *self.changes);
        for (index, ((&reading, ((input, scaler), &missing)), believed)) in (0..).zip(all) {
            if !reading.is_finite() || design.is_missing_code(index, reading) {
                complete &= missing < input.patience;
                *believed = f32::NAN;
                continue;
            }
            (present, *believed) = (true, reading);
            if input.familiar[0] <= reading && reading <= input.familiar[1] {
                continue;
            }
            // A widened fence is closed to a reading that has come home, whatever the others do.
            let is_closed = design.is_vigilant()
                && input.is_past_fence(reading)
                && scaler.is_left_behind(input, at(self.readings, index as usize));
            let is_inside = !is_closed && scaler.fenced(input, reading) == reading;
            // A survey puts its fences up only after some rows.
            let may_be_code = !is_inside || (design.is_surveyed() && input.is_open());
            let verdict = if is_fault_code(reading) && (may_be_code || exceeds(reading, FULL_SCALE))
            {
                Verdict::Glitch
            } else if is_inside {
                if input.is_past_fence(reading) && input.spread > 0.0 {
                    Verdict::Abroad
                } else {
                    Verdict::Unfamiliar
                }
            } else {
                let is_asked = |head: &Head| {
                    head.kind != Head::SUM
                        && design.horizon_of(head).kind != Horizon::END
                        && u32::from(head.input) == index
                };
                let may_rest = design.is_surveyed()
                    && (design.inputs.get(index as usize)).is_some_and(Input::is_open)
                    && !design.heads.iter().any(is_asked);
                wild = if wild == 0 {
                    doubt(
                        *self.wild,
                        (input, may_rest),
                        (index, reading),
                        (at(self.readings, index as usize), missing),
                    )
                } else {
                    wild
                };
                if wild == BELIEVED {
                    Verdict::Wild
                } else {
                    Verdict::Glitch
                }
            };
            if verdict == Verdict::Glitch {
                complete &= missing < input.patience.max(GLITCH_ROWS);
                *believed = f32::INFINITY;
            }
            worst = worst.max(verdict);
        }
        *self.wild = wild;
        (present && complete).then_some(worst)
    }

    /// Makes the changes those since the last row, of which there is none unless this one `follows`.
    pub fn measure<L: Linked>(&mut self, design: &Build<'_, L>, follows: bool) {
        if !follows {
            self.changes.fill(0.0);
        } else if design.is_paced() {
            let values = self.marks.iter().zip(&*self.readings).zip(design.inputs);
            for (change, ((&mark, &reading), input)) in self.changes.iter_mut().zip(values) {
                *change = change_of::<L>(input, mark, reading);
            }
        }
    }

    /// Notes that the readings are those of a row.
    #[inline]
    pub fn mark(&mut self) {
        copy(self.marks, self.readings);
    }

    /// Moves the scaling of the input whose turn it is.
    pub fn adapt<L: Linked>(&mut self, design: &Build<'_, L>) {
        let index = next_turn(self.adapting, design.inputs.len());
        let inputs = usual(design, self.found);
        if let (Some(scaler), Some(input)) = (self.scalers.get_mut(index), inputs.get(index))
            && !(L::STAGES.has(Stages::DIRECTIONS) && input.turn > 0.0)
        {
            scaler.adapt(input, at(self.readings, index), design.settings.adaptation);
        }
    }

    /// Takes the design's scalings again for the inputs that have left theirs behind.
    pub fn come_home<L: Linked>(&mut self, design: &Build<'_, L>) {
        for ((scaler, input), &reading) in self
            .scalers
            .iter_mut()
            .zip(usual(design, self.found))
            .zip(&*self.readings)
        {
            if scaler.is_left_behind(input, reading) {
                *scaler = Scaler::new(input);
            }
        }
    }

    /// What the windows' tests are made on.
    #[inline(always)]
    pub fn sight(&self) -> Sight<'_> {
        Sight {
            readings: self.readings,
            watches: self.watches,
        }
    }

    /// A `reading` of an input, in spreads from its centre.
    #[inline]
    pub fn level<L: Linked>(&self, design: &Build<'_, L>, input: usize, reading: f32) -> f32 {
        match (
            self.scalers.get(input),
            usual(design, self.found).get(input),
        ) {
            (Some(scaler), Some(input)) => scaler.level(input, reading),
            _ => 0.0,
        }
    }

    /// What brings an input's changes to its spreads.
    #[inline]
    pub fn gain(&self, input: usize) -> f32 {
        self.scalers.get(input).map_or(0.0, |scaler| scaler.gain)
    }
}

/// What to make of a reading past its fence, given what was made of the last call's, the input's
/// `last` good value, and for how many rows it has been `missing`.
fn doubt(
    before: u8,
    (input, may_rest): (&Input, bool),
    (index, reading): (u32, f32),
    (last, missing): (f32, u32),
) -> u8 {
    // Its last two bits tell the inputs apart, so that one's fault does not vouch for another's.
    let hash = (reading.to_bits().wrapping_mul(0x9E37_79B9) >> 27 << 2 | (index & 3)) as u8 + 4;
    let was_doubted = before != 0 && before != BELIEVED && (before ^ hash) & 3 == 0;
    let varies = match input.is_past_fence(last) {
        true => reading != last,
        false => missing > 0 && was_doubted && before != hash,
    };
    // An input that never varied may well rest on one other value. So may one that had no log, as a
    // set point does, but not one that a question is about.
    if varies || (before != 0 && (may_rest || input.spread == 0.0)) {
        BELIEVED
    } else {
        hash
    }
}

#[inline(always)]
fn change_of<L: Linked>(input: &Input, from: f32, to: f32) -> f32 {
    match L::STAGES.has(Stages::DIRECTIONS) {
        true => input.change(from, to),
        false => to - from,
    }
}

/// What tests are made on.
#[derive(Clone, Copy)]
pub(super) struct Sight<'a> {
    pub readings: &'a [f32],
    /// With none, the readings have stood for long.
    pub watches: &'a [Watch],
}

impl Sight<'_> {
    /// For how long a horizon's test had held at the last row.
    #[inline]
    pub fn held(&self, horizon: usize) -> f32 {
        self.watches
            .get(horizon)
            .map_or(0.0, |watch| greatest(0.0, watch.held))
    }
}
