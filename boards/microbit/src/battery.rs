//! A stand-in for real sensors, since QEMU emulates none: the small cell of a toy drone, which is
//! flown until it is flat and then recharged. Replace this file with your own drivers.

use crate::cell::Readings;

const CAPACITY_AMP_SECONDS: f32 = 540.0;
const OHMS: f32 = 0.06;
/// The drone lands once its charge is down to this share.
const RESERVE: f32 = 0.02;

pub struct Battery {
    noise: u32,
    charge: f32,
    demand: f32,
}

impl Battery {
    pub fn new() -> Self {
        Self {
            noise: 7,
            charge: 1.0,
            demand: 2.0,
        }
    }

    /// Moves on a second. Once the drone has landed it gives nothing, and is recharged.
    pub fn read(&mut self) -> Option<Readings> {
        if self.charge < RESERVE {
            self.charge = 1.0;
            return None;
        }
        if self.uniform() < 0.05 {
            self.demand = 1.5 + self.uniform();
        }
        let current = self.demand + 0.2 * (self.uniform() - 0.5);
        self.charge -= current / CAPACITY_AMP_SECONDS;
        let open = 3.6 + 0.6 * self.charge - 0.03 / (self.charge + 0.05);
        Some(Readings {
            current,
            voltage: open - OHMS * current + 0.01 * (self.uniform() - 0.5),
        })
    }

    /// A number in [0, 1), by xorshift.
    fn uniform(&mut self) -> f32 {
        self.noise ^= self.noise << 13;
        self.noise ^= self.noise >> 17;
        self.noise ^= self.noise << 5;
        (self.noise >> 8) as f32 / (1 << 24) as f32
    }
}
