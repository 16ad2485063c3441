//! What a pipeline does, in words.

use serde::Serialize;
use tinytd::pipeline::{Design, Feature, Head, Neural, Pipeline, Settings};

use crate::log::plural;

/// One kind of feature, and how many of it there are.
#[derive(Serialize)]
pub(super) struct Family {
    pub kind: &'static str,
    pub count: usize,
}

/// The weights of least squares and of the network.
pub(super) fn weights(design: &Design<'_>) -> usize {
    let settings = design.settings;
    let (features, units) = (design.features.len(), usize::from(settings.units));
    let network = features * units + design.heads.len() * (features + units);
    let neural = design.neural.first().map_or(0, |it| it.shape().weights());
    design.heads.len() * (usize::from(settings.solved) + neural)
        + network * usize::from(settings.has(Settings::NETWORK))
        + design
            .controller
            .iter()
            .flat_map(|it| it.tables(settings))
            .sum::<usize>()
}

/// Its size as `features-units-answers`, with no units if it has none.
pub(crate) fn shape(design: &Design<'_>) -> String {
    if let Some(neural) = design.neural.first() {
        return neural.shape().to_string();
    }
    let (features, heads) = (design.features.len(), design.heads.len());
    match design.settings.units {
        0 => format!("{features}-{heads}"),
        units => format!("{features}-{units}-{heads}"),
    }
}

/// What sort of model it is, as a noun phrase.
pub(crate) fn sort(design: &Design<'_>) -> String {
    let settings = design.settings;
    let features = plural(design.features.len() as u64, "feature");
    if let Some(neural) = design.neural.first() {
        let (shape, activation) = (neural.shape(), neural.activation().name());
        return format!("the papers' {shape} {activation} network, on {features}");
    }
    if let Some(controller) = design.controller.first() {
        return format!("a controller on {} knots of {features}", controller.knots);
    }
    let units = plural(settings.units.into(), "hidden unit");
    match (settings.solved, settings.units) {
        (0, _) if !settings.has(Settings::NETWORK) => match design.heads {
            heads if heads.iter().all(|head| head.kind == Head::AVERAGE) => "a persistence model",
            _ => "a model with no weights",
        }
        .to_owned(),
        (_, 0) => format!("a linear model of {features}"),
        (0, _) => format!("a network of {features} and {units}"),
        _ => format!("a mix of a linear model and {units}, on {features}"),
    }
}

/// How each part of it learns.
pub(super) fn learning(design: &Design<'_>) -> String {
    let settings = design.settings;
    let mut parts = Vec::new();
    parts.extend(design.neural.iter().map(steps));
    if !design.controller.is_empty() && design.neural.is_empty() {
        parts.push(format!("Watkins's Q({})", settings.trace_decay));
    }
    if settings.has(Settings::SUPPORTED) {
        parts.push("it keeps to the actions that its log supports".to_owned());
    }
    if settings.solved > 0 {
        let method = match settings.has(Settings::LSTD) {
            true => "least-squares TD",
            false => "least squares",
        };
        let memory = match settings.forgetting {
            0.0 => "that forgets nothing".to_owned(),
            share => format!("with a memory of {:.0} rows", 1.0 / share),
        };
        let solved = plural(settings.solved.into(), "feature");
        parts.push(format!("{method} on {solved}, {memory}"));
    }
    if settings.has(Settings::NETWORK) {
        parts.push(match settings {
            _ if !settings.has(Settings::OUTPUT_LEARNS) => {
                format!("the {} stays as it was fitted", second_part(design))
            }
            _ if settings.units == 0 => "gradient steps on a weight for each feature".to_owned(),
            _ if !settings.has(Settings::HIDDEN_LEARNS) => {
                "gradient steps on the network's output weights".to_owned()
            }
            _ => "gradient steps on all of the network's weights".to_owned(),
        });
    }
    parts.extend(
        design
            .dynamics
            .iter()
            .map(|it| format!("one-step dynamics of {}", plural(it.terms.into(), "term"))),
    );
    if settings.has(Settings::OFF_POLICY) {
        parts.push("off-policy".to_owned());
    }
    match parts.is_empty() {
        true => "no weights".to_owned(),
        false => parts.join("; "),
    }
}

/// The steps of the papers' network.
fn steps(neural: &Neural) -> String {
    let method = match neural.method {
        Neural::GTD => "GTD",
        Neural::PAIRS => "TD on states and actions",
        Neural::Q => "Q-learning",
        Neural::MINIMAX => "minimax Q",
        Neural::MAXIMIN => "minimax Q in pure strategies",
        _ => "TD",
    };
    let ball = match neural.radius {
        f32::INFINITY => "with no ball".to_owned(),
        radius => format!("in a ball of radius {radius:.1}"),
    };
    format!(
        "{method} with a step size of {:.2e}, {ball}",
        neural.step_size
    )
}

/// What the part beside least squares is. With no hidden units, it is no network to a reader.
pub(super) fn second_part(design: &Design<'_>) -> &'static str {
    match design.settings.units {
        0 if design.settings.has(Settings::OUTPUT_LEARNS) => "linear part that learns by gradient",
        0 => "fixed linear part",
        _ => "network",
    }
}

/// The kinds of feature, in the order of the first of each.
pub(super) fn families(design: &Design<'_>) -> Vec<Family> {
    let mut families = Vec::<Family>::new();
    for feature in design.features {
        let kind = match feature.kind {
            Feature::CONSTANT => "constant",
            Feature::LEVEL => "level",
            Feature::TREND | Feature::BAND => "trend",
            Feature::AVERAGE => "moving average",
            Feature::ACTIVITY => "activity measure",
            Feature::RAMP | Feature::TENT => "knot",
            Feature::PRODUCT => "product",
            Feature::DIRECTION => "direction",
            Feature::SINE | Feature::COSINE => "clock term",
            Feature::AHEAD | Feature::BEHIND | Feature::WITHIN => "profile term",
            Feature::SINCE | Feature::SHARE | Feature::HELD => "event term",
            Feature::AGE => "age",
            _ => "extrapolation",
        };
        match families.iter_mut().find(|family| family.kind == kind) {
            Some(family) => family.count += 1,
            None => families.push(Family { kind, count: 1 }),
        }
    }
    families
}

/// What the answer at `index` is for now, if the weights have no say in it.
pub(super) fn stand_in(pipeline: &mut Pipeline<'_>, index: usize) -> Option<&'static str> {
    let design = *pipeline.design();
    let is_average = design.heads[index].kind == Head::AVERAGE;
    let distrusted = is_average && pipeline.trust(index) == 0.0;
    let weights = pipeline.weights();
    let is_zero = |all: &[f32]| {
        let each = all.len() / design.heads.len();
        all[index * each..][..each].iter().all(|&w| w == 0.0)
    };
    let is_idle = design.neural.is_empty()
        && design.controller.is_empty()
        && is_zero(weights.linear)
        && is_zero(weights.output)
        && is_zero(design.output);
    (distrusted || is_idle).then_some(match is_average {
        true => "persistence",
        false => "a constant",
    })
}
