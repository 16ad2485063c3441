//! The export on emulated chips.

use std::fmt::Write;

use crate::designs::Model;
use crate::export::{Export, WARNINGS, assert_same};
use crate::fitted::{Log, SIX_ANSWERS};
use crate::library::{rich, small};
use crate::script::Script;

/// With these, the linker drops the calls that firmware does not make.
const SECTIONS: &str = "-ffunction-sections -fdata-sections";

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
/// An instruction takes 64 ns on it, and a tick of its timer 62.5. It has RAM for any model.
pub const TIMED_M0: Chip = Chip {
    memory: [0, 256 << 10, 0x2000_0000, 256 << 10],
    qemu: "qemu-system-arm -machine microbit -icount shift=6 -global nrf51-soc.sram-size=262144",
    ..CORTEX_M0
};
pub const CORTEX_M4F: Chip = Chip {
    compiler: "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 --specs=nano.specs",
    memory: [0, 4 << 20, 0x2000_0000, 1 << 20],
    qemu: "qemu-system-arm -machine mps2-an386",
};
pub const RV32: Chip = Chip {
    compiler: "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 --specs=picolibc.specs",
    memory: [0x8000_0000, 4 << 20, 0x8040_0000, 1 << 20],
    qemu: "qemu-system-riscv32 -machine virt -bios none",
};
const RV32F: Chip = Chip {
    compiler: "riscv64-unknown-elf-gcc -march=rv32imafc -mabi=ilp32f --specs=picolibc.specs",
    ..RV32
};

impl Chip {
    /// Makes an object file of each source.
    pub fn compile(&self, export: &Export, arguments: &str) {
        export.run(&format!("{} {SECTIONS} -c {arguments}", self.compiler));
    }

    /// Links `firmware.elf` from these flags and sources.
    pub fn build(&self, export: &Export, arguments: &str) {
        let names = ["flash_start", "flash_size", "ram_start", "ram_size"];
        let symbols = names.iter().zip(self.memory);
        let memory: String = symbols
            .map(|(name, at)| format!(",--defsym={name}={at}"))
            .collect();
        export.run(&format!(
            "{} {WARNINGS} {} {SECTIONS} -nostartfiles \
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

#[test]
#[ignore = "needs cross compilers and QEMU"]
fn chip_two_models_link_pass_their_self_tests_and_keep_to_their_names() {
    let export = rich();
    export
        .scratch
        .write("other.tinytd", small().model.to_bytes());
    export.scratch.run(&[
        "export",
        "other.tinytd",
        "--c99",
        "other",
        "--name",
        "other",
    ]);
    let plain = [&CORTEX_M0, &CORTEX_M4F, &RV32].map(|chip| [(chip, "-Os"), (chip, "-Ofast")]);
    let merged = [(&CORTEX_M0, "-Os -flto"), (&CORTEX_M4F, "-Ofast -flto")];
    for (chip, flags) in plain.into_iter().flatten().chain(merged) {
        let what = format!("{} {flags}", chip.compiler);
        for name in ["model", "other"] {
            chip.compile(
                &export,
                &format!("{flags} {WARNINGS} {name}/{name}.c {name}/{name}_store.c"),
            );
            let nm = chip.compiler.split(' ').next().unwrap().to_owned() + "-nm";
            let symbols = export.run(&format!("{nm} -gj --defined-only {name}.o {name}_store.o"));
            assert!(
                symbols.contains("_store_save") && symbols.lines().all(|it| it.starts_with(name)),
                "{what}: {symbols}"
            );
        }
        chip.build(&export, &format!("{flags} -Iother model.o other.o pair.c"));
        assert_eq!(
            chip.play(&export, &Script(Vec::new())),
            [0, 0, 2.25_f32.to_bits()],
            "{what}"
        );
        if chip.compiler == CORTEX_M0.compiler {
            // The firmware multiplies with GCC's routine, and the models with their own if they can.
            let symbols = export.run("arm-none-eabi-nm firmware.elf");
            let own = symbols.matches("soft_multiply").count();
            assert!(
                symbols.contains("T __aeabi_fmul") && own == if flags == "-Os" { 2 } else { 0 },
                "{what}"
            );
            assert_eq!(symbols.contains("__aeabi_fdiv"), own == 0, "{what}");
        }
    }
}

#[test]
#[ignore = "needs cross compilers and QEMU"]
fn chip_a_save_or_a_restore_takes_under_40_instructions_a_byte() {
    let export = Export::of(&Model::linear(20), false);
    let chip = TIMED_M0;
    chip.build(&export, "-Os model/model.c model/model_store.c timing.c");
    let trace = chip.play(&export, &Script(Vec::new()));
    assert_eq!(trace.len(), 3 * 12);
    for &[status, bytes, ticks] in trace.as_chunks().0 {
        let each = f64::from(ticks) * 62.5 / 64.0 / f64::from(bytes);
        println!("{bytes} bytes, {each:.1} instructions each");
        assert!(status == 0 && (8.0..40.0).contains(&each), "{trace:?}");
    }
}

/// Builds `firmware.elf` for an ATmega328P.
fn avr_gcc(export: &Export, arguments: &str) -> String {
    let flags = export.flags();
    format!(
        "avr-gcc -mmcu=atmega328p -std=gnu99 -Wall -Wextra -Werror {SECTIONS} -Wl,--gc-sections {flags} {arguments} model/model.c avr.c -o firmware.elf"
    )
}

#[test]
#[ignore = "needs avr-gcc"]
fn chip_an_atmega_takes_the_flash_that_is_printed() {
    for question in ["--signal volts --gamma 0.9", SIX_ANSWERS] {
        let (export, _) = Log::cell(1200).fit_words(&format!("{question} --ram 1800"));
        // These calls, and all that they reach, stay in the image.
        let calls = ["self_test", "init", "observe", "gap", "terminate"];
        let kept = calls.map(|call| format!(",-u,model_{call}")).concat();
        export
            .scratch
            .write("main.c", "int main(void) { return 0; }");
        export.run(&format!(
            "avr-gcc -mmcu=atmega328p -std=gnu99 -Os {SECTIONS} -Wl,--gc-sections{kept} model/model.c main.c -o firmware.elf"
        ));
        let table = export.run("avr-size firmware.elf");
        let measured = table
            .split_whitespace()
            .find_map(|it| it.parse::<f64>().ok());
        let printed = export.summary["bytes"]["atmega"]["flash"].as_f64().unwrap();
        let ratio = printed / measured.unwrap();
        assert!((1.0..=1.25).contains(&ratio), "{question}: {ratio}");
    }
}

fn play_on_avr(export: &Export, part: &str) -> Vec<u32> {
    let printed = export.run(&format!(
        "timeout 120 simavr -m {part} -f 16000000 firmware.elf"
    ));
    let words = printed.split('=').skip(1);
    (words.map(|word| u32::from_str_radix(&word[..8], 16).unwrap())).collect()
}

#[test]
#[ignore = "needs avr-gcc and simavr"]
fn chip_an_unos_eeprom_keeps_the_model_or_stops_the_build() {
    let (fits, too_large) = (
        Log::cell(600)
            .fit_words("--signal volts --gamma 0.9 --ram 1100")
            .0,
        Export::of(&Model::linear(20), false),
    );
    for (export, call) in [(&fits, "model_write"), (&too_large, "model_write_state")] {
        export.scratch.write("script.h", "0");
        let build = export.attempt(&avr_gcc(
            export,
            &format!("-Os -flto -DWRITE={call} eeprom.c"),
        ));
        let message = String::from_utf8_lossy(&build.stderr);
        assert!(
            !build.status.success() && message.contains("EEPROM holds"),
            "{message}"
        );
    }
    fits.run(&avr_gcc(
        &fits,
        "-Os -DWRITE=model_write -DMODEL_NOT_IN_EEPROM eeprom.c",
    ));
    fits.run(&avr_gcc(
        &fits,
        "-Os -flto -DWRITE=model_write_state eeprom.c",
    ));
    assert_eq!(play_on_avr(&fits, "atmega328p"), [0, 0, 77]);
}

#[test]
#[ignore = "needs avr-gcc and simavr"]
fn chip_two_models_pass_their_self_tests_on_an_avr() {
    let export = small();
    export.scratch.run(&[
        "export",
        "model.tinytd",
        "--c99",
        "other",
        "--name",
        "other",
        "--frozen",
    ]);
    export.scratch.write("script.h", "0");
    for flags in ["-Os", "-Ofast"] {
        // An ATmega328P has too little flash for two models that are built for speed.
        let build = avr_gcc(&export, &format!("{flags} -Iother other/other.c pair.c"));
        export.run(&build.replace("atmega328p", "atmega644p"));
        assert_eq!(
            play_on_avr(&export, "atmega644p"),
            [0, 0, 2.25_f32.to_bits()],
            "{flags}"
        );
    }
}

/// Random models whose state leaves an ATmega328P room for the player and its stack.
fn small_models() -> impl Iterator<Item = (u64, Model)> {
    let models = (2000..).map(|seed| (seed, Model::random(seed)));
    models.filter(|(_, model)| model.state.len() + model.design().layout().history.len() < 380)
}

pub fn check_on_avr(models: impl Iterator<Item = (u64, Model)>) {
    for (seed, model) in models {
        let export = Export::of(&model, false);
        let script = Script::hostile(&model.design(), 200, seed);
        let mut words = String::new();
        for word in script.words(&export.model) {
            writeln!(words, "{word}ul,").unwrap();
        }
        export.scratch.write("script.h", words);
        export.run(&avr_gcc(
            &export,
            "-Os -DMODEL_NOT_IN_EEPROM model/model_store.c player.c",
        ));
        let trace = play_on_avr(&export, "atmega328p");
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

#[test]
#[ignore = "needs Arduino's builder and simavr"]
fn chip_the_sketch_learns_on_an_arduino_uno() {
    let export = Log::cell(2000)
        .fit_words("--signal volts --gamma 0.9 --ram 1400")
        .0;
    let path = |name| export.scratch.path(name).display().to_string();
    export.run("mkdir build libraries");
    export.run("mv model libraries");
    // simavr stops at a sleep that nothing can end. Before it, the sketch prints its unused RAM.
    let sketch = "libraries/model/examples/Predict/Predict.ino";
    let stop = "if (row == 100) {
        extern uint8_t __heap_start;
        uint8_t *end = &__heap_start;
        while (*end == 0) end++;
        Serial.print(F(\"unused \"));
        Serial.println(end - &__heap_start);
        Serial.flush();
        cli();
        asm(\"sleep\");
    }";
    let stopping = export.scratch.read(sketch).replace("delay(10);", stop);
    export.scratch.write(sketch, stopping);
    export.run(&format!(
        "arduino-builder -hardware /usr/share/arduino/hardware -tools /usr/share/arduino-builder \
         -hardware /usr/share/arduino-builder -fqbn arduino:avr:uno -libraries {} -build-path {} \
         -prefs compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__ {sketch}",
        path("libraries"),
        path("build"),
    ));
    let printed = export.run("timeout 120 simavr -m atmega328p -f 16000000 build/Predict.ino.elf");
    let last = |label| {
        let (_, after) = printed.rsplit_once(label).expect(&printed);
        after
            .split([',', '.'])
            .next()
            .unwrap()
            .parse::<u32>()
            .unwrap()
    };
    let before = export.model.clone().pipeline().counters().updates;
    assert!(printed.contains("self-test passed"), "{printed}");
    assert_eq!(last("updates "), before + 99);
    println!(
        "{}; {} bytes of RAM unused",
        export.summary,
        last("unused ")
    );
    assert!(last("unused ") > 64);
}
