//! The export on emulated chips.

use std::fmt::Write;

use crate::designs::Model;
use crate::export::{Export, WARNINGS, assert_same};
use crate::script::Script;

/// A cross compiler, a memory map and the QEMU that runs the result.
pub struct Chip {
    compiler: &'static str,
    /// The start and the size of flash, then of RAM.
    pub memory: [u32; 4],
    qemu: &'static str,
}

pub const CORTEX_M0: Chip = Chip {
    compiler: "arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb --specs=nano.specs",
    memory: [0, 256 << 10, 0x2000_0000, 16 << 10],
    qemu: "qemu-system-arm -machine microbit",
};
const CORTEX_M4F: Chip = Chip {
    compiler: "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 --specs=nano.specs",
    memory: [0, 4 << 20, 0x2000_0000, 1 << 20],
    qemu: "qemu-system-arm -machine mps2-an386",
};
const RV32: Chip = Chip {
    compiler: "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 --specs=picolibc.specs",
    memory: [0x8000_0000, 4 << 20, 0x8040_0000, 1 << 20],
    qemu: "qemu-system-riscv32 -machine virt -bios none",
};
const RV32F: Chip = Chip {
    compiler: "riscv64-unknown-elf-gcc -march=rv32imafc -mabi=ilp32f --specs=picolibc.specs",
    ..RV32
};

impl Chip {
    /// Links `firmware.elf` from these flags and sources.
    pub fn build(&self, export: &Export, arguments: &str) {
        let names = ["flash_start", "flash_size", "ram_start", "ram_size"];
        let symbols = names.iter().zip(self.memory);
        let memory: String = symbols
            .map(|(name, at)| format!(",--defsym={name}={at}"))
            .collect();
        export.run(&format!(
            "{} {WARNINGS} {} -ffunction-sections -fdata-sections -nostartfiles \
             -Wl,--gc-sections{memory} -Tqemu.ld {arguments} qemu.c -o firmware.elf",
            self.compiler,
            export.flags(),
        ));
    }

    /// Runs that on a `script`, and gives its trace.
    pub fn play(&self, export: &Export, script: &Script) -> Vec<u32> {
        export.write_script(script);
        export.run(&format!(
            "timeout 120 {} -display none -monitor none -serial none \
             -semihosting-config enable=on,target=native -kernel firmware.elf",
            self.qemu
        ));
        export.read_trace()
    }

    pub fn check(&self, export: &Export, script: &Script, flags: &str, what: &str) {
        self.build(export, &format!("{flags} model/model.c player.c"));
        let what = format!("{what}, {} {flags}", self.compiler);
        assert_same(&what, &self.play(export, script), &export.expected(script));
    }
}

pub const BUILDS: [(&Chip, &str); 7] = [
    (&CORTEX_M0, "-Os"),
    (&CORTEX_M4F, "-O2"),
    (&RV32, "-Os"),
    (&CORTEX_M0, "-Os -flto"),
    (&CORTEX_M4F, "-O3 -flto -DFLUSH_SUBNORMALS"),
    (&CORTEX_M0, "-O2"),
    (&RV32F, "-O2"),
];

fn check_in_qemu(seeds: std::ops::Range<u64>) {
    for (seed, (chip, flags)) in seeds.zip(BUILDS.iter().cycle()) {
        let export = Export::of(&Model::random(seed), false);
        let script = Script::hostile(&export.model.design(), 1000, seed);
        chip.check(&export, &script, flags, &format!("seed {seed}"));
    }
}

#[test]
#[ignore = "needs cross compilers and QEMU"]
fn chip_cortex_m_and_risc_v_give_the_cores_bits() {
    check_in_qemu(1000..1007);
}

#[test]
#[ignore = "long"]
fn long_cortex_m_and_risc_v_give_the_cores_bits() {
    check_in_qemu(1007..1077);
}

/// Random models whose state leaves an ATmega328P room for the player and its stack.
fn small_models() -> impl Iterator<Item = (u64, Model)> {
    let models = (2000..).map(|seed| (seed, Model::random(seed)));
    models.filter(|(_, model)| model.state.len() + model.design().layout().history.len() < 380)
}

fn check_on_avr(models: impl Iterator<Item = (u64, Model)>) {
    for (seed, model) in models {
        let export = Export::of(&model, false);
        let script = Script::hostile(&model.design(), 200, seed);
        let mut words = String::new();
        for word in script.words(&export.model) {
            writeln!(words, "{word}ul,").unwrap();
        }
        export.scratch.write("script.h", words);
        export.run(&format!(
            "avr-gcc -mmcu=atmega328p -std=gnu99 -Os -Wall -Wextra -Werror {} \
             model/model.c player.c avr.c -o firmware.elf",
            export.flags()
        ));
        let printed = export.run("timeout 120 simavr -m atmega328p -f 16000000 firmware.elf");
        let words = printed.split('=').skip(1);
        let trace: Vec<_> =
            (words.map(|word| u32::from_str_radix(&word[..8], 16).unwrap())).collect();
        assert_same(&format!("seed {seed}"), &trace, &export.expected(&script));
    }
}

#[test]
#[ignore = "needs avr-gcc and simavr"]
fn chip_avr_gives_the_cores_bits() {
    check_on_avr(small_models().take(3));
}

#[test]
#[ignore = "long"]
fn long_avr_gives_the_cores_bits() {
    check_on_avr(small_models().skip(3).take(30));
}
