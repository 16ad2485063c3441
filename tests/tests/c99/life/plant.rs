//! Made-up plants, each with an input and a signal, on a grid finer than their logs.

use std::f64::consts::TAU;

use crate::designs::Dice;

/// Steps of the plant in one row of its log.
pub const FINE: usize = 8;
/// Rows in a day, for the plants that have one.
pub const DAY: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// The signal lags behind a saturating function of a wandering input.
    Lag,
    /// A heater that switches at random warms a room.
    Room,
    /// A load is high by day, and higher in cold weather.
    Works,
    /// A cell runs down under a load, and is charged.
    Cell,
}

#[derive(Clone, Debug)]
pub struct Plant {
    pub kind: Kind,
    /// The share of its way that the signal goes in a row.
    rate: f64,
    noise: f64,
    /// The zero and the unit of each sensor.
    sensors: [[f64; 2]; 2],
    step: usize,
    input: f64,
    signal: f64,
}

pub fn gauss(dice: &mut Dice) -> f64 {
    (0..4)
        .map(|_| f64::from(dice.between(-1.0, 1.0)))
        .sum::<f64>()
        * 0.75_f64.sqrt()
}

impl Plant {
    pub fn draw(kind: Kind, dice: &mut Dice) -> Self {
        let mut sensor =
            || dice.pick(&[[0.0, 1.0], [20.0, 4.0], [3700.0, 400.0], [101_325.0, 300.0]]);
        Self {
            kind,
            sensors: [sensor(), sensor()],
            rate: dice.between(0.04, 0.2).into(),
            noise: dice.between(0.003, 0.04).into(),
            step: 0,
            input: 0.0,
            signal: 0.5,
        }
    }

    /// Steps since a midnight.
    pub fn time(&self) -> usize {
        self.step
    }

    /// Takes one step, with `drive` times its usual stirring, and gives the input and the signal
    /// in units of their usual range.
    pub fn step(&mut self, drive: f64, dice: &mut Dice) -> [f64; 2] {
        let dt = 1.0 / FINE as f64;
        let wander = |input: f64, dice: &mut Dice| {
            input - 0.03 * dt * input + drive * 0.25 * dt.sqrt() * gauss(dice)
        };
        let phase = (self.step % (DAY * FINE)) as f64 / (DAY * FINE) as f64;
        self.step += 1;
        let target = match self.kind {
            Kind::Lag => {
                self.input = wander(self.input, dice);
                (3.0 * self.input).tanh()
            }
            Kind::Room => {
                let chance = 0.04
                    * dt
                    * if self.input == 0.0 {
                        drive * drive
                    } else {
                        1.0
                    };
                if f64::from(dice.between(0.0, 1.0)) < chance {
                    self.input = 1.0 - self.input;
                }
                self.input
            }
            Kind::Works => {
                self.input = wander(self.input, dice);
                drive * (4.0 * (TAU * phase).sin()).tanh() - 0.3 * self.input
            }
            Kind::Cell => {
                let load = |dice: &mut Dice| f64::from(dice.between(0.6, 1.4));
                self.input = match self.signal {
                    ..0.0 if self.input >= 0.0 => -2.0,
                    1.0.. if self.input < 0.0 => load(dice),
                    _ if self.input == 0.0 => load(dice),
                    _ => self.input,
                };
                self.signal -= 0.1 * self.rate * dt * drive * self.input;
                return [drive * self.input, self.signal];
            }
        };
        self.signal +=
            self.rate * dt * (target - self.signal) + drive * 0.005 * dt.sqrt() * gauss(dice);
        [self.input, self.signal]
    }

    /// What the sensors read for these `values`.
    pub fn read(&self, values: [f64; 2], dice: &mut Dice) -> [f32; 2] {
        // A switch is read without noise.
        let noises = [
            if self.kind == Kind::Room {
                0.0
            } else {
                self.noise
            },
            self.noise,
        ];
        [0, 1].map(|at| self.in_units(at, values[at] + noises[at] * gauss(dice)))
    }

    pub fn in_units(&self, sensor: usize, value: f64) -> f32 {
        let [zero, unit] = self.sensors[sensor];
        (zero + unit * value) as f32
    }
}
