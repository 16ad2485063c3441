//! A 10 kΩ NTC thermistor from an ADC pin to ground, under a 10 kΩ resistor from the supply.
//!
//! micromath's logarithm and exponential are small, and far closer than one count. They need not
//! give the host's bits, since a reading is only an input to the model.

use micromath::F32;

/// The nRF51's ADC has ten bits, and here the supply is its reference.
const FULL_SCALE: f32 = 1023.0;
/// From the thermistor's data sheet: its B constant, and where it equals the resistor.
const BETA_KELVIN: f32 = 3950.0;
const NOMINAL_KELVIN: f32 = 298.15;
const FREEZING_KELVIN: f32 = 273.15;

/// The temperature, by 1/T = 1/T₀ + ln(R/R₀)/B. A wire that is shorted or open gives NaN, which
/// the model takes for a missing reading.
pub fn celsius(counts: u16) -> f32 {
    let counts = f32::from(counts);
    if counts <= 0.0 || counts >= FULL_SCALE {
        return f32::NAN;
    }
    let ratio = F32(counts / (FULL_SCALE - counts));
    1.0 / (1.0 / NOMINAL_KELVIN + ratio.ln().0 / BETA_KELVIN) - FREEZING_KELVIN
}

/// What the ADC would read at a temperature. Only the made-up sensors need this.
pub fn counts(celsius: f32) -> u16 {
    let kelvin = celsius + FREEZING_KELVIN;
    let ratio = F32(BETA_KELVIN * (1.0 / kelvin - 1.0 / NOMINAL_KELVIN))
        .exp()
        .0;
    (FULL_SCALE * ratio / (1.0 + ratio) + 0.5) as u16
}
