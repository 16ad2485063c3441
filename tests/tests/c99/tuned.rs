//! The kernels in assembly give the bits of the plain C and of the core, under GCC and Clang.

use tinytd::pipeline::{Design, Feature, Head, Horizon, Input, Neural, Settings};
use tinytd::{Activation, LearnerConfig, Schedule, Shape};

use crate::chips::{CORTEX_M0, CORTEX_M4F, Chip, RV32};
use crate::designs::{Dice, Model};
use crate::export::{Export, WARNINGS, assert_same};
use crate::script::Script;

/// A chip, Clang's name for it, and a word that only its assembly has.
struct Tuned(&'static Chip, &'static str, &'static str);

const M4F: Tuned = Tuned(
    &CORTEX_M4F,
    "--target=thumbv7em-none-eabihf -mcpu=cortex-m4 -fshort-enums",
    "fpu_",
);
const M0: Tuned = Tuned(
    &CORTEX_M0,
    "--target=thumbv6m-none-eabi -fshort-enums",
    "rors r1, r2",
);
const RISC_V: Tuned = Tuned(&RV32, "--target=riscv32 -march=rv32imac", "mulhu t1");

/// The ways to build the assembly.
#[derive(Clone, Copy, Debug)]
enum By {
    Gcc(&'static str),
    Clang(&'static str),
}

fn check(model: &Model, Tuned(chip, target, mark): &Tuned, builds: &[By]) {
    let export = Export::of(model, false);
    let script = Script::hostile(&export.model.design(), 150, 0);
    let has_assembly = |flags| {
        chip.compile(&export, &format!("-E {flags} model/model.c -o model.i"));
        export.scratch.read("model.i").contains(mark)
    };
    assert!(has_assembly("-O2") && !has_assembly("-O2 -DTINYTD_PLAIN"));

    chip.build(&export, "-O1 -DTINYTD_PLAIN model/model.c player.c");
    let plain = chip.play(&export, &script);
    assert_same(
        &format!("plain, {target}"),
        &plain,
        &export.expected(&script),
    );
    for &by in builds {
        match by {
            By::Gcc(flags) => chip.build(&export, &format!("{flags} model/model.c player.c")),
            By::Clang(flags) => {
                export.run(&format!(
                    "clang {target} {flags} {WARNINGS} -ffreestanding -c model/model.c"
                ));
                chip.build(&export, "-O1 model.o player.c -Wl,-z,noexecstack");
            }
        }
        assert_same(
            &format!("{by:?}, {target}"),
            &chip.play(&export, &script),
            &plain,
        );
    }
}

/// The papers' network of this `shape` on as many readings, for a sum of rewards.
fn network(shape: Shape, activation: Activation, method: u8, radius: f32) -> Model {
    let dice = &mut Dice::new(shape.weights() as u64);
    let settings = Settings {
        flags: Settings::PAPERS,
        penalty: 1.0,
        ..Settings::default()
    };
    let input = Input {
        spread: 1.0,
        familiar: [-3.0, 3.0],
        fence: [-1e4, 1e4],
        ..Input::default()
    };
    let level = |source| Feature {
        kind: Feature::LEVEL,
        source,
        gain: 1.0,
        ..Feature::default()
    };
    let horizons = [Horizon {
        length: 0.2,
        ..Horizon::default()
    }];
    let heads = [Head {
        kind: Head::SUM,
        gain: 1.0,
        bounds: [-99.0, 99.0],
        recency: 0.2,
        ..Head::default()
    }];
    let mut config = LearnerConfig::td(shape);
    (config.activation, config.radius) = (activation, radius);
    config.schedule = Schedule::constant(0.1);
    let neural = [Neural {
        method,
        span: 1 + shape.inputs as u16 % 2,
        largest_step: 0.5,
        ..Neural::of(&config, dice.below(shape.width + 1).into())
    }];
    // Some sums are then far enough out for the fast activations to clamp them.
    let origin = Vec::from_iter((0..shape.weights()).map(|_| dice.between(-2.0, 2.0).powi(3)));
    let inputs = vec![input; shape.inputs];
    let features = Vec::from_iter((0..shape.inputs as u16).map(level));

    let mut design = Design::EMPTY;
    (design.settings, design.inputs, design.features) = (&settings, &inputs, &features);
    (design.horizons, design.heads) = (&horizons, &heads);
    (design.neural, design.origin) = (&neural, &origin);
    let mut model = Model {
        words: design.words().collect(),
        state: vec![0; design.layout().words],
    };
    model.pipeline().start();
    model
}

fn td(inputs: usize, width: usize, activation: Activation) -> Model {
    network(Shape::new(inputs, width, 1), activation, Neural::TD, 0.5)
}

#[test]
#[ignore = "needs cross compilers, Clang and QEMU"]
fn chip_the_assembly_gives_the_plain_bits() {
    let both = [By::Gcc("-O2"), By::Clang("-O2")];
    check(
        &Model::linear(26),
        &M4F,
        &[both[0], both[1], By::Gcc("-Os")],
    );
    check(&td(19, 48, Activation::Relu), &M4F, &both);
    check(&td(6, 32, Activation::FastTanh), &M4F, &both);
    check(&Model::linear(9), &M0, &both);
    check(&Model::linear(9), &RISC_V, &both);
}

#[test]
#[ignore = "long"]
fn long_the_assembly_gives_the_plain_bits_at_each_edge_of_its_tiles() {
    let gtd = |activation| network(Shape::new(5, 16, 2), activation, Neural::GTD, 0.5);
    let models = [1, 2, 8, 27, 41].map(Model::linear).into_iter().chain([
        td(1, 8, Activation::Relu),
        td(4, 10, Activation::Relu),
        td(16, 64, Activation::Relu),
        td(7, 50, Activation::Relu),
        td(3, 256, Activation::Relu),
        td(33, 17, Activation::FastElu),
        td(8, 16, Activation::FastSigmoid),
        gtd(Activation::Relu),
        gtd(Activation::FastTanh),
    ]);
    let builds = [
        By::Gcc("-O0"),
        By::Gcc("-O3 -flto"),
        By::Clang("-Os"),
        By::Gcc("-Os"),
        By::Clang("-O0"),
    ];
    for (turn, model) in models.enumerate() {
        let other = builds[turn % builds.len()];
        check(&model, &M4F, &[By::Gcc("-O2"), other]);
        check(&model, [&M0, &RISC_V][turn % 2], &[other]);
    }
}
