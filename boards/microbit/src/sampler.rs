//! Reads the sensors in a timer interrupt, and queues the samples for the main loop.

use core::cell::RefCell;

use cortex_m::peripheral::NVIC;
use critical_section::Mutex;
use heapless::Deque;
use nrf51_pac::{Interrupt, TIMER0, interrupt};

use crate::model::Readings;
use crate::sensors::Sensors;

const PERIOD_MS: u32 = 100;

/// One reading of the sensors.
pub struct Sample {
    pub readings: Readings,
    /// When it was taken. The clock may wrap.
    pub millis: u32,
    /// How many samples just before this one found the queue full.
    pub lost: u32,
}

struct Sampler {
    timer: TIMER0,
    sensors: Sensors,
    queue: Deque<Sample, 4>,
    millis: u32,
    lost: u32,
}

static SAMPLER: Mutex<RefCell<Option<Sampler>>> = Mutex::new(RefCell::new(None));

/// Starts sampling.
pub fn start(timer: TIMER0, sensors: Sensors) {
    timer.bitmode.write(|w| w.bitmode()._32bit());
    // SAFETY: 4 is a valid prescaler, which gives 1 MHz, and any count is a valid one to compare.
    timer.prescaler.write(|w| unsafe { w.prescaler().bits(4) });
    timer.cc[0].write(|w| unsafe { w.bits(PERIOD_MS * 1000) });
    timer.shorts.write(|w| w.compare0_clear().enabled());
    timer.intenset.write(|w| w.compare0().set());
    // SAFETY: 1 is the value that starts a task.
    timer.tasks_start.write(|w| unsafe { w.bits(1) });

    let sampler = Sampler {
        timer,
        sensors,
        queue: Deque::new(),
        millis: 0,
        lost: 0,
    };
    critical_section::with(|cs| SAMPLER.replace(cs, Some(sampler)));
    // SAFETY: the handler's data is in place, and no critical section relies on this mask.
    unsafe { NVIC::unmask(Interrupt::TIMER0) };
}

/// Sleeps until there is a sample, and takes it.
pub fn next() -> Sample {
    loop {
        let sample = critical_section::with(|cs| {
            let sample = SAMPLER.borrow_ref_mut(cs).as_mut()?.queue.pop_front();
            if sample.is_none() {
                // A masked interrupt still ends the sleep, so none can slip in before it.
                cortex_m::asm::wfi();
            }
            sample
        });
        if let Some(sample) = sample {
            return sample;
        }
    }
}

impl Sampler {
    fn tick(&mut self) {
        self.timer.events_compare[0].reset();
        self.millis = self.millis.wrapping_add(PERIOD_MS);
        let sample = Sample {
            readings: self.sensors.read(),
            millis: self.millis,
            lost: self.lost,
        };
        self.lost = match self.queue.push_back(sample) {
            Ok(()) => 0,
            Err(_) => self.lost.saturating_add(1),
        };
    }
}

#[interrupt]
fn TIMER0() {
    critical_section::with(|cs| {
        if let Some(sampler) = SAMPLER.borrow_ref_mut(cs).as_mut() {
            sampler.tick();
        }
    });
}
