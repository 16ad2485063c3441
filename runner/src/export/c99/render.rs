//! Fills the templates in with a model.

use std::collections::BTreeMap;

use anyhow::Result;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use tinytd::pipeline::{Design, Feature, FeatureKind, Head};

use super::assembly::assembly;
use super::factory::Factory;
use super::neural;
use super::prune::{count_words, prune};
use super::tables::{self, Literal, UNBOUNDED, hexadecimal};
use super::triangle::Triangle;
use super::uses::{KINDS, Uses};
use crate::export::factory::{action_inputs, endings};
use crate::export::names::{c_literal, identifiers};
use crate::log::Columns;

macro_rules! templates {
    ($folder:literal: $($name:literal),*) => {
        &[$(($name, include_str!(concat!($folder, "/", $name, ".j2")))),*]
    };
}

type Templates = &'static [(&'static str, &'static str)];

/// The stages, each before those that call it. What a model does not use of them is pruned.
const STAGES: Templates = templates!("stages":
    "maths.c", "tuned.c", "kernel.c", "scaling.c", "guard.c", "excursion.c", "rewards.c", "clock.c", "events.c", "profiles.c", "features.c",
    "survey.c", "questions.c", "countdown.c", "least_squares.c",
    "trunk.c", "network.c", "game.c", "neural.c", "control.c", "fallback.c", "pending.c", "surprise.c", "heads.c", "answers.c",
    "dynamics.c", "what_if.c", "step.c", "start.c");
/// What `model.c` has beside them.
const PARTS: Templates = templates!("stages": "compiler.c", "chips.c", "records.c", "design.c", "persist.c", "soft_float.c");
const LIBRARY: Templates = templates!("library":
    "model.h", "saving.h", "state.h", "model.c", "model_store.h", "model_store.c", "sketch.ino",
    "CMakeLists.txt", "library.properties", "library.json", "module.yml");

pub(super) const SKETCH: &str = "examples/Predict/Predict.ino";

pub(super) struct Library {
    /// Each file's path in the folder, and its text.
    pub files: Vec<(String, String)>,
    /// How many names and numbers the stages have without saving, as a measure of their code.
    pub words: usize,
}

fn environment() -> Result<Environment<'static>> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| minijinja::AutoEscape::None);
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.set_keep_trailing_newline(true);
    environment.add_function("assembly", assembly);
    for (name, text) in [STAGES, PARTS, LIBRARY].concat() {
        environment.add_template(name, text)?;
    }
    Ok(environment)
}

/// The stages that `model` uses.
fn stages(environment: &Environment<'_>, model: &Value) -> Result<String> {
    let fill = |(stage, _): &(&str, _)| environment.get_template(stage)?.render(model);
    let stages = STAGES.iter().map(fill).collect::<Result<Vec<_>, _>>()?;
    Ok(prune(&stages.join("\n")))
}

/// About the [`words`](Library::words) of any model that `uses` these parts. Only its numbers are missing.
pub(super) fn words_of(design: &Design<'_>, uses: &Uses) -> Result<usize> {
    let mut environment = environment()?;
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    let model = context! {
        name => "model",
        NAME => "MODEL",
        size => BTreeMap::from_iter(sizes(design)),
        factory_matrix => true,
        triangle => Triangle::of(design.settings.solved.into()),
        ..Value::from_serialize(uses)
    };
    Ok(count_words(&stages(&environment, &model)?))
}

pub(super) fn library(factory: &Factory, name: &str) -> Result<Library> {
    let environment = environment()?;
    let fill = |template: &str, model: &Value| environment.get_template(template)?.render(model);

    let model = describe(factory, name)?;
    let stages = stages(&environment, &model)?;
    let words = count_words(&stages);
    let model = context! { stages, ..model };
    let files = [
        ("model.h", format!("{name}.h")),
        ("model.c", format!("{name}.c")),
        ("model_store.h", format!("{name}_store.h")),
        ("model_store.c", format!("{name}_store.c")),
        ("sketch.ino", SKETCH.into()),
        ("library.properties", "library.properties".into()),
        ("library.json", "library.json".into()),
        ("CMakeLists.txt", "CMakeLists.txt".into()),
        ("module.yml", "zephyr/module.yml".into()),
    ];
    let file = |(template, path)| Ok((path, fill(template, &model)?));
    let files = files.into_iter().map(file).collect::<Result<_>>()?;
    Ok(Library { files, words })
}

/// The lengths of a design's tables, by their names in the C.
fn sizes(design: &Design<'_>) -> Vec<(&'static str, usize)> {
    let mut sizes = vec![
        ("INPUTS", design.inputs.len()),
        ("FEATURES", design.features.len()),
        ("SOLVED", design.settings.solved.into()),
        ("UNITS", design.settings.units.into()),
        ("PERIODS", design.periods.len()),
        ("PROFILES", design.profiles.len()),
        ("HORIZONS", design.horizons.len()),
        ("HEADS", design.heads.len()),
        ("PENDING", design.settings.pending.into()),
        ("CODES", design.codes.len()),
    ];
    sizes.extend(design.neural.iter().flat_map(neural::sizes));
    sizes.extend(design.controller.iter().flat_map(super::control::sizes));
    sizes.extend(Some(("TESTS", design.tests.len())).filter(|it| it.1 > 0));
    sizes.extend(Some(("ENDINGS", design.endings.len())).filter(|it| it.1 > 0));
    sizes.extend(design.dynamics.iter().flat_map(|it| {
        [
            ("DYNAMICS", 1),
            ("ACTION_TERMS", it.actions.into()),
            ("RESPONSES", it.responses.into()),
            ("TERMS", it.terms.into()),
            ("OUTLOOKS", design.outlooks.len()),
        ]
    }));
    sizes
}

/// What the templates may refer to.
fn describe(factory: &Factory, name: &str) -> Result<Value> {
    let (design, layout) = (factory.design(), &factory.layout);
    let sizes = sizes(&design);
    let tables = tables::tables(&design);
    let mut rows = tables.iter().flat_map(|table| &table.rows);
    let time = factory.file.labels.columns.time.as_ref();
    let tick = time.and_then(|time| time.tick);
    Ok(context! {
        name,
        NAME => name.to_uppercase(),
        version => env!("CARGO_PKG_VERSION"),
        inputs => inputs(factory),
        answers => answers(factory),
        actions => action_inputs(&design),
        endings => endings(&factory.file).into_iter().map(|(call, mark)| (call, c_literal(&mark))).collect::<Vec<_>>(),
        choices => factory.file.labels.action_names().iter().map(|it| c_literal(it)).collect::<Vec<_>>(),
        tick => tick.map(|tick| tick.to_string()),
        usual_step => design.settings.usual_steps[0],
        tick_seconds => tick.map(|tick| (tick.seconds() as f32).literal()),
        sizes,
        size => BTreeMap::from_iter(sizes.iter().copied()),
        bins => design.profiles.iter().map(|profile| usize::from(profile.bins)).sum::<usize>(),
        triangle => Triangle::of(design.settings.solved.into()),
        all_kinds => KINDS,
        kinds_of_history => kinds_of_history(),
        counts => factory.design_words()[..4].literal(),
        settings => tables::settings(design.settings),
        unbounded => rows.any(|row| row.contains(UNBOUNDED)),
        tables,
        factory_learned => hexadecimal(factory.learned().iter().copied()),
        factory_matrix => hexadecimal(factory.matrix().iter().copied()),
        design_bytes => 4 * factory.design_words().len(),
        state_bytes => 4 * factory.state.len(),
        history_bytes => 4 * (layout.history.end.min(factory.state.len()) - layout.history.start),
        self_test => factory.self_test()?,
        ..context! { ..Value::from_serialize(&factory.uses), ..super::saving::describe(factory) }
    })
}

/// A bit for each kind of feature that a survey scales.
fn kinds_of_history() -> String {
    let kinds = (0..KINDS.len() as u16).map(|kind| Feature {
        kind: FeatureKind(kind),
        ..Feature::default()
    });
    let bits = kinds.map(|feature| u32::from(feature.is_of_history()) << feature.kind.0);
    format!("{:#X}", bits.sum::<u32>())
}

fn inputs(factory: &Factory) -> Vec<Value> {
    let inputs = factory.design().inputs;
    let mut readings = factory.file.labels.columns.readings.clone();
    // A model that firmware made may name no columns, and gets numbers.
    if readings.len() != inputs.len() {
        readings = Columns::by_place(false, inputs.len()).readings;
    }
    let named = identifiers(&readings).into_iter().zip(&readings);
    let described = named.zip(inputs).map(|((identifier, reading), input)| {
        let literal = c_literal(&reading.to_string());
        let usual = format!("{:.3e}", input.centre)
            .parse()
            .unwrap_or(input.centre);
        context! {
            identifier,
            description => match reading.test {
                Some(_) => format!("1 where {literal}, and 0 elsewhere"),
                None if factory.uses.surveyed => literal.clone(),
                None => format!("{literal}, usually about {usual}"),
            },
            literal,
            centre => input.centre.literal(),
            spread => input.spread.literal(),
        }
    });
    described.collect()
}

fn answers(factory: &Factory) -> Vec<Value> {
    let answers = factory.file.answers().into_iter();
    let design = factory.design();
    let described = answers.zip(design.heads).map(|(answer, head)| {
        context! {
            unit => match head.kind {
                Head::CHANCE => "from 0 to 1",
                Head::TIME if design.horizons[usize::from(head.horizon)].timed != 0 => "in seconds",
                Head::TIME => "in rows",
                Head::SUM => "in the reward's unit",
                _ => "in the reading's unit",
            },
            identifier => answer.column,
            description => c_literal(&answer.description),
        }
    });
    described.collect()
}
