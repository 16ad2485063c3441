//! What the templates need to know of the papers' network.

use serde::Serialize;
use tinytd::Shape;
use tinytd::pipeline::Neural;

const METHODS: [&str; 6] = ["TD", "GTD", "PAIRS", "Q", "MINIMAX", "MAXIMIN"];
const ENCODINGS: [&str; 4] = ["SCALED", "UNIT", "GRID", "TABLE"];

/// What decides its code.
#[derive(Serialize)]
pub(super) struct Kind {
    pub method: &'static str,
    encoding: &'static str,
    activation: &'static str,
    pub depth: u8,
    actions: u32,
    controls: bool,
    is_game: bool,
    /// Whether its steps are projected.
    ball: bool,
    /// Whether few of its inputs are zero.
    dense: bool,
    /// The rows that the assembly for a ReLU layer updates at a time, or zero if it does not suit.
    block_rows: usize,
}

impl Kind {
    pub fn of(neural: &Neural) -> Self {
        let dense = neural.actions == 1 && neural.encoding != Neural::GRID;
        let Shape { inputs, width, .. } = neural.shape();
        // It holds an even number of rows in registers, and a load reaches across two of 256 weights.
        let rows = if dense {
            inputs / inputs.div_ceil(16)
        } else {
            inputs.min(2)
        };
        let suits = width.is_multiple_of(2) && (8..=256).contains(&width);
        Self {
            dense,
            block_rows: if suits { rows / 2 * 2 } else { 0 },
            method: METHODS[usize::from(neural.method)],
            encoding: ENCODINGS[usize::from(neural.encoding)],
            activation: neural.activation().name(),
            depth: neural.depth,
            actions: neural.actions,
            controls: neural.controls(),
            is_game: matches!(neural.method, Neural::MINIMAX | Neural::MAXIMIN),
            ball: neural.radius.is_finite(),
        }
    }
}

/// The macros of its sizes. `SHOWN` is the length of x, and `MOVES` the actions of the player itself.
pub(super) fn sizes(neural: &Neural) -> [(&'static str, usize); 9] {
    let (shape, actions) = (neural.shape(), neural.actions as usize);
    [
        ("WIDTH", shape.width),
        ("DEPTH", shape.depth),
        ("BLOCK", neural.block as usize),
        ("SHOWN", shape.inputs),
        ("WEIGHTS", shape.weights()),
        ("TAPE", (2 * shape.depth - 1) * shape.width),
        ("ACTIONS", actions),
        ("REPLIES", neural.replies.into()),
        ("MOVES", actions / usize::from(neural.replies)),
    ]
}
