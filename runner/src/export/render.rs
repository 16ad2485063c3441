//! Fills the templates in with a model.

use anyhow::Result;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use serde::Serialize;
use tinytd::pipeline::{Design, Settings, Stages};
use tinytd::{Model, Shape};

use super::factory::{Details, Factory, Origin, action_inputs};
use super::names::{answer_identifier, identifiers, rust_literal};

#[derive(Serialize)]
struct Input {
    identifier: String,
    literal: String,
    /// Whether it is 1 or 0, by a test of its column.
    tested: bool,
}

/// What the templates may refer to.
pub(super) struct Context(Value);

impl Context {
    pub fn new(factory: &Factory) -> Self {
        let named = identifiers(&factory.readings).into_iter();
        let inputs = named
            .zip(&factory.readings)
            .map(|(identifier, reading)| Input {
                identifier,
                literal: rust_literal(&reading.to_string()),
                tested: reading.test.is_some(),
            });
        let answers = factory.file.answers().into_iter().map(|answer| {
            context! {
                identifier => answer_identifier(&answer.column),
                column => rust_literal(&answer.column),
                meaning => Some(rust_literal(&answer.description)).filter(|text| text.len() > 2),
            }
        });
        let stages = match factory.details {
            Details::Pipeline(stages) => Some(stages),
            Details::Learner { .. } => None,
        };
        let has = |stage| stages.is_some_and(|stages| stages.has(stage));
        let (model, labels) = (factory.file.model(), &factory.file.labels);
        let tick = labels.columns.time.as_ref().and_then(|time| time.tick);
        let labels_start = model.labels().as_ptr().addr() - model.bytes().as_ptr().addr();
        let shape = factory.footprint.shape;
        let words: Vec<_> = model.design().collect();
        let design = Design::parse(&words).ok();
        Self(context! {
            version => env!("CARGO_PKG_VERSION"),
            answers => answers.collect::<Vec<_>>(),
            actions => has(Stages::CONTROL).then(|| labels.action_names().into_iter().map(rust_literal).collect::<Vec<_>>()),
            ifs => design.as_ref().map(action_inputs),
            hold => design.is_some_and(|design| design.settings.has(Settings::HOLD)),
            pipeline => stages.map(|stages| pipeline_context(stages, &model)),
            intervals => has(Stages::INTERVALS),
            predictor => stages.is_some(),
            clock => has(Stages::CLOCK),
            frozen => factory.frozen,
            tick => tick.map(|tick| tick.to_string()),
            tick_seconds => tick.map(|tick| format!("{:?}", tick.seconds())),
            inputs => inputs.collect::<Vec<_>>(),
            sort => factory.sort,
            shape => [shape.inputs, shape.width, shape.depth - 1],
            copies => factory.footprint.copies,
            extra => factory.footprint.extra,
            words => factory.footprint.words(),
            size => model.bytes().len(),
            checkpoint_size => tinytd::checkpoint::record_bytes(model.bytes().len() as u32),
            bytes => table(model.bytes(), 16, |byte| format!("{byte:#04x}")),
            labels_start,
            labels_size => model.labels().len(),
            origin => factory.origin().map(|origin| origin_context(origin, shape)),
            scratch => factory.scratch(),
            fingerprint => format!("{:#010x}", factory.fingerprint),
        })
    }

    pub fn fill(&self, template: &str) -> Result<String> {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_trim_blocks(true);
        environment.set_keep_trailing_newline(true);
        Ok(environment.render_str(template, &self.0)?)
    }
}

/// Where the design and the state lie in the model.
fn pipeline_context(stages: Stages, model: &Model<'_>) -> Value {
    let (design, state) = (model.design().count(), model.state().count());
    // The checksum follows them.
    let state_start = model.bytes().len() - 4 * (state + 1);
    context! {
        design,
        design_start => state_start - 4 * design,
        state,
        state_start,
        stages => format!("{:#010x}", stages.0),
    }
}

/// Rust's `Origin::new` takes each layer as `[unit][input]`.
fn origin_context(origin: &Origin, shape: Shape) -> Value {
    let (first, deeper) = origin.weights.split_at(shape.inputs * shape.width);
    let layers = [first]
        .into_iter()
        .chain(deeper.chunks(shape.width * shape.width));
    let layers = layers.map(|layer| {
        let inputs = layer.len() / shape.width;
        let units: Vec<_> = layer.chunks(inputs).collect();
        table(&units, 1, |unit| format!("{unit:?}"))
    });
    context! {
        layers => layers.collect::<Vec<_>>(),
        positive_units => origin.positive_units,
    }
}

/// Indented lines of `per_line` items, each followed by a comma.
fn table<T>(items: &[T], per_line: usize, show: impl Fn(&T) -> String) -> String {
    let line = |items: &[T]| {
        let cells: Vec<_> = items.iter().map(&show).collect();
        format!("    {},", cells.join(", "))
    };
    items
        .chunks(per_line)
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}
