//! The code and the stack that a version-2 model takes on each chip.
//!
//! The figures are fitted to firmware built at opt-level `s`, with its start-up code and routines
//! for floating point. `boards/run test` holds each to between one and 1.2 times what it measures.

use serde::Serialize;
use tinytd::pipeline::{Feature, Stages};

/// Bounds, in bytes.
#[derive(Serialize)]
pub(super) struct Code {
    pub name: &'static str,
    /// To start the model, observe, and read its answers.
    pub bare_code_flash: usize,
    pub bare_stack: usize,
    /// With the self-test, checkpoints and the other calls too.
    pub code_flash: usize,
    pub stack: usize,
}

/// The code of each stage on a Cortex-M0: to predict, and more to learn.
const STAGES: [(u32, [usize; 2]); 15] = [
    (Stages::AVERAGES, [550, 500]),
    (Stages::REGRESSION, [0, 1600]),
    (Stages::LSTD, [0, 1700]),
    (Stages::CLOCK, [450, 0]),
    (Stages::PERIODS, [400, 0]),
    (Stages::feature(Feature::SINE), [480, 0]),
    (Stages::PROFILES, [1400, 200]),
    (Stages::DIRECTIONS, [580, 0]),
    (Stages::SUMS, [80, 0]),
    (Stages::PENDING, [0, 1000]),
    (Stages::WINDOWS, [220, 1200]),
    (Stages::INTERVALS, [490, 0]),
    (Stages::NETWORK, [500, 0]),
    (Stages::GRADIENT, [0, 1350]),
    (Stages::OFF_POLICY, [0, 430]),
];
/// The same for each kind of feature.
const FEATURE: usize = 65;

/// With any of these, the compiler may keep the whole view of the pipeline on the stack.
const DEEP: u32 = Stages::PENDING
    | Stages::NETWORK
    | Stages::LSTD
    | Stages::PERIODS
    | Stages::INTERVALS
    | Stages::DIRECTIONS;

/// With any of these, bare firmware may take this much of it on any chip.
const DEEPEST: u32 = Stages::WINDOWS | Stages::GRADIENT | Stages::PROFILES;
const DEEPEST_STACK: usize = 1240;

/// Each pair of figures is for bare firmware, and for firmware that makes every call.
struct Chip {
    name: &'static str,
    /// The code with no stage, and the size of a stage as a percentage of a Cortex-M0's.
    base: [usize; 2],
    percent: [usize; 2],
    stack: [usize; 2],
    /// The stack of bare firmware with none of the [`DEEP`] stages.
    plain_stack: usize,
}

const CHIPS: [Chip; 3] = [
    Chip {
        name: "Cortex-M0",
        base: [6600, 23500],
        percent: [107, 107],
        stack: [970, 1960],
        plain_stack: 660,
    },
    Chip {
        name: "Cortex-M4F",
        base: [6000, 24900],
        percent: [100, 105],
        stack: [630, 1890],
        plain_stack: 310,
    },
    Chip {
        name: "RV32IMAC",
        base: [9100, 26800],
        percent: [127, 127],
        stack: [800, 1810],
        plain_stack: 450,
    },
];

/// `readings` is the size of one observation, which firmware holds raw and converted, and the
/// self-test once more.
pub(super) fn of(stages: Stages, readings: usize) -> Vec<Code> {
    let learns = usize::from(stages.has(Stages::LEARNING));
    let used = STAGES.iter().filter(|&&(stage, _)| stages.has(stage));
    let kinds = (stages.0 as u16).count_ones() as usize;
    let size = FEATURE * kinds
        + used
            .map(|(_, [own, more])| own + learns * more)
            .sum::<usize>();
    let on = |chip: &Chip| {
        let code = [0, 1].map(|at| chip.base[at] + size * chip.percent[at] / 100);
        let bare_stack = match (stages.has(DEEPEST), stages.has(DEEP)) {
            (true, _) => DEEPEST_STACK,
            (_, true) => chip.stack[0],
            _ => chip.plain_stack,
        };
        Code {
            name: chip.name,
            bare_code_flash: code[0],
            bare_stack: bare_stack + 2 * readings,
            code_flash: code[1],
            stack: chip.stack[1] + 3 * readings,
        }
    };
    CHIPS.iter().map(on).collect()
}
