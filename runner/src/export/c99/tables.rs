//! A design's records as C initialisers, in the order of their fields.

use serde::Serialize;
use tinytd::pipeline::{
    Code, Controller, Design, Dynamics, Ending, Feature, FeatureKind, Grid, Head, HeadKind,
    Horizon, HorizonKind, Input, Neural, Outlook, Period, Profile, Settings, Term, Test,
};

use super::uses::KINDS;

const HORIZON_KINDS: [&str; 5] = ["DISCOUNT", "END", "AT_MOST", "AT_LEAST", "MOMENT"];
const HEAD_KINDS: [&str; 4] = ["HEAD_AVERAGE", "HEAD_SUM", "HEAD_CHANCE", "HEAD_TIME"];
/// What stands for infinity, which C99 has no literal for.
pub(super) const UNBOUNDED: &str = "UNBOUNDED";
/// Initialisers are wrapped at this many characters, beside their indent.
const WIDTH: usize = 88;

/// One array in the design.
#[derive(Serialize)]
pub(super) struct Table {
    name: &'static str,
    declaration: String,
    pub rows: Vec<String>,
}

/// A value as C source.
pub(super) trait Literal {
    fn literal(&self) -> String;
}

impl Literal for f32 {
    /// The shortest decimal that gives the same bits.
    fn literal(&self) -> String {
        match *self {
            f32::INFINITY => UNBOUNDED.into(),
            f32::NEG_INFINITY => format!("-{UNBOUNDED}"),
            value => format!("{value:?}f"),
        }
    }
}

impl Literal for u32 {
    fn literal(&self) -> String {
        format!("{self}u")
    }
}

impl Literal for u16 {
    fn literal(&self) -> String {
        self.to_string()
    }
}

impl Literal for FeatureKind {
    fn literal(&self) -> String {
        KINDS[usize::from(self.0)].into()
    }
}

impl Literal for HorizonKind {
    fn literal(&self) -> String {
        HORIZON_KINDS[usize::from(self.0)].into()
    }
}

impl Literal for HeadKind {
    fn literal(&self) -> String {
        HEAD_KINDS[usize::from(self.0)].into()
    }
}

impl Literal for u8 {
    fn literal(&self) -> String {
        self.to_string()
    }
}

impl<T: Literal> Literal for [T] {
    fn literal(&self) -> String {
        braces(self.iter().map(T::literal))
    }
}

/// The names and literals of a record's fields. The pattern has no `..`, so a field that is added to
/// the core stops the build here.
macro_rules! fields {
    ($record:expr, $type:ident { $($field:ident),* }) => {{
        let $type { $($field),* } = $record;
        vec![$((stringify!($field), $field.literal())),*]
    }};
}

type Fields = Vec<(&'static str, String)>;

pub(super) fn settings(settings: &Settings) -> Fields {
    fields!(
        settings,
        Settings {
            solved,
            units,
            pending,
            renewal,
            flags,
            longest_step,
            usual_steps,
            forgetting,
            penalty,
            trace_decay,
            step_size,
            adaptation,
            stride,
            stride_rows,
            miss_rate
        }
    )
}

/// The tables that are not empty.
pub(super) fn tables(design: &Design<'_>) -> Vec<Table> {
    let input = |input: &Input| {
        fields!(
            input,
            Input {
                centre,
                spread,
                familiar,
                fence,
                turn,
                patience
            }
        )
    };
    let feature = |feature: &Feature| {
        fields!(
            feature,
            Feature {
                kind,
                source,
                parameter,
                centre,
                gain
            }
        )
    };
    let period = |period: &Period| fields!(period, Period { length, timed });
    let profile = |profile: &Profile| {
        fields!(
            profile,
            Profile {
                input,
                period,
                start,
                bins,
                rate
            }
        )
    };
    let horizon = |horizon: &Horizon| {
        fields!(
            horizon,
            Horizon {
                kind,
                timed,
                length,
                input,
                threshold
            }
        )
    };
    let units = usize::from(design.settings.units);
    let width = design.features.len() + units;
    let units_of_papers = design.neural.first().map_or(0, |it| it.width as usize);
    let tables = [
        Table {
            declaration: "Neural neural".into(),
            rows: design.neural.iter().flat_map(neural).collect(),
            name: "neural",
        },
        records("Dynamics", "dynamics", design.dynamics, dynamics),
        Table {
            declaration: "Controller controller".into(),
            rows: design.controller.iter().flat_map(controller).collect(),
            name: "controller",
        },
        records("Input", "inputs", design.inputs, input),
        records("Feature", "features", design.features, feature),
        records("Period", "periods", design.periods, period),
        records("Profile", "profiles", design.profiles, profile),
        records("Horizon", "horizons", design.horizons, horizon),
        records("Head", "heads", design.heads, head),
        weights("hidden", "[FEATURES][UNITS]", design.hidden, units),
        weights("output", "[HEADS][FEATURES + UNITS]", design.output, width),
        weights(
            "clockless",
            "[HEADS][FEATURES + UNITS]",
            design.clockless,
            width,
        ),
        records("Code", "codes", design.codes, |code| {
            fields!(code, Code { input, value })
        }),
        flat("origin", design.origin, units_of_papers),
        flat("table", design.table, design.table.len()),
        records("Test", "tests", design.tests, |test| {
            fields!(
                test,
                Test {
                    against,
                    lasting,
                    remote,
                    span,
                    faith
                }
            )
        }),
        records("Term", "terms", design.terms, |term| {
            fields!(
                term,
                Term {
                    source,
                    other,
                    keep
                }
            )
        }),
        records("Outlook", "outlooks", design.outlooks, outlook),
        records("Grid", "grids", design.grids, |grid| {
            fields!(
                grid,
                Grid {
                    features,
                    knots,
                    start
                }
            )
        }),
        records("Ending", "endings", design.endings, |ending| {
            fields!(ending, Ending { input, range })
        }),
    ];
    let tables = tables.into_iter();
    tables.filter(|table| !table.rows.is_empty()).collect()
}

/// The fields, one to a row.
fn neural(neural: &Neural) -> impl Iterator<Item = String> {
    let fields = fields!(
        neural,
        Neural {
            method,
            encoding,
            activation,
            depth,
            width,
            positive_units,
            block,
            cells,
            actions,
            replies,
            span,
            input_scale,
            layer_scale,
            output_scale,
            step_size,
            largest_step,
            radius,
            regulariser
        }
    );
    (fields.into_iter()).map(|(name, value)| format!("{value} /* {name} */"))
}

fn dynamics(dynamics: &Dynamics) -> Fields {
    fields!(
        dynamics,
        Dynamics {
            actions,
            responses,
            levels,
            linear,
            terms,
            unused,
            step,
            row,
            forgetting,
            penalty
        }
    )
}

fn outlook(outlook: &Outlook) -> Fields {
    fields!(
        outlook,
        Outlook {
            response,
            steps,
            first,
            keep,
            errors
        }
    )
}

fn controller(controller: &Controller) -> impl Iterator<Item = String> {
    let fields = fields!(
        controller,
        Controller {
            actions,
            lag,
            grids,
            knots,
            settling,
            step_size,
            exploration,
            gap,
            margin
        }
    );
    (fields.into_iter()).map(|(name, value)| format!("{value} /* {name} */"))
}

fn head(head: &Head) -> Fields {
    fields!(
        head,
        Head {
            kind,
            horizon,
            input,
            offset,
            gain,
            bounds,
            share,
            penalty,
            recency,
            activity,
            error,
            quantile,
            expected
        }
    )
}

fn records<T>(kind: &str, name: &'static str, all: &[T], fields: impl Fn(&T) -> Fields) -> Table {
    let row = |record| braces(fields(record).into_iter().map(|(_, value)| value));
    Table {
        name,
        declaration: format!("{kind} {name}[{}]", name.to_uppercase()),
        rows: all.iter().map(row).collect(),
    }
}

fn weights(name: &'static str, shape: &str, all: &[f32], width: usize) -> Table {
    Table {
        name,
        declaration: format!("float {name}{shape}"),
        rows: all.chunks(width.max(1)).map(Literal::literal).collect(),
    }
}

/// An array with one index, written in runs of `width`.
fn flat(name: &'static str, all: &[f32], width: usize) -> Table {
    let run = |run: &[f32]| wrapped(run.iter().map(Literal::literal), "        ");
    Table {
        name,
        declaration: format!("float {name}[{}]", all.len()),
        rows: all.chunks(width.max(1)).map(run).collect(),
    }
}

fn braces(items: impl Iterator<Item = String>) -> String {
    format!("{{{}}}", wrapped(items, "         "))
}

/// The body of an array of `words`.
pub(super) fn hexadecimal(words: impl IntoIterator<Item = u32>) -> String {
    let indent = "    ";
    let words = words.into_iter().map(|word| format!("{word:#010x}"));
    let text = wrapped(words, indent);
    if text.is_empty() {
        text
    } else {
        format!("{indent}{text}")
    }
}

/// Joins `items` by commas, on lines that begin with `indent` after the first.
fn wrapped(items: impl Iterator<Item = String>, indent: &str) -> String {
    let mut lines = Vec::<String>::new();
    for item in items {
        match lines.last_mut() {
            Some(line) if line.len() + item.len() < WIDTH => line.extend([", ", &item]),
            _ => lines.push(item),
        }
    }
    lines.join(&format!(",\n{indent}"))
}
