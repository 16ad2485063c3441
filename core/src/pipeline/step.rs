//! One call, through all the stages in turn.

use super::answers::{Anchors, reconcile};
use super::clock::{Interval, Transition, made_up_rows};
use super::control::Control;
use super::dynamics::Plant;
use super::excursion::Stray;
use super::guard::{Sight, Verdict, usual};
use super::least_squares::Lesson;
use super::maths::{flush, least};
use super::networks::Networks;
use super::records::{Code, Head, Horizon, Settings};
use super::scaling::any_left_behind;
use super::stages::{Linked, Stages};
use super::state::{Outcome, count};
use super::trunk::Replay;
use super::view::Pipeline;
use super::words::at;
use crate::error::{Error, check_finite, check_length, check_ratio};

impl<L: Linked> Pipeline<'_, L> {
    /// Takes the next readings, learns from the step that led to them, and works out the
    /// [`answers`](Self::answers).
    ///
    /// `ticks` is the time on a clock that may wrap. A reading that is missing, or stuck past its
    /// fence, for longer than its patience is refused. That is counted, and nothing is learned
    /// across it. Readings that vary past their fence get only the answers that need no weights.
    pub fn observe(&mut self, readings: &[f32], ticks: u32) -> Result<(), Error> {
        check_length(readings, self.design.inputs.len())?;
        self.end_marked_episode();
        self.withhold_choice();
        self.keep_time(ticks);
        self.vouch(false);
        let is_early = self.clock.is_early(&self.design);
        let admission = self.guard.admit(&self.design, readings, !is_early);
        if admission.restarts {
            self.clock.stop();
        }
        let Some(verdict) = admission.verdict else {
            *self.linked &= u8::from(is_early);
            return Err(self.refusal());
        };
        self.count(verdict);

        let is_sane = match is_early && !admission.restarts {
            true => self.glance(verdict),
            false => self.take_row(verdict, self.clock.elapsed()),
        };
        // Weights say nothing of readings that are past all they have met.
        let is_known = is_sane && verdict != Verdict::Wild && !self.has_returned();
        let (design, believed) = (&self.design, self.guard.sight());
        let needs_no_weights =
            |head: &Head| design.is_average(head) || design.is_event(head, believed);
        if verdict == Verdict::Wild && !design.heads.iter().all(needs_no_weights) {
            self.withhold_choice();
            return Err(self.refusal());
        }
        self.vouch(is_known);
        count(&mut self.counters.observations);
        self.publish(None, |pipeline, (index, head)| match is_known {
            _ if pipeline.design.is_event(head, pipeline.guard.sight()) => {
                head.departure_of_event(1.0)
            }
            false => (pipeline.heads).rule(&pipeline.design, (index, head), pipeline.guard.sight()),
            true if is_early => {
                (pipeline.heads)
                    .departure(&pipeline.design, (index, head), pipeline.guard.sight())
                    .0
            }
            true => pipeline.heads.answered(index),
        });
        Ok(())
    }

    /// Adds to the reward that followed the last observation, which is otherwise zero. One that is
    /// missing, or far beyond all before it, is refused, and nothing is learned across it.
    pub fn reward(&mut self, reward: f32) -> Result<(), Error> {
        let (usual, is_away) =
            (self.excursion.first()).map_or(([0.0; 2], false), |it| (it.rewards, it.is_on()));
        let verdict = match self.design.is_missing_code(Code::REWARD, reward) {
            true => Verdict::Glitch,
            false => self.rewards.add(reward, usual),
        };
        if self.is_learning()
            && let Some(excursion) = self.excursion.first_mut()
        {
            excursion.note(Stray::Reward, verdict, self.design.recency());
        }
        match verdict {
            Verdict::Wild if is_away => self.rewards.widen_slowly(self.design.recency()),
            Verdict::Wild => self.rewards.widen(),
            Verdict::Glitch => {}
            _ => return Ok(()),
        }
        *self.linked = 0;
        Err(self.refusal())
    }

    /// Gives the probability of the action taken after the last observation under the policy being
    /// evaluated, over that under the policy being followed. It is otherwise one.
    pub fn importance_ratio(&mut self, ratio: f32) -> Result<(), Error> {
        check_ratio(ratio).inspect_err(|_| {
            count(&mut self.counters.refused);
            *self.linked = 0;
        })?;
        if self.rewards.set_ratio(ratio) {
            count(&mut self.counters.large_ratios);
        }
        Ok(())
    }

    /// Says which of the design's [actions](super::Design::actions) followed the last observation.
    /// A controller, Q-learning and minimax Q learn nothing from a step without one.
    pub fn action(&mut self, action: usize) -> Result<(), Error> {
        let by_networks = self.networks().map(|it| it.act(action));
        let taken = self.control().map(|it| it.act(action)).or(by_networks);
        taken.unwrap_or(Err(Error::Actions)).inspect_err(|_| {
            count(&mut self.counters.refused);
            *self.linked = 0;
        })
    }

    /// Says that the episode has terminated: nothing follows the last observation and its reward.
    /// The next observation begins a new series. An episode that was only cut short, as by a time
    /// limit, ends with a [`gap`](Self::gap).
    pub fn terminate(&mut self) {
        let transition = self.transition(true);
        if transition.linked && (self.is_learning() || self.is_watching()) {
            self.heads.discounts.fill(0.0);
            self.features.values.fill(0.0);
            self.evaluate(transition, true);
            for (index, head) in self.design.heads.iter().enumerate() {
                if self.design.is_window(head) && self.design.horizon_of(head).kind == Horizon::END
                {
                    (self.pending).extend_windows(&self.design, (index, head), 0.0, true, true);
                }
            }
        }
        self.end_run();
        self.retire_all();
        self.clock.times.age = 0.0;
    }

    /// Says that the next observation does not follow from the last, as when samples were lost.
    /// Nothing is learned across a gap, and the moving averages start anew.
    pub fn gap(&mut self) {
        if self.clock.is_running() {
            count(&mut self.counters.gaps);
        }
        self.clock.lose_rows(&self.design);
        self.end_run();
        self.retire_all();
    }

    /// The departures for `readings` that have held steady for long become the answers. Nothing
    /// else changes.
    pub fn evaluate_steady(&mut self, readings: &[f32]) -> Result<(), Error> {
        check_length(readings, self.design.inputs.len())?;
        check_finite(readings)?;
        self.encode(&Interval::default(), Some(readings));
        self.estimate();
        let sight = Sight {
            readings,
            watches: &[],
        };
        self.publish(Some(sight), |pipeline, (index, head)| {
            match pipeline.design.is_event(head, sight) {
                true => head.departure_of_event(1.0),
                false => pipeline.heads.mixture(index),
            }
        });
        Ok(())
    }

    /// Ends the episode if the last readings marked its end, and the caller has not. It waits for the
    /// next observation, since the last row's reward comes between.
    #[inline(always)]
    fn end_marked_episode(&mut self) {
        if let [terminal, truncated] = self.design.endings
            && L::STAGES.has(Stages::ENDINGS)
            && self.clock.is_running()
        {
            if terminal.marks(self.guard.readings) {
                self.terminate();
            } else if truncated.marks(self.guard.readings) {
                self.gap();
            }
        }
    }

    /// Moves the clock to a call. Where readings are held, it makes up the rows that lie before.
    fn keep_time(&mut self, ticks: u32) {
        if self.clock.call(&self.design, ticks, self.counters) {
            self.end_run();
        }
        let is_unset = self.clock.is_unset(&self.design);
        if is_unset != self.is_clockless() {
            // The rows that wait have the features of the other weights.
            *self.linked = 0;
            self.pending.clear();
            self.change_weights();
        }
        if self.design.is_paced() && self.design.settings.has(Settings::HOLD) && *self.linked != 0 {
            for ago in made_up_rows(self.design.settings.usual_steps[0], self.clock.elapsed()) {
                self.take_row(Verdict::Usual, self.clock.elapsed() - ago);
            }
        }
    }

    /// Tells the dynamics whether the readings are believed.
    #[inline(always)]
    fn vouch(&mut self, is_known: bool) {
        if let Some(plant) = self.plant_mut() {
            plant.stride.is_known = is_known.into();
        }
    }

    fn count(&mut self, verdict: Verdict) {
        // A survey's ranges are too narrow to say what is unfamiliar.
        let least = if self.design.is_surveyed() {
            Verdict::Abroad
        } else {
            Verdict::Unfamiliar
        };
        if verdict >= least {
            count(&mut self.counters.unfamiliar);
        }
        if verdict >= Verdict::Glitch {
            count(&mut self.counters.outliers);
        }
    }

    fn refusal(&mut self) -> Error {
        count(&mut self.counters.refused);
        Error::NonFinite
    }

    /// Finds the departures between two rows. Gives false if they have run away.
    fn glance(&mut self, verdict: Verdict) -> bool {
        self.guard.measure(&self.design, true);
        self.encode(&self.clock.glance(&self.design), None);
        // A held reading tells of every event, however short.
        if self.design.settings.has(Settings::HOLD)
            && verdict < Verdict::Glitch
            && self.is_watching()
        {
            self.watch_windows(self.clock.elapsed(), false);
        }
        self.estimate()
    }

    /// Takes the guard's readings as the row that comes so many `ticks` after the last. Gives false
    /// if the departures had run away.
    fn take_row(&mut self, verdict: Verdict, ticks: u32) -> bool {
        if self.is_learning() {
            self.follow_excursion(verdict);
        }
        let is_sound = verdict < Verdict::Glitch && !self.has_returned();
        let step = self.clock.advance(&self.design, ticks);
        self.guard.measure(&self.design, step.follows);
        self.guard.mark();
        if L::STAGES.has(Stages::EVENTS) {
            self.guard.watch(&self.design, &step);
        }
        if !(step.follows && is_sound && *self.linked != 0) {
            self.break_link();
        }
        let transition = self.transition(false);
        self.heads.discount(&self.design, step.ticks);
        let adapts =
            self.is_learning() && !self.heads.are_dormant(&self.design, self.guard.sight());
        if adapts {
            match self
                .control
                .as_mut()
                .filter(|_| L::STAGES.has(Stages::CONTROL))
            {
                Some(it) => {
                    it.find_ranges(self.guard.scalers, self.design.inputs, self.guard.readings)
                }
                None => self.guard.adapt(&self.design),
            }
            self.survey_readings(verdict);
        }

        self.encode(&step, None);
        if self.design.is_surveyed() && is_sound && self.is_learning() {
            (self.survey).take_features(&self.design, self.features.values);
        }
        let is_sane = self.evaluate(transition, is_sound);

        if L::STAGES.has(Stages::PROFILES) && transition.linked && adapts && !self.is_clockless() {
            (self.features.profiles).learn(&self.design, &self.guard, &self.clock, &step);
        }
        let teaches = transition.linked && self.is_learning();
        if let Some(plant) = self
            .plant
            .as_mut()
            .filter(|_| L::STAGES.has(Stages::DYNAMICS))
        {
            plant.take_row(
                &self.design,
                &self.guard,
                &step,
                (teaches, self.survey.rate()),
            );
        }
        if is_sound && self.is_watching() {
            self.watch_windows(step.ticks, true);
            self.rotate_pending(step.length, transition);
        }
        *self.linked = is_sound.into();
        self.rewards.clear();
        is_sane
    }

    fn transition(&self, terminal: bool) -> Transition {
        let is_weighted = self.design.has(Stages::OFF_POLICY, Settings::OFF_POLICY);
        match *self.linked {
            0 => Transition::BROKEN,
            _ => Transition {
                linked: true,
                terminal,
                ratio: if is_weighted {
                    self.rewards.sequel.ratio
                } else {
                    1.0
                },
            },
        }
    }

    /// Works out the features and the hidden units.
    fn encode(&mut self, step: &Interval, steady: Option<&[f32]>) {
        (self.features).update(&self.design, (&self.guard, &self.clock), step, steady);
        if self.design.is_surveyed() {
            self.survey.scale(&self.design, self.features.values);
        }
        if self.design.has_network() {
            self.trunk.activate(&self.design, self.features.values);
        }
    }

    /// Asks both estimators. Gives false if either has run away.
    fn estimate(&mut self) -> bool {
        (self.least_squares).predict(&self.design, self.features.values, self.heads.work);
        self.compare()
            && self.consult_networks(Transition::BROKEN, false)
            && self.consult_control(Transition::BROKEN, false)
    }

    /// Asks the papers' networks, which learn from `transition` if the pipeline `learns`. They were
    /// fitted with the periods, and so are silent until the clock is set.
    fn consult_networks(&mut self, transition: Transition, learns: bool) -> bool {
        let is_clockless = self.is_clockless();
        let heads = (
            self.design.heads,
            &mut *self.heads.work,
            &*self.heads.discounts,
        );
        let features = self.features.values.get(..self.design.features.len());
        match (&mut self.networks, features) {
            (Some(networks), Some(x)) if L::STAGES.has(Stages::PAPERS) && !is_clockless => {
                networks.consult(x, heads, transition, learns)
            }
            _ => true,
        }
    }

    fn compare(&mut self) -> bool {
        let (phi, clockless) = (&*self.features.values, self.is_clockless());
        let network = |head| self.trunk.departure(&self.design, head, phi, clockless);
        self.heads.compare(&self.design, network)
    }

    /// Learns from `transition` if the row `is_sound`, and moves each head on. Gives false if the
    /// weights had run away, and so start again.
    fn evaluate(&mut self, transition: Transition, is_sound: bool) -> bool {
        let learns = is_sound && self.is_learning();
        if learns && transition.linked {
            self.survey_reward();
        }
        let (design, reward) = (&self.design, self.rewards.sequel.reward);
        (self.heads).find_cumulants(design, &self.guard, reward, transition.terminal);
        (self.least_squares).predict(design, self.features.values, self.heads.work);
        if learns {
            if transition.linked {
                count(&mut self.counters.updates);
            }
            let lesson = Lesson {
                transition,
                features: self.features.values,
                weight: self.heads.row_weight(design),
                discounts: self.heads.discounts,
            };
            let heads = (&mut *self.heads.work, &mut *self.heads.traces);
            self.least_squares.learn(design, &lesson, heads, self.spare);
        }
        if !(self.compare()
            && self.consult_networks(transition, learns)
            && self.consult_control(transition, learns))
        {
            count(&mut self.counters.divergences);
            self.heads.recent.fill(bytemuck::zeroed());
            self.forget();
            return false;
        }
        let (design, watches) = (&self.design, transition.linked && self.is_watching());
        for (index, head) in design.heads.iter().enumerate() {
            let error =
                (self.heads).advance(design, (index, head), &self.guard, transition, learns);
            if watches && !design.is_sampled(head) {
                let decay =
                    at(self.heads.discounts, head.horizon.into()) * least(transition.ratio, 1.0);
                (self.pending).extend_returns(
                    design,
                    index,
                    flush(transition.ratio * error),
                    decay,
                );
            }
        }
        true
    }

    /// Writes the answers and intervals for the `departure` of each head, from the guard's readings
    /// or from `steady` ones.
    #[inline]
    fn publish(
        &mut self,
        steady: Option<Sight<'_>>,
        departure: impl Fn(&Self, (usize, &Head)) -> f32,
    ) {
        for (index, head) in self.design.heads.iter().enumerate() {
            let departure = departure(self, (index, head));
            let width = self
                .heads
                .half_width(&self.design, (index, head), departure);
            let anchors = Anchors {
                guard: &self.guard,
                sight: steady.unwrap_or(self.guard.sight()),
                rewards: *self.rewards.known,
            };
            let said = anchors.answer_within(&self.design, head, departure, width);
            if let (Some(answer), Some(work)) =
                (self.answers.get_mut(index), self.heads.work.get_mut(index))
            {
                (*answer, work.interval) = said;
            }
        }
        if self.design.has(Stages::WINDOWS, Settings::VIGILANT) {
            reconcile(&self.design, self.answers, self.heads.work);
        }
    }

    /// Whether the readings have come back from a lasting spell, and the scaling has not yet.
    #[inline(always)]
    fn has_returned(&self) -> bool {
        let is_away = self.design.is_vigilant() && self.excursion.iter().any(|it| it.is_lasting());
        let inputs = usual(&self.design, self.guard.found);
        is_away && any_left_behind(self.guard.scalers, inputs, self.guard.readings)
    }

    /// Lets a survey take in the readings. When it ends, the rewards so far stand for those of a log.
    #[inline(always)]
    fn survey_readings(&mut self, verdict: Verdict) {
        if self.design.is_surveyed()
            && (self.survey).take_readings(&self.design, &mut self.guard, verdict)
            && let Some(excursion) = self.excursion.first_mut()
        {
            excursion.rewards = *self.rewards.known;
        }
    }

    #[inline(always)]
    fn survey_reward(&mut self) {
        let reward = self.rewards.sequel.reward;
        if self.design.is_surveyed()
            && L::STAGES.has(Stages::SUMS)
            && self.design.sums_rewards()
            && (self.survey).take_reward(self.guard.payoffs, reward, self.heads.discounts)
        {
            self.forget();
        }
    }

    /// Follows a spell past the design's fences, and undoes it if it has ended.
    fn follow_excursion(&mut self, verdict: Verdict) {
        let (design, recency, returned) =
            (&self.design, self.design.recency(), self.has_returned());
        let Some(excursion) = self.excursion.first_mut().filter(|_| design.is_vigilant()) else {
            return;
        };
        if excursion.note(Stray::Reading, verdict, recency) {
            self.heads.distrust();
        }
        if !excursion.is_on() {
            if L::STAGES.has(Stages::SUMS) {
                self.rewards.close(excursion.rewards, recency);
            }
            return;
        }
        if design.is_surveyed() && excursion.is_for_good() {
            excursion.end();
            return self.survey.resume(design);
        }
        let was_lasting = excursion.is_lasting();
        let Some(forgets) = (verdict < Verdict::Abroad)
            .then(|| excursion.rest(returned, recency))
            .flatten()
        else {
            return;
        };
        if L::STAGES.has(Stages::SUMS) && was_lasting && excursion.rewards != [0.0; 2] {
            *self.rewards.known = excursion.rewards;
        }
        if returned {
            self.guard.come_home(design);
            self.clock.stop();
            // With no log to vouch for home, the spell may have been the first of many.
            if design.is_surveyed() {
                self.survey.resume(design);
            }
        }
        if forgets {
            self.heads.start(design);
            self.heads.begin(design);
            self.forget();
        }
    }

    /// Starts all the weights that learn again from zero. A call would make firmware keep the whole
    /// view in memory, where its constants are no longer known.
    #[inline(always)]
    fn forget(&mut self) {
        if self.is_learning() {
            self.least_squares.reset(&self.design);
            self.trunk.reset();
            self.networks().into_iter().for_each(Networks::restart);
            self.plant_mut().into_iter().for_each(Plant::reset);
            self.control().into_iter().for_each(Control::reset);
            self.heads.traces.fill(bytemuck::zeroed());
            self.pending.clear();
        }
    }

    /// Lets so many ticks pass in every window, or only looks for events if this is no row.
    fn watch_windows(&mut self, ticks: u32, is_row: bool) {
        let design = &self.design;
        for (index, head) in design
            .heads
            .iter()
            .enumerate()
            .filter(|(_, head)| design.is_sampled(head))
        {
            let elapsed = design.length_of(design.horizon_of(head).timed != 0, ticks);
            if design.is_window(head) {
                let event = design.is_event(head, self.guard.sight());
                (self.pending).extend_windows(design, (index, head), elapsed, event, is_row);
            } else if let Some(work) = self.heads.work.get(index).filter(|_| is_row) {
                self.pending
                    .extend_changes(design, index, elapsed, work.cumulant);
            }
        }
    }

    /// If it is time, learns from the oldest pending row and keeps the latest in its place.
    fn rotate_pending(&mut self, elapsed: f32, transition: Transition) {
        if let Some(place) = self.pending.due(&self.design, elapsed) {
            self.retire(place, transition);
            let draw = match self.is_learning() {
                true => self.counters.updates,
                false => self.clock.times.age.to_bits(),
            };
            let row = (self.guard.sight(), &*self.features.values);
            self.pending.keep(&self.design, &self.heads, row, draw);
        }
    }

    /// Learns from the pending row at `place`, if there is one, and frees the place.
    #[inline(always)]
    fn retire(&mut self, place: usize, transition: Transition) {
        let (design, learns, clockless) = (&self.design, self.is_learning(), self.is_clockless());
        if learns && design.samples() && design.is_vigilant() {
            self.pending.judge_claims(design, place, &mut self.heads);
        }
        let (features, outcomes) = self.pending.row(design, place);
        let kept = || {
            design
                .heads
                .iter()
                .zip(&*outcomes)
                .filter(|(_, outcome)| outcome.is_kept())
        };
        if learns && kept().any(|(head, _)| design.is_sampled(head)) {
            (self.least_squares).learn_outcomes(design, features, outcomes, self.spare);
        }
        if learns
            && design.has(Stages::GRADIENT, Settings::OUTPUT_LEARNS)
            && !clockless
            && kept().next().is_some()
        {
            let replay = Replay {
                features,
                outcomes,
                transition,
                discounts: self.heads.discounts,
                next: self.features.values,
            };
            self.trunk.descend(design, &replay, self.spare);
        }
        let records = self.heads.calibrations.iter_mut().zip(outcomes);
        for (head, (calibration, outcome)) in design.heads.iter().zip(records) {
            // With nothing to mix with, a share under 1 would act as a heavier discount.
            if learns && design.has_network() && design.solved() > 0 && outcome.is_kept() {
                calibration.learn_share(design.settings, head, outcome);
            }
            if L::STAGES.has(Stages::INTERVALS) && outcome.width > 0.0 {
                calibration.learn_quantile(design.settings, outcome);
            }
            *outcome = Outcome::NONE;
        }
    }

    /// Lets nothing be learned from the step out of the rows so far. Those that wait are learned from
    /// in their turn, so that no step takes the time of them all.
    fn break_link(&mut self) {
        *self.linked = 0;
        let learns = self.is_learning();
        self.control().into_iter().for_each(|it| it.drain(learns));
        if self.is_watching() {
            self.pending.complete(&self.design, &self.heads);
        }
    }

    /// Learns from all the rows that wait, as their series may not go on.
    fn retire_all(&mut self) {
        if self.is_watching() {
            for place in 0..self.design.settings.pending {
                self.retire(place.into(), Transition::BROKEN);
            }
        }
    }

    fn end_run(&mut self) {
        self.break_link();
        self.clock.stop();
        self.guard.expire();
    }
}
