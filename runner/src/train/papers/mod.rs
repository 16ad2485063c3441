//! Fits the papers' network, by their own steps, to the features that least squares found useful.
//!
//! `shape` sizes it. It learns from a `replay` of the log, with a step size that falls to zero. How
//! long that lasts, how many rows a step spans, and how fast a device goes on learning are chosen on
//! the late rows by a network that has seen only the early ones.

mod carry;
mod replay;
mod request;
mod shape;

use anyhow::{Result, ensure};
use rand::SeedableRng;
use rayon::prelude::*;
use tinytd::pipeline::Neural;
use tinytd::{LearnerConfig, Method, Schedule};

pub(crate) use self::carry::{Encoder, carry};
use self::replay::Replay;
pub(crate) use self::request::activation;
pub use self::request::{Algorithm, LearnerChoice};
use super::errors::{Blocks, Errors};
use super::plan::Plan;
use super::recipe::Workshop;
use super::search::Candidate;
use super::targets::{Targets, time_scales};

use crate::heap::{self, Learner};
use crate::random::Generator;
use crate::task::Task;

/// The choices are judged on the rows after this many percent.
const TRAINING_PERCENT: usize = 75;
/// Training takes so many steps for each row, within these limits, unless the log shows better.
/// More would fit the noise.
const STEPS_PER_ROW: usize = 30;
const STEPS: (usize, usize) = (20_000, 200_000);
/// What is tried is longer or shorter by this factor, and longer at most so many times.
const FACTOR: usize = 4;
const LENGTHENINGS: usize = 2;
/// With more weights than this, training is never lengthened: that would take minutes.
const LARGE: usize = 1 << 14;
/// A longer step spans this share of the shortest horizon.
const SPAN: f64 = 0.3;
/// Step sizes, as the share of its error that a step removes at a typical row: the first of
/// training, and those of a device. Its usual one comes first, then a gentle and a quick one.
const FIRST_SHARE: f32 = 0.2;
const DEVICE_SHARES: [f32; 3] = [0.03, 0.003, 0.15];
/// The first for rewards, and for a long course that cannot be checked. Noise hides from the late rows
/// what large steps do there: GTD ends far from the true values.
const GENTLE_FIRST_SHARE: f32 = 0.025;
/// GTD's θ moves only as far as w has learned, so its steps are larger and more by this factor.
const GTD_HASTE: u8 = 2;
/// In training, the ball is this many times the distance at which the values have unit size.
const TRAINING_ROOM: f32 = 16.0;
/// On a device, it is that distance plus this many times the one that training went.
const DEVICE_ROOM: f32 = 2.0;
/// Steps between two chances to stop.
const STEPS_PER_POLL: u64 = 1 << 12;

/// How a network is trained.
#[derive(Clone, Copy)]
struct Course {
    steps: usize,
    span: u16,
    /// Its first step size.
    share: f32,
}

/// What all courses for one task share.
struct School<'a> {
    task: &'a Task<'a>,
    /// With no estimator.
    plan: Plan,
    replay: Replay,
    start: Learner,
    /// The typical ‖∇f‖² for an input of unit length.
    slope: f32,
    /// The step size that removes a whole error at a typical row.
    whole_step: f32,
    seed: u64,
}

/// The plan of networks that have learned from the rows of the workshop.
pub(super) fn fit(
    workshop: &Workshop<'_>,
    linear: &Candidate,
    choice: LearnerChoice,
    seed: u64,
) -> Result<Plan> {
    let task = workshop.task;
    let school = School::new(task, shape::choose(workshop, linear, choice)?, seed)?;
    let steps = (STEPS_PER_ROW * task.len()).clamp(STEPS.0, STEPS.1);
    let first = Course {
        steps: steps * usize::from(school.haste()),
        span: 1,
        share: if school.plan.design().sums_rewards() {
            GENTLE_FIRST_SHARE
        } else {
            FIRST_SHARE
        },
    };
    let [_, late] = task.split(TRAINING_PERCENT);
    let mut is_late = vec![false; task.dataset.len()];
    late.iter()
        .cloned()
        .flatten()
        .for_each(|row| is_late[row] = true);
    let blocks = Blocks::new(
        late.into_iter().flatten(),
        &workshop.outcomes,
        time_scales(task).longest,
    );
    let (course, share) = if linear.recipe.lstd {
        // Only bootstrapping can learn from such a log, and that takes long. Its noise hides which
        // course is best, and calls for gentle steps.
        let gentle = Course {
            share: GENTLE_FIRST_SHARE,
            ..first
        };
        (school.lengthened(gentle, LENGTHENINGS), DEVICE_SHARES[1])
    } else if blocks.suffice() {
        school.tune(first, &is_late, |said| {
            blocks.errors(said, &workshop.outcomes)
        })?
    } else {
        (first, DEVICE_SHARES[0])
    };
    let mut plan = school.train(course, |_| true)?;
    school.set_share(&mut plan, share);
    task.watch.advance(10)?;
    Ok(plan)
}

/// Refuses questions that the papers' steps cannot learn.
pub(crate) fn check(task: &Task<'_>, choice: LearnerChoice) -> Result<()> {
    choice.check()?;
    ensure!(
        choice.algorithm != Some(Algorithm::Q),
        "--algorithm q learns a controller, so it needs --action, --reward and --choose"
    );
    ensure!(
        choice.algorithm.is_none()
            || (task.loaded.questions.actions.is_empty()
                && !(0..task.heads.len()).any(|head| task.is_sampled(head))),
        "--algorithm learns discounted sums, and so takes --signal and --reward; ask --until, --ahead and --action without it"
    );
    Ok(())
}

impl<'a> School<'a> {
    fn new(
        task: &'a Task<'a>,
        (plan, mut config): (Plan, LearnerConfig),
        seed: u64,
    ) -> Result<Self> {
        /// The rows at which the gradient is measured.
        const PROBES: usize = 64;
        let replay = Replay::new(task, &plan)?;
        let places = (0..replay.rows.len()).step_by(replay.rows.len().div_ceil(PROBES) | 1);
        let mut start = heap::start_learner(&config, seed)?;
        let slope = carry::slope(&mut start, places.map(|place| replay.input(place)))?;
        config.radius = TRAINING_ROOM * unit_distance(&config, slope);
        Ok(Self {
            start: heap::start_learner(&config, seed)?,
            whole_step: (slope * replay.heavy_ratio()).recip(),
            task,
            plan,
            replay,
            slope,
            seed,
        })
    }

    fn haste(&self) -> u8 {
        match self.start.config().method {
            Method::Gtd => GTD_HASTE,
            _ => 1,
        }
    }

    fn lengthened(&self, course: Course, times: usize) -> Course {
        let is_large = self.start.config().shape.weights() > LARGE;
        let steps = course.steps * FACTOR.pow(if is_large { 0 } else { times as u32 });
        Course { steps, ..course }
    }

    fn set_share(&self, plan: &mut Plan, share: f32) {
        plan.neural[0].step_size = share * f32::from(self.haste()) * self.whole_step;
    }

    /// The course and the device's share that do clearly best, trying one change at a time.
    fn tune(
        &self,
        first: Course,
        is_late: &[bool],
        errors: impl Fn(&Targets) -> Errors + Sync,
    ) -> Result<(Course, f32)> {
        let score = |mut plan: Plan, share: f32| -> Result<Errors> {
            self.set_share(&mut plan, share);
            let answers = self
                .task
                .answers(&mut plan.start_for(self.task)?.pipeline())?;
            Ok(errors(&Targets::of(self.task, &plan.heads, answers)))
        };
        let attempt = |course: Course| -> Result<((Course, Plan), Errors)> {
            let plan = self.train(course, |row| !is_late[row])?;
            Ok(((course, plan.clone()), score(plan, DEVICE_SHARES[0])?))
        };

        let heads = 0..self.task.heads.len();
        let shortest = heads
            .map(|head| self.task.length(head))
            .fold(f64::MAX, f64::min);
        let span = (SPAN * shortest) as u16;
        let steps = first.steps / FACTOR;
        let mut courses = vec![first, Course { steps, ..first }, self.lengthened(first, 1)];
        courses.extend(
            [
                Course {
                    steps,
                    span,
                    ..first
                },
                Course { span, ..first },
            ]
            .iter()
            .filter(|_| span > 1),
        );
        let mut best = clearly_best(
            courses
                .into_par_iter()
                .map(attempt)
                .collect::<Result<_>>()?,
        );
        for _ in 0..LENGTHENINGS {
            let (course, _) = best.0;
            let longer = self.lengthened(course, 1);
            let has_gained =
                course.steps > first.steps || (course.span > 1 && course.steps == first.steps);
            if !has_gained || longer.steps > self.lengthened(first, LENGTHENINGS).steps {
                break;
            }
            best = clearly_best(vec![best, attempt(longer)?]);
            if best.0.0.steps < longer.steps {
                break;
            }
        }

        let ((course, plan), usual) = best;
        let mut shares = vec![(DEVICE_SHARES[0], usual)];
        for &share in &DEVICE_SHARES[1..] {
            shares.push((share, score(plan.clone(), share)?));
        }
        Ok((course, clearly_best(shares).0))
    }

    /// The plan of networks that have learned from the steps out of the rows that are `taught`.
    fn train(&self, course: Course, taught: impl Fn(usize) -> bool + Sync) -> Result<Plan> {
        let mut config = *self.start.config();
        let first_step = course.share * f32::from(self.haste()) * self.whole_step;
        config.schedule = Schedule::linear(first_step, course.steps as u32, 1);
        let mut neural = Neural {
            span: course.span,
            input_scale: self.replay.input_scale,
            largest_step: self.slope.recip(),
            ..Neural::of(&config, config.shape.width / 2)
        };
        let learn = |head: usize| -> Result<Vec<f32>> {
            let is_start =
                |&place: &usize| self.replay.leaves(head, place) && taught(self.replay.rows[place]);
            let starts: Vec<usize> = (0..self.replay.rows.len()).filter(is_start).collect();
            let steps = if starts.is_empty() {
                0
            } else {
                course.steps as u64
            };
            let mut learner = heap::start_learner(&config, self.seed)?;
            let rng = &mut Generator::seed_from_u64(self.seed);
            for draw in 0..2 * steps {
                if learner.steps() == steps {
                    break;
                } else if draw % STEPS_PER_POLL == 0 {
                    self.task.watch.advance(0)?;
                }
                // A row at which the step would overshoot waits until the steps are smaller.
                let (transition, square) = self.replay.draw((head, &starts), &neural, rng);
                let size = config.schedule.step_size(learner.steps())
                    * transition.importance_ratio.max(1.0);
                if size * square <= neural.largest_step {
                    learner.step(&transition)?;
                }
            }
            Ok(learner.network()?.weights_by_input().collect())
        };
        let heads = (0..self.plan.heads.len()).into_par_iter();
        let thetas: Vec<Vec<f32>> = heads.map(learn).collect::<Result<_>>()?;

        let origin: Vec<f32> = self.start.clone().network()?.weights_by_input().collect();
        let distance = |theta: &Vec<f32>| {
            let squares = theta.iter().zip(&origin).map(|(a, b)| (a - b) * (a - b));
            squares.sum::<f32>().sqrt()
        };
        let furthest = thetas.iter().map(distance).fold(0.0, f32::max);
        neural.radius =
            (unit_distance(&config, self.slope) + DEVICE_ROOM * furthest).min(config.radius);
        let mut plan = self.plan.clone();
        plan.set_neural(neural, origin);
        plan.thetas = thetas.concat();
        Ok(plan)
    }
}

/// How far weights lie from the initial ones when the values have about unit size.
fn unit_distance(config: &LearnerConfig, slope: f32) -> f32 {
    (config.shape.inputs as f32 / slope).sqrt()
}

/// The first of `tried`, unless others are clearly better, and then the best of those.
fn clearly_best<T>(mut tried: Vec<(T, Errors)>) -> (T, Errors) {
    let gain = |index: usize| {
        Some((
            tried[index]
                .1
                .gain_over(&tried[0].1, super::errors::STANDARD_ERRORS)?,
            index,
        ))
    };
    let best = (1..tried.len())
        .filter_map(gain)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    tried.swap_remove(best.map_or(0, |(_, index)| index))
}
