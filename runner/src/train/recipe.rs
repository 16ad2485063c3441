//! The few choices that make a least-squares learner, and the plan that each gives.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::Result;
use tinytd::pipeline::{Feature, Head, Settings};

use super::budget::Budget;
use super::catalogue::{BAND_COUNTS, Catalogue, Group};
use super::periods::{self, Cycle};
use super::plan::{Plan, feature};
use super::sample::Sample;
use super::select;
use super::targets::{Targets, TimeScales, time_scales};
use crate::task::Task;

/// The most features for least squares, whose time and memory grow as their square. Each further
/// subject adds some, and so do knots.
const SOLVED: usize = 40;
const SOLVED_PER_SUBJECT: usize = 10;
const SOLVED_FOR_KNOTS: usize = 16;
const MOST_SOLVED: usize = 96;
/// The features of an event's past and of its quick countdowns, which matter more than fine bands.
const ROOM_FOR_EVENT: usize = 10;
/// The weights remember this many horizons, which follows a drift and still averages its noise.
const MEMORY: f64 = 200.0;
/// For that, a horizon counts as at least this many rows, so that there are many rows to a weight.
const SHORTEST_SCALE: f64 = 4.0;
/// A reward says less than a signal does, so it is remembered for longer.
const SPARSE_MEMORY: f64 = 2000.0;
/// So is an event: for so many horizons, and at least so many rows.
const WINDOW_MEMORY: (f64, f64) = (120.0, 1500.0);
/// The ridge penalty, in horizons of rows. A sum's is smaller, since states that are seldom seen
/// matter, and LSTD's shrinks each step of a sum anew.
const PENALTY: f64 = 1.0;
const SUM_PENALTY: f64 = 0.01;
/// Those are for this many features. With more, each is likely to matter less.
const PENALISED_FEATURES: f64 = 16.0;
/// The most rows that LSTD remembers for each row of penalty. It keeps an inverse, which an f32
/// cannot hold once features that add up to another leave it worse conditioned than this.
const LSTD_CONDITION: f64 = 10_000.0;
/// LSTD's λ. Longer traces lean less on the features, and more on the noise of importance ratios.
const LSTD_TRACE_DECAY: f32 = 0.5;
/// The rows between renewals of the penalty are at most this many.
const RAREST_RENEWAL: f64 = 16.0;
/// In a log of fewer windows, the history before each event could be learned by heart.
const FEW_WINDOWS: f64 = 100.0;

/// What a model keeps of its inputs' past.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum History {
    None,
    /// Two bands of each subject.
    Lean,
    /// Many bands, and the other inputs' trends.
    Trends,
    /// Many bands, and the other inputs' moving averages, for noisy sensors of a slow process.
    Averages,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Recipe {
    pub history: History,
    pub knots: bool,
    /// A bit for each cycle that it follows.
    pub cycles: u32,
    pub age: bool,
    /// In rows.
    pub memory: f64,
    pub penalty: f64,
    /// Whether it solves for the TD fixed point, in place of regressing on whole returns.
    pub lstd: bool,
    /// Whether its traces are then whole, with their importance ratios.
    pub whole_ratios: bool,
}

/// What all recipes for one task are made from.
pub(super) struct Workshop<'a> {
    pub task: &'a Task<'a>,
    pub budget: Budget,
    pub cycles: Vec<Cycle>,
    pub catalogue: Catalogue,
    pub sample: Sample,
    pub outcomes: Targets,
    /// The orders found so far, by the features given and those to choose from.
    orders: Mutex<HashMap<[Vec<usize>; 2], Vec<usize>>>,
}

impl<'a> Workshop<'a> {
    pub fn new(task: &'a Task<'a>, heads: Vec<Head>, budget: Budget) -> Result<Self> {
        let (cycles, outcomes) = (periods::cycles(task), Targets::known(task, &heads));
        let given = cycles.iter().filter(|cycle| cycle.is_given).count();
        let bins = budget.bins((task.subjects().len() + task.tests.len()) * given.max(1));
        let plan = Plan {
            heads,
            ..Plan::of(task)
        };
        let (catalogue, mut sample) = Catalogue::new(task, plan, &outcomes, &cycles, bins)?;
        let windows = (0..task.heads.len())
            .filter(|&head| task.heads[head].waits() && task.subject(head).is_some());
        let window = windows.map(|head| task.length(head)).fold(0.0, f64::max);
        if (task.len() as f64) < FEW_WINDOWS * window {
            sample.add_reboots(task, &catalogue.plan, window / 2.0)?;
        }
        Ok(Self {
            task,
            budget,
            cycles,
            catalogue,
            sample,
            outcomes,
            orders: Mutex::default(),
        })
    }

    /// Whether the only input has a knot at each of its values. LSTD(0) then gives the values of the
    /// likeliest model, to which longer traces or a network could only add noise.
    pub fn is_tabular(&self) -> bool {
        self.task.inputs.len() == 1 && self.catalogue.others.iter().any(|other| other.is_discrete)
    }

    /// The recipe that stands unless the log shows a better one.
    pub fn first_recipe(&self) -> Recipe {
        let task = self.task;
        let has = |kind| task.heads.iter().any(|head| head.kind == kind);
        let is_cut_short = |head| task.is_cut_short(head);
        // Regression on returns needs them logged.
        let needs_lstd =
            !task.samples() && (task.is_off_policy() || (0..task.heads.len()).any(is_cut_short));
        let TimeScales { typical, longest } = time_scales(task);
        let given = self.cycles.iter().filter(|cycle| cycle.is_given).count();
        let is_of_readings = !self.catalogue.subjects.is_empty() || has(Head::CHANCE);
        let memory = if task.is_off_policy() {
            (task.len() as f64).max(SPARSE_MEMORY * longest)
        } else if has(Head::AVERAGE) {
            MEMORY * longest.max(SHORTEST_SCALE)
        } else if has(Head::CHANCE) {
            (WINDOW_MEMORY.0 * longest).max(WINDOW_MEMORY.1)
        } else {
            SPARSE_MEMORY * longest.max(SHORTEST_SCALE)
        };
        Recipe {
            // A history is that of the policy that ran, and would mislead about another.
            history: match is_of_readings && !task.is_off_policy() {
                true => History::Trends,
                false => History::None,
            },
            knots: has(Head::SUM) || task.is_off_policy(),
            cycles: (1 << given) - 1,
            age: false,
            memory,
            penalty: match (has(Head::AVERAGE) || has(Head::CHANCE)) && !needs_lstd {
                true => PENALTY * typical,
                false => SUM_PENALTY * typical.min(task.len() as f64 / 100.0).max(0.1),
            },
            lstd: needs_lstd,
            whole_ratios: false,
        }
    }

    /// The returns, in which a model's `answers` stand for what was not logged.
    pub fn returns(&self, answers: &[Vec<f32>], whole_ratios: bool) -> Targets {
        Targets::returns(self.task, &self.catalogue.plan.heads, answers, whole_ratios)
    }

    /// The plan of least squares on the features at `columns`.
    pub fn plan(&self, recipe: &Recipe, columns: &[usize], solved: usize) -> Plan {
        let mut plan = self.catalogue.plan_of(columns);
        self.set_learner(recipe, solved, &mut plan);
        plan
    }

    fn set_learner(&self, recipe: &Recipe, solved: usize, plan: &mut Plan) {
        let settings = &mut plan.settings;
        settings.solved = solved as u16;
        settings.forgetting = recipe.memory.recip() as f32;
        let penalty = recipe.penalty * (solved as f64 / PENALISED_FEATURES).max(0.5);
        let rows = recipe.memory.min(self.task.len() as f64);
        let least = if recipe.lstd {
            LSTD_CONDITION.recip() * rows
        } else {
            0.0
        };
        settings.penalty = penalty.max(least).clamp(1e-3, 1e6) as f32;
        settings.trace_decay = match recipe.lstd {
            true if recipe.whole_ratios => 1.0,
            true if self.is_tabular() => 0.0,
            true => LSTD_TRACE_DECAY,
            false => 1.0,
        };
        if recipe.lstd {
            settings.flags |= Settings::LSTD;
        }
        if recipe.whole_ratios {
            settings.flags |= Settings::WHOLE_RATIOS;
        }
        let interval = self.task.loaded.questions.interval;
        settings.miss_rate = interval.map_or(0.0, |share| (1.0 - share) as f32);
        self.budget.set_pending(self.task, plan);
        let settings = &mut plan.settings;
        let stride = if settings.has(Settings::SAMPLED) {
            settings.stride_rows.into()
        } else {
            1.0
        };
        settings.renewal =
            (recipe.memory / stride / (4 * solved) as f64).clamp(1.0, RAREST_RENEWAL) as u16;
    }

    /// The features of a recipe, as many as the budget allows, the most needed first.
    pub fn columns(&self, recipe: &Recipe) -> Vec<usize> {
        let Catalogue {
            subjects,
            others,
            events,
            ..
        } = &self.catalogue;
        let cycles = (0..self.cycles.len()).filter(|cycle| recipe.cycles >> cycle & 1 == 1);
        let mut clock = Vec::new();
        for cycle in cycles {
            clock.extend(all(subjects, |subject| &subject.profiles[cycle]));
            clock.extend(all(events, |event| &event.profiles[cycle]));
            clock.extend(self.catalogue.harmonics[cycle].clone());
        }
        let mut room = self.room(recipe, &clock);
        // The clock's tables and code must not take the place of all else.
        if room < clock.len() + 1 + subjects.len() {
            clock.clear();
            room = self.room(recipe, &clock);
        }
        let levels = all(others, |other| &other.level);

        let mut columns = vec![0];
        columns.extend(all(subjects, |subject| &subject.level));
        columns.extend(self.catalogue.age.clone().filter(|_| recipe.age));
        columns.extend(all(events, |event| &event.distance));
        if recipe.history != History::None {
            columns.extend(all(events, |event| &event.line));
            // The bands leave room for the clock, and for some of the events' past and the other inputs.
            let taken = columns.len()
                + clock.len()
                + levels.len().min(room / 4)
                + ROOM_FOR_EVENT * events.len();
            let fits = |count: usize| taken + (count + 1) * subjects.len() <= room;
            let rich = BAND_COUNTS.iter().position(|&count| fits(count));
            let choice = rich.filter(|_| recipe.history != History::Lean);
            let choice = choice.unwrap_or(BAND_COUNTS.len() - 1);
            columns.extend(all(subjects, |subject| &subject.bands[choice]));
        }
        columns.extend(clock);
        if matches!(recipe.history, History::Trends | History::Averages) {
            columns.extend(all(subjects, |subject| &subject.activity));
        }

        let mut pool = match recipe.history {
            History::Trends => all(others, |other| &other.trends),
            History::Averages => all(others, |other| &other.averages),
            History::None | History::Lean => Vec::new(),
        };
        let (mut sure, mut bends) = (levels, Vec::new());
        if recipe.history != History::None {
            sure.extend(all(events, |event| &event.past));
            sure.extend(all(events, |event| &event.other_lines));
        }
        for subject in subjects
            .iter()
            .filter(|subject| subject.is_tested || recipe.knots)
        {
            bends.extend(subject.ramps.clone());
        }
        if recipe.knots {
            for other in others {
                let list = if other.is_discrete {
                    &mut bends
                } else {
                    &mut pool
                };
                list.extend(other.ramps.clone());
            }
        }
        sure.extend(bends);
        pool.extend(self.catalogue.switched.clone());
        // A level may matter only to the network, or only later, so all are kept if they can be.
        if columns.len() + sure.len() <= room && recipe.history != History::Averages {
            columns.extend(sure);
        } else {
            pool.splice(0..0, sure);
        }
        let chosen = self.best_of(&columns, &pool, room.saturating_sub(columns.len()));
        columns.extend(chosen);
        // Nothing says how an input that has not varied will matter, so it gets knots too.
        let is_idle = |&at: &usize| {
            let input = usize::from(self.catalogue.plan.features[at].source);
            self.task.inputs[input].spread == 0.0
        };
        if !recipe.knots {
            columns.extend(
                all(others, |other| &other.ramps)
                    .into_iter()
                    .filter(is_idle),
            );
        }
        let mut columns = self.catalogue.with_factors(columns);
        columns.truncate(room);
        // Each kind of feature brings its own code and time.
        while columns.len() > 1
            && !self
                .budget
                .holds(&self.plan(recipe, &columns, columns.len()))
        {
            columns.pop();
        }
        columns
    }

    /// The best `count` features of `pool` to go with those that are `given`.
    pub fn best_of(&self, given: &[usize], pool: &[usize], count: usize) -> Vec<usize> {
        if pool.len() <= count || count == 0 {
            return pool.iter().copied().take(count).collect();
        }
        if self.task.settings.has(Settings::SURVEYED) {
            return select::in_turn(&self.catalogue.plan.features, pool, count);
        }
        let key = [given.to_vec(), pool.to_vec()];
        let orders = || self.orders.lock().expect("nothing panics under this lock");
        let known = orders()
            .get(&key)
            .filter(|order| order.len() >= count)
            .cloned();
        let order = known
            .unwrap_or_else(|| select::forward(&self.sample, &self.outcomes, given, pool, count));
        let best = order[..count].to_vec();
        orders().insert(key, order);
        best
    }

    /// How many features least squares may have, with the tables that those of the `clock` need.
    fn room(&self, recipe: &Recipe, clock: &[usize]) -> usize {
        let subjects = self.catalogue.subjects.len().saturating_sub(1);
        let is_tested = self
            .catalogue
            .subjects
            .iter()
            .any(|subject| subject.is_tested);
        let knots = if recipe.knots || is_tested {
            SOLVED_FOR_KNOTS
        } else {
            0
        };
        let most = (SOLVED + SOLVED_PER_SUBJECT * subjects + knots).min(MOST_SOLVED);
        let kind = match recipe.history {
            History::None => Feature::LEVEL,
            _ => Feature::TREND,
        };
        let mut plan = self.catalogue.plan_of(clock);
        let mut fits = |count: &usize| {
            plan.features = vec![feature(kind, 0, 0.0); *count];
            self.set_learner(recipe, *count, &mut plan);
            self.budget.leaves_room(&plan)
        };
        (2..=most).rev().find(|count| fits(count)).unwrap_or(1)
    }
}

/// The features of one group of each of `items`.
pub(super) fn all<T>(items: &[T], group: impl Fn(&T) -> &Group) -> Vec<usize> {
    items.iter().flat_map(|item| group(item).clone()).collect()
}
