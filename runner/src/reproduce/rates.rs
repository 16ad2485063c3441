//! How fast each method nears the solution of its linearised problem, against its theorem's bound.

use anyhow::Result;

use super::finding::Finding;
use super::lab::{Lab, Rate};
use crate::plot::Series;
use crate::simulate::Curve;

/// A fitted slope may fall short of its bound's by this much, for the noise of a few seeds.
const LEEWAY: f64 = 0.1;
const DISTANCE: &str = "squared distance from the linearised solution";

/// Each γ and ν satisfy the method's assumption: ν ≤ 1 − γ/√(the least probability of an action).
const SEMI_GRADIENT: [(&str, &str); 4] = [
    (
        "td",
        "garnet --states 10 --actions 2 --on-policy --gamma 0.5 --pairs",
    ),
    ("q", "garnet --states 10 --actions 2 --gamma 0.3 --nu 0.4"),
    ("minimax", "random-game --gamma 0.3 --nu 0.39"),
    ("maximin", "random-game --gamma 0.3 --nu 0.39"),
];
const GTD: &str = "garnet --states 3 --actions 2 --gamma 0.5 --algorithm gtd --upsilon 1 \
                   --initial-variance 0.333 --schedule theorem";

/// Requires `series` to fall at least as fast as `rate` from `x` on, and gives that bound to draw.
fn compare(finding: &mut Finding, series: &Series, x: f64, name: &str, rate: Rate) -> Series {
    let bound = series.guide(name, x, rate);
    let slope = finding.measure(format!("{}_slope", series.name), series.slope(x));
    let bound_slope = finding.measure(format!("{}_slope_of_bound", series.name), bound.slope(x));
    finding.require(slope <= bound_slope + LEEWAY);
    bound
}

/// Theorems 3.6, B.2 and 4.2 of Ke, Wen and Zhang: log T / T.
pub(super) fn semi_gradient(lab: &mut Lab) -> Result<Finding> {
    let mut finding = Finding::new();
    let (mut lines, mut bounds) = (Vec::new(), Vec::new());
    for (algorithm, problem) in SEMI_GRADIENT {
        let width = lab.size(256, 1024);
        let curves = lab.simulate(&format!(
            "{problem} --algorithm {algorithm} --width {width} --schedule theorem-delayed \
             --steps 3e4"
        ))?;
        let series = curves.series(algorithm, |score| score.linearised_error);
        bounds.push(compare(&mut finding, &series, 1e3, "log T / T", |t| {
            libm::log(t) / t
        }));
        lines.push(series);
    }
    finding.qualify(
        false,
        "γ is small enough for ν to exist, and the step is delayed to c/(t + c)",
    );
    lines.push(bounds.swap_remove(0));
    finding.draw(
        "linearised-td",
        "Semi-gradient methods with their theorems' steps",
        ["steps", DISTANCE],
        lines,
    );
    Ok(finding)
}

/// Theorems 3.1 to 3.3 of Wai, Yang, Wang and Hong: 1/n for the best population iterate, and
/// log n / √n for the random iterate of samples.
pub(super) fn gtd(lab: &mut Lab) -> Result<Finding> {
    let mut finding = Finding::new();
    let mut curves = lab.simulate(&format!(
        "{GTD} --width 256 --sampling population --steps 3000"
    ))?;
    curves.0.iter_mut().for_each(keep_best);
    let population = curves.series("population", |score| score.linearised_error);
    let bound = compare(&mut finding, &population, 100.0, "1/n", f64::recip);
    let title = "GTD's population form, at its best iterate";
    finding.draw(
        "linearised-gtd-population",
        title,
        ["steps", DISTANCE],
        vec![population, bound],
    );

    let mut lines = Vec::new();
    for sampling in ["iid", "markov"] {
        let mut curves = lab.simulate(&format!("{GTD} --width 256 --sampling {sampling}"))?;
        curves.0.iter_mut().for_each(expect_random_iterate);
        let series = curves.series(sampling, |score| score.linearised_error);
        let bound = compare(&mut finding, &series, 1e5, "log n / √n", |n| {
            libm::log(n) / n.sqrt()
        });
        lines.push(series);
        lines.extend((sampling == "markov").then_some(bound));
    }
    let title = "GTD from samples, at its random iterate";
    finding.draw("linearised-gtd-samples", title, ["steps", DISTANCE], lines);
    Ok(finding)
}

/// The bounds' other term, which no number of steps removes: m^(−1/2) for TD and m^(−1/4) for GTD.
pub(super) fn width(lab: &mut Lab) -> Result<Finding> {
    let td = format!(
        "{} --algorithm td --schedule theorem-delayed --steps 1e5",
        SEMI_GRADIENT[0].1
    );
    let gtd = format!("{GTD} --sampling population --steps 3000");
    let cases: [(&str, &str, &str, Rate); 2] = [
        ("td", &td, "td: 1 / √m", |m| m.sqrt().recip()),
        ("gtd", &gtd, "gtd: 1 / ⁴√m", |m| m.sqrt().sqrt().recip()),
    ];
    let mut finding = Finding::new();
    let mut lines = Vec::new();
    for (name, flags, bound, rate) in cases {
        let widths: &[u32] = lab.size(&[16, 32, 64, 128, 256], &[16, 32, 64, 128, 256, 512, 1024]);
        let end = |&width: &u32| {
            let curves = lab.simulate(&format!("{flags} --width {width}"))?;
            Ok(curves.end(width, |score| score.linearised_error))
        };
        let series = Series::banded(name, widths.iter().map(end).collect::<Result<_>>()?);
        let bound = compare(&mut finding, &series, 0.0, bound, rate);
        lines.extend([series, bound]);
    }
    finding.draw(
        "linearised-width",
        "What is left at the end of a run",
        ["width", DISTANCE],
        lines,
    );
    Ok(finding)
}

/// Replaces each distance by the least so far.
fn keep_best(curve: &mut Curve) {
    let mut best = f64::INFINITY;
    for distance in curve
        .scores
        .iter_mut()
        .flat_map(|score| &mut score.linearised_error)
    {
        best = best.min(*distance);
        *distance = best;
    }
}

/// Replaces each distance by its expectation over the random iterate, Σ βₖ dₖ / Σ βₖ, with d taken
/// as the mean of its ends between two points of the curve.
fn expect_random_iterate(curve: &mut Curve) {
    let Some(schedule) = curve.schedule else {
        return;
    };
    let (mut weighted, mut weight) = (0.0, 0.0);
    let mut before = None;
    for score in &mut curve.scores {
        let Some(distance) = &mut score.linearised_error else {
            return;
        };
        if let Some((step, earlier)) = before.replace((score.step, *distance)) {
            let sizes: f64 = (step..score.step)
                .map(|k| f64::from(schedule.step_size(k)))
                .sum();
            weighted += sizes * (earlier + *distance) / 2.0;
            weight += sizes;
            *distance = weighted / weight;
        }
    }
}
