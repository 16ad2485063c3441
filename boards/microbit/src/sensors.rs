//! A stand-in for real sensors, since QEMU emulates none: a heater that warms a block of metal,
//! and a thermistor on the ADC that lags behind it. Replace this file with your own drivers.

use crate::model::Readings;
use crate::thermistor;

const ROOM_CELSIUS: f32 = 21.0;

pub struct Sensors {
    noise: u32,
    power: f32,
    block: f32,
    thermometer: f32,
}

impl Sensors {
    pub fn new() -> Self {
        Self {
            noise: 1,
            power: 50.0,
            block: ROOM_CELSIUS,
            thermometer: ROOM_CELSIUS,
        }
    }

    /// Moves on a tenth of a second.
    pub fn read(&mut self) -> Readings {
        if self.uniform() < 0.03 {
            self.power = 100.0 * self.uniform();
        }
        self.block += 0.05 * (ROOM_CELSIUS + 0.4 * self.power - self.block);
        self.thermometer += 0.05 * (self.block - self.thermometer);
        let counts = thermistor::counts(self.thermometer + 0.1 * (self.uniform() - 0.5));
        Readings {
            power: self.power,
            temperature: thermistor::celsius(counts),
        }
    }

    /// A number in [0, 1), by xorshift.
    fn uniform(&mut self) -> f32 {
        self.noise ^= self.noise << 13;
        self.noise ^= self.noise >> 17;
        self.noise ^= self.noise << 5;
        (self.noise >> 8) as f32 / (1 << 24) as f32
    }
}
