//! A question about a plant: the log and the flags of its fit, its true answers, and the simple rule.

use std::fmt::Write;

use super::plant::{DAY, FINE, Kind, Plant};
use super::story::Story;
use crate::designs::Dice;

/// A midnight, in milliseconds since 1970.
pub const START: u64 = 1_740_787_200_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ask {
    Average,
    Sum,
    /// Until the signal is under this.
    Until(f32),
}

/// What the first model is made from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    Log,
    /// No log, but the sensors' ranges and the usual step.
    Ranges,
    Nothing,
}

#[derive(Debug)]
pub struct Question {
    pub ask: Ask,
    /// The horizon or the window, in rows.
    pub rows: f64,
    pub row_ms: u64,
    pub is_timed: bool,
    /// For each answer, the mean and the spread of its outcomes in the log.
    usual: Vec<[f64; 2]>,
}

impl Question {
    /// Also gives the log, and the command that makes the model.
    pub fn draw(
        mut plant: Plant,
        start: Start,
        turn: u64,
        dice: &mut Dice,
    ) -> (Self, String, String) {
        let row_ms = match plant.kind {
            Kind::Works => 86_400_000 / DAY as u64,
            _ => dice.pick(&[200, 1000, 60_000]),
        };
        let (mut story, mut log) = (Story::default(), String::from("time,u,y,r\n"));
        for step in 0..FINE * dice.pick(&[2000, 4000]) {
            let values = plant.step(1.0, dice);
            let [u, y] = plant.read(values, dice);
            story.signal.push(y);
            story.rewards.push((values[1] / FINE as f64) as f32);
            if step % FINE == 0 {
                let time = START + row_ms * (step / FINE) as u64;
                writeln!(log, "{time},{u},{y},{}", values[1] as f32).unwrap();
            }
        }
        let mut sorted = story.signal.clone();
        sorted.sort_by(f32::total_cmp);
        let low = sorted[sorted.len() * usize::from(5 + dice.below(20)) / 100];
        let mut question = Self {
            ask: [
                Ask::Average,
                Ask::Until(low),
                Ask::Average,
                Ask::Sum,
                Ask::Until(low),
            ][turn as usize % 5],
            rows: f64::from(5 + dice.below(12)),
            is_timed: !dice.one_in(5),
            row_ms,
            usual: Vec::new(),
        };
        for outcomes in question.outcomes(&story) {
            let moment =
                |power| outcomes.iter().map(|x| x.powi(power)).sum::<f64>() / outcomes.len() as f64;
            question
                .usual
                .push([moment(1), (moment(2) - moment(1).powi(2)).sqrt()]);
        }
        let flags = format!(
            "{} --inputs u,y --ram {} --seed {}",
            question.flags(),
            dice.pick(&["2KiB", "4KiB", "8KiB"]),
            dice.below(100),
        );
        let range = |sensor| {
            [-5.0, 5.0]
                .map(|end| plant.in_units(sensor, end).to_string())
                .join("..")
        };
        let command = match start {
            Start::Log => format!("fit log.csv {flags}"),
            Start::Ranges => format!(
                "new {flags} --step {row_ms}ms --range u={} --range y={}",
                range(0),
                range(1)
            ),
            Start::Nothing => format!("new {flags}"),
        };
        (question, log, command)
    }

    fn flags(&self) -> String {
        let span = format!("{}ms --time time", self.rows * self.row_ms as f64);
        let (discount, window) = match self.is_timed {
            true => (format!("--horizon {span}"), span),
            false => (
                format!("--gamma {}", (-1.0 / self.rows).exp()),
                self.rows.to_string(),
            ),
        };
        match self.ask {
            Ask::Average => format!("--signal y {discount}"),
            Ask::Sum => format!("--reward r {discount}"),
            Ask::Until(low) => format!("--until y<{low} --within {window}"),
        }
    }

    /// One row in the unit of a wait.
    fn row(&self) -> f64 {
        if self.is_timed {
            self.row_ms as f64 / 1000.0
        } else {
            1.0
        }
    }

    /// For each answer, what came after each step. An event is looked for once a row.
    pub fn outcomes(&self, story: &Story) -> Vec<Vec<f64>> {
        let (steps, discount) = (story.signal.len(), (-1.0 / (self.rows * FINE as f64)).exp());
        let mut later = vec![0.0; steps];
        for step in (0..steps).rev() {
            let signal = |step: usize| f64::from(story.signal[step.min(steps - 1)]);
            let next = later.get(step + 1).copied();
            later[step] = match self.ask {
                Ask::Average => {
                    signal(step + 1) + discount * next.map_or(0.0, |next| next - signal(step + 1))
                }
                Ask::Sum => f64::from(story.rewards[step]) + discount * next.unwrap_or(0.0),
                Ask::Until(low) if story.signal[step] < low => 0.0,
                Ask::Until(_) => later
                    .get(step + FINE)
                    .map_or(f64::INFINITY, |wait| wait + 1.0),
            };
        }
        if !matches!(self.ask, Ask::Until(_)) {
            return vec![later];
        }
        let chances = later.iter().map(|&wait| f64::from(wait <= self.rows));
        let waits = later.iter().map(|wait| wait.min(self.rows) * self.row());
        vec![chances.collect(), waits.collect()]
    }

    /// The simple rule's answer: persistence, the log's mean or base rate, or a straight line that
    /// goes on with the `slope` for each row.
    pub fn rule(&self, answer: usize, signal: f64, slope: f64) -> f64 {
        match self.ask {
            Ask::Average => signal,
            Ask::Until(low) if signal < low.into() => [1.0, 0.0][answer],
            Ask::Until(low) if answer == 1 => {
                ((signal - f64::from(low)) / (-slope).max(1e-30)).min(self.rows) * self.row()
            }
            _ => self.usual[answer][0],
        }
    }

    pub fn spread(&self, answer: usize) -> f64 {
        self.usual[answer][1]
    }
}
