//! A controller's calls, and its part in a step.

use super::clock::Transition;
use super::maths::{clip, exceeds};
use super::records::RUNAWAY;
use super::stages::{Linked, Stages};
use super::view::Pipeline;
use crate::error::{Error, Setting};

impl<L: Linked> Pipeline<'_, L> {
    /// Picks the action that is to follow the last observation, and takes it as given. `forbidden`
    /// has a bit for each action that must not be picked. It explores only while it learns.
    pub fn choose(&mut self, forbidden: u32) -> Result<usize, Error> {
        let explores = self.is_learning();
        let action = (self.control().ok_or(NO_CONTROLLER)?).choose(forbidden, explores)?;
        self.action(action)?;
        // The paper's backup takes the best of all actions, so one that is ruled out must not keep a
        // value that nothing tests. It is credited with what the best allowed one then brings.
        let control = self.control.as_ref();
        if let Some(barred) = control.and_then(|it| it.barred_better(action, forbidden))
            && let Some(networks) = self.networks()
        {
            networks.act(barred)?;
        }
        Ok(action)
    }

    /// The action that it would pick if it did not explore. Nothing changes.
    pub fn best_action(&self, forbidden: u32) -> Result<usize, Error> {
        let control = self.control.as_ref().ok_or(NO_CONTROLLER)?;
        Ok(control.greedy(forbidden)?.trailing_zeros() as usize)
    }

    /// Sets the share of a controller's choices that are random while it learns.
    pub fn set_exploration(&mut self, share: f32) -> Result<(), Error> {
        Setting::Exploration.require((0.0..=1.0).contains(&share))?;
        self.control().ok_or(NO_CONTROLLER)?.progress.exploration = [clip(share, 1.0), 0.0];
        Ok(())
    }

    /// Starts a controller's random numbers from `seed`.
    pub fn seed(&mut self, seed: u32) -> Result<(), Error> {
        self.control().ok_or(NO_CONTROLLER)?.progress.random = seed;
        Ok(())
    }

    /// The mean of each input whose range a controller has been finding, and how far its grids reach.
    pub fn found_ranges(&self) -> impl Iterator<Item = [f32; 2]> {
        let inputs = self.design.inputs.iter().zip(&*self.guard.scalers);
        inputs.map(|(input, scaler)| match scaler.gain > 0.0 {
            true => [input.centre + scaler.shift, 1.0 / scaler.gain],
            false => [input.centre + scaler.shift, 0.0],
        })
    }

    /// Takes the design's scalings again, as when those ranges have been put into it.
    pub fn restart_scaling(&mut self) {
        self.guard.start(&self.design);
    }

    /// Asks the controller, which learns from `transition` if the pipeline `learns`. Gives false if
    /// its values have run away.
    #[inline(always)]
    pub(super) fn consult_control(&mut self, transition: Transition, learns: bool) -> bool {
        let Some(control) = self
            .control
            .as_mut()
            .filter(|_| L::STAGES.has(Stages::CONTROL))
        else {
            return true;
        };
        let (Some(features), Some(head), Some(work)) = (
            self.features.values.get(..self.design.features.len()),
            self.design.heads.first(),
            self.heads.work.first_mut(),
        ) else {
            return true;
        };
        if learns {
            control.arrive(transition, self.rewards.sequel.reward);
        }
        if !transition.terminal {
            let networks = self
                .networks
                .as_ref()
                .filter(|_| L::STAGES.has(Stages::PAPERS));
            control.consider(features, networks.map(|it| &*it.values));
            if (control.values.iter()).any(|value| exceeds(value * head.gain, RUNAWAY)) {
                control.latest.is_answered = 0;
                return false;
            }
            if networks.is_none() {
                let value = control.best(control.allowed(0)) + control.level();
                work.linear = clip(value * head.gain, RUNAWAY);
            }
        }
        if learns {
            control.keep(features, transition.terminal);
        }
        true
    }

    /// Says that a controller has nothing to choose by.
    #[inline(always)]
    pub(super) fn withhold_choice(&mut self) {
        if let Some(control) = self.control() {
            control.latest.is_answered = 0;
        }
    }
}

const NO_CONTROLLER: Error = Error::Setting(Setting::Question);
