//! Counts the instructions of each case's steps in QEMU, and prints a line for each side.
//!
//! The first argument is `learn`, to go on learning after the measured steps, or `once`. The second,
//! if there is one, is a part of the names of the cases to run.
#![no_std]
#![no_main]

use core::arch::asm;
use core::hint::black_box;

use semihosting::experimental::env;
use semihosting::println;
use tinytd_bench::{Case, LAPS, Meter, STATES, Subject};

board::entry!(main);

fn main() {
    let arguments = env::args::<128>().expect("QEMU gives the arguments");
    let mut arguments = (&arguments).map_while(Result::ok);
    clock::start();
    tinytd_bench::run(&mut Counter {
        learn: arguments.next() == Some("learn"),
        only: arguments.next().unwrap_or_default(),
        ticks_per_instruction: calibrate(),
        overhead: ticks(&mut Idle, 0),
    });
}

struct Counter<'a> {
    learn: bool,
    only: &'a str,
    ticks_per_instruction: f64,
    overhead: u32,
}

impl Meter for Counter<'_> {
    fn wants(&self, case: Case) -> bool {
        heapless::format!(64; "{case}").is_ok_and(|name| name.contains(self.only))
    }

    fn compare(&mut self, case: Case, ours: &mut dyn Subject, peers: impl Iterator<Item: Subject>) {
        self.count(case, "tinytd", ours);
        peers.for_each(|mut peer| self.count(case, case.peer(), &mut peer));
    }
}

impl Counter<'_> {
    fn count(&self, case: Case, side: &str, subject: &mut dyn Subject) {
        let (mut total, mut worst) = (0.0, 0.0);
        let steps = case.measured();
        for state in 0..steps {
            let ticks = ticks(subject, state).saturating_sub(self.overhead);
            let instructions = f64::from(ticks) / self.ticks_per_instruction;
            total += instructions;
            worst = instructions.max(worst);
        }
        let mean = total / steps as f64;
        if self.learn {
            (steps..LAPS * STATES).for_each(|state| subject.step(state));
            println!(
                "{case} {side} {steps} {mean:.1} {worst:.0} {}",
                subject.error()
            );
        } else {
            println!("{case} {side} {steps} {mean:.1} {worst:.0} -");
        }
    }
}

/// Does nothing, so that its cost is that of measuring.
struct Idle;

impl Subject for Idle {
    fn step(&mut self, _: usize) {}

    fn error(&mut self) -> f32 {
        1.0
    }
}

#[inline(never)]
fn ticks(subject: &mut dyn Subject, state: usize) -> u32 {
    let subject = black_box(subject);
    bench_begin();
    let start = clock::now();
    subject.step(state);
    let ticks = clock::since(start);
    bench_end();
    ticks
}

// The driver finds the steps in QEMU's trace by these two names. Their bodies differ, or the
// compiler would merge them.
#[unsafe(no_mangle)]
#[inline(never)]
fn bench_begin() {
    black_box(0);
}

#[unsafe(no_mangle)]
#[inline(never)]
fn bench_end() {
    black_box(1);
}

/// The clock's ticks for one instruction, from a loop of known length.
fn calibrate() -> f64 {
    const TURNS: u32 = 1_000_000;
    let start = clock::now();
    // SAFETY: the loop touches only its own register and the flags.
    unsafe {
        #[cfg(target_arch = "arm")]
        asm!("2: subs {0}, #1", "bne 2b", inout(reg) TURNS => _);
        #[cfg(target_arch = "riscv32")]
        asm!("2: addi {0}, {0}, -1", "bnez {0}, 2b", inout(reg) TURNS => _);
    }
    f64::from(clock::since(start)) / f64::from(2 * TURNS)
}

/// SysTick, which counts down through 24 bits. Under `-icount` it follows the instructions.
#[cfg(target_arch = "arm")]
mod clock {
    use board::cortex_m::Peripherals;
    use board::cortex_m::peripheral::SYST;
    use board::cortex_m::peripheral::syst::SystClkSource;

    const MASK: u32 = 0x00ff_ffff;

    pub fn start() {
        let mut timer = Peripherals::take().expect("taken once").SYST;
        timer.set_clock_source(SystClkSource::Core);
        timer.set_reload(MASK);
        timer.clear_current();
        timer.enable_counter();
    }

    pub fn now() -> u32 {
        SYST::get_current()
    }

    pub fn since(start: u32) -> u32 {
        start.wrapping_sub(now()) & MASK
    }
}

#[cfg(target_arch = "riscv32")]
mod clock {
    pub fn start() {}

    pub fn now() -> u32 {
        board::riscv::register::minstret::read() as u32
    }

    pub fn since(start: u32) -> u32 {
        now().wrapping_sub(start)
    }
}
