//! One run: builds the learner, feeds it samples, and scores it along the way.

use anyhow::Result;
use indicatif::ProgressBar;
use rand::RngExt;
use tinytd::{Error, Schedule, Status};

use super::agent::Agent;
use super::analysis::Analysis;
use super::args::{Iterate, Sampling, SimulateArgs};
use super::method::Sampled;
use super::population::Population;
use super::truth::{Score, Truth};
use super::tuning::{self, Survey};
use super::untuned::Untuned;
use crate::dataset::Link;
use crate::env::features::Features;
use crate::env::sampler::{Sample, Sampler};
use crate::evaluation::SURVEYED;
use crate::heap::start_learner;
use crate::random::Stream;

/// Points of the curve for each tenfold of steps.
const POINTS_PER_DECADE: f64 = 10.0;
/// Transitions on which the TD error is measured, at most.
const TD_SAMPLES: usize = 2000;
const PROGRESS_STEPS: u64 = 4096;

/// A learner and what it is compared with.
pub(super) struct Run<'a> {
    args: &'a SimulateArgs,
    pub truth: &'a Truth<'a>,
    pub agent: Box<dyn Agent + 'a>,
    pub analysis: Option<Analysis<'a>>,
    /// The step sizes of a paper's method.
    pub schedule: Option<Schedule>,
    pub curve: Vec<Score>,
    /// Whether the run stopped because the values had outgrown an f32.
    overflowed: bool,
}

impl<'a> Run<'a> {
    pub fn new(
        args: &'a SimulateArgs,
        truth: &'a Truth<'a>,
        features: &'a Features,
    ) -> Result<Self> {
        let problem = truth.problem;
        let run = |agent, analysis, schedule| Self {
            args,
            truth,
            agent,
            analysis,
            schedule,
            curve: Vec::new(),
            overflowed: false,
        };
        if args.learner.algorithm.is_none() {
            return Ok(run(default_learner(args, truth, features)?, None, None));
        }

        let mut config = tuning::network(args, features)?;
        let survey = Survey::take(args, problem, features, &config)?;
        let analysis = Analysis::new(args, truth, features, &config)?;
        let eigenvalue = analysis.as_ref().and_then(Analysis::smallest_eigenvalue);
        config.schedule = tuning::schedule(args, problem.discount, &survey, eigenvalue)?;
        config.radius = args.method.radius.unwrap_or(survey.radius());
        let learner = start_learner(&config, args.seed)?;
        let agent: Box<dyn Agent> = match (&truth.exact, args.sampling) {
            (Some(exact), Sampling::Population) => {
                Box::new(Population::new(learner, exact, features)?)
            }
            _ => {
                let batch = args.method.batch.unwrap_or(1) as usize;
                Box::new(Sampled::new(
                    learner,
                    problem,
                    features,
                    args.backup(),
                    batch,
                )?)
            }
        };
        Ok(run(agent, analysis, Some(config.schedule)))
    }

    /// The transitions to learn from. The random iterate is found by stopping there.
    fn length(&self) -> u64 {
        let (Some(schedule), Some(Iterate::Random)) = (self.schedule, self.args.method.iterate)
        else {
            return self.args.steps();
        };
        let updates = tuning::updates(self.args);
        let size = |step| f64::from(schedule.step_size(step));
        let total: f64 = (0..=updates).map(size).sum();
        let mut left = total * Stream::Iterate.of(self.args.seed).random::<f64>();
        let stop = (0..updates).find(|&step| {
            left -= size(step);
            left < 0.0
        });
        stop.unwrap_or(updates) * self.args.method.batch.map_or(1, u64::from)
    }

    /// Learns to the end, or until the values overflow, and fills the curve.
    pub fn train(&mut self, progress: &ProgressBar) -> Result<()> {
        match self.follow_curve(progress) {
            Err(Error::Diverged) => self.overflowed = true,
            result => result?,
        }
        Ok(())
    }

    fn follow_curve(&mut self, progress: &ProgressBar) -> Result<(), Error> {
        let first_samples = |count| first_samples(self.args, self.truth, count);
        let replay = first_samples(self.args.replay.unwrap_or(0) as usize);
        // Where there is a table and fresh samples, the exact MSBE says more than a TD error.
        let fixed = match (&self.truth.exact, replay.len()) {
            (Some(_), 0) => Vec::new(),
            (None, 0) => first_samples(TD_SAMPLES),
            (_, count) => first_samples(count.min(TD_SAMPLES)),
        };
        let mut sampler = sampler(self.args, self.truth);
        let mut replayed = replay.iter().cycle();
        let mut step = 0;
        for checkpoint in checkpoints(self.length()) {
            let mut learned = Ok(());
            while step < checkpoint && learned.is_ok() {
                learned = self
                    .agent
                    .learn(replayed.next().unwrap_or_else(|| sampler.sample()));
                step += 1;
                if step % PROGRESS_STEPS == 0 {
                    progress.set_position(step);
                }
            }
            self.record(step, &fixed)?;
            learned?;
        }
        Ok(())
    }

    fn record(&mut self, step: u64, fixed: &[Sample]) -> Result<(), Error> {
        let agent = self.agent.as_mut();
        let mut score = Score {
            step,
            ..self.truth.score(agent)?
        };
        if let Some(analysis) = &self.analysis {
            analysis.score(self.truth, agent, &mut score)?;
        }
        if !fixed.is_empty() {
            score.td_error = Some(self.truth.td_error(agent, fixed)?);
        }
        self.curve.push(score);
        Ok(())
    }

    pub fn status(&self) -> Status {
        if self.overflowed {
            Status::Diverged
        } else {
            self.agent.status()
        }
    }
}

/// Least squares or, where the problem is too large for that, gradient TD.
fn default_learner<'a>(
    args: &SimulateArgs,
    truth: &Truth,
    features: &'a Features,
) -> Result<Box<dyn Agent + 'a>> {
    let count = args.steps().min(args.replay.unwrap_or(u64::MAX));
    let early = first_samples(args, truth, count.min(SURVEYED as u64) as usize);
    let untuned = Untuned::new(args, truth.problem, features, truth.is_off_policy(), &early)?;
    Ok(Box::new(untuned))
}

fn sampler<'a>(args: &SimulateArgs, truth: &'a Truth<'a>) -> Sampler<'a> {
    let environment = truth.problem.environment();
    let rng = Stream::Samples.of(args.seed);
    match args.sampling {
        Sampling::Iid => Sampler::independent(environment, &truth.visits, rng),
        Sampling::Markov | Sampling::Population => Sampler::markov(environment, rng),
    }
}

/// The first `count` samples, the last of which nothing follows.
fn first_samples(args: &SimulateArgs, truth: &Truth, count: usize) -> Vec<Sample> {
    let mut sampler = sampler(args, truth);
    let mut samples: Vec<Sample> = (0..count).map(|_| sampler.sample().clone()).collect();
    if let Some(last) = samples
        .last_mut()
        .filter(|last| last.link == Link::Continues)
    {
        last.link = Link::Cut;
    }
    samples
}

/// Step 0, steps from 10 on that are evenly spaced on a logarithmic axis, and the `last`.
fn checkpoints(last: u64) -> impl Iterator<Item = u64> {
    let spaced =
        (0..).map(|index| libm::exp10(1.0 + f64::from(index) / POINTS_PER_DECADE).round() as u64);
    [0].into_iter()
        .chain(spaced)
        .take_while(move |&step| step < last)
        .chain([last])
}
