//! The claims and the experiment of Ke, Wen and Zhang.

use anyhow::{Context, Result};

use super::finding::Finding;
use super::lab::{Lab, point};
use crate::env::catalog::{Name, ProblemArgs};
use crate::exact::bellman::{Backup, Bellman};
use crate::plot::{Series, Style};
use crate::stats::root_mean_square;

const GARNET: &str = "garnet --states 20 --actions 2 --on-policy";
/// A discrete and a continuous Gym task, each under an ε-greedy policy.
const GYM_TASKS: [(&str, &str); 2] = [("frozen-lake", "--epsilon-greedy"), ("mountain-car", "")];
/// A quantity has settled if it varies by no more than this share.
const SETTLED: f64 = 0.2;

/// Theorem 3.7: the squared error of Algorithm 1 falls as 1/T.
pub(super) fn td_rate(lab: &mut Lab) -> Result<Finding> {
    const FROM: f64 = 1e5;
    let mut finding = Finding::new();
    let mut run = |name: &str, label: &str, flags: &str| -> Result<(Series, bool)> {
        let curves = lab.simulate(&format!("{GARNET} --algorithm td --pairs {flags}"))?;
        let series = curves.series(label, |score| score.mse);
        let error = finding.measure(format!("{name}_mse"), series.last());
        let slope = finding.measure(format!("{name}_slope"), series.slope(FROM));
        Ok((series, error <= 1e-4 && slope <= -0.9))
    };
    let (delayed, converges) = run("delayed", "step c/(t + c)", "--schedule theorem-delayed")?;
    let (literal, as_published) = run(
        "literal",
        "step c/(t + 1)",
        "--schedule theorem --radius 60",
    )?;
    finding.require(converges);
    finding.qualify(
        as_published,
        "an error of 1e-4 needs the theorem's step c/(t + 1) delayed to c/(t + c)",
    );
    let guide = delayed.guide("1/T", FROM, f64::recip);
    finding.draw(
        "td-rate",
        "TD on a Garnet of 20 states and 2 actions",
        ["steps", "mean squared error of Q"],
        vec![delayed, literal, guide],
    );
    Ok(finding)
}

/// Assumption 3.1: λ₀ stays above a constant as the network widens.
pub(super) fn spectrum(lab: &mut Lab) -> Result<Finding> {
    let mut finding = Finding::new();
    let mut lines = Vec::new();
    let mut settles = Vec::new();
    for (scale, label) in [("once", "output over √m"), ("twice", "output over m")] {
        let spectra = lab.spectrum(&format!(
            "{GARNET} --widths 16,32,64,128,256,512,1024 --output-scale {scale}"
        ))?;
        let series = spectra.series(label, |spectrum| spectrum.smallest);
        finding.measure(format!("{scale}_smallest_at_64"), series.at(64.0));
        finding.measure(format!("{scale}_smallest_at_1024"), series.last());
        settles
            .push(finding.measure(format!("{scale}_variation"), series.variation(64.0)) <= SETTLED);
        lines.push(series);
    }
    finding.require(settles[0]);
    finding.qualify(
        settles[1],
        "the output is divided by √m once, not twice as in equations 3 and 4",
    );
    finding.draw(
        "spectrum",
        "The least non-zero eigenvalue on a Garnet",
        ["width", "λ₀"],
        lines,
    );
    Ok(finding)
}

/// Figure 1, left: 500 epochs over 2,000 samples, in batches of 100 with a step of 0.001. The
/// paper does not say whether a batch is summed or averaged. A sum is a mean with a step of 0.1.
pub(super) fn gym_error(lab: &mut Lab) -> Result<Finding> {
    const EPOCH: f64 = 2000.0;
    let widths: &[u32] = lab.size(&[16, 64, 256], &[16, 32, 64, 128, 256, 512, 1024]);
    let readings: &[(&str, f64)] =
        lab.size(&[("summed", 0.1)], &[("summed", 0.1), ("averaged", 0.001)]);
    let mut finding = Finding::new();
    let mut tasks_seen = Vec::new();
    for (task, policy) in GYM_TASKS {
        for (reading, step) in readings {
            let (mut lines, mut ends) = (Vec::new(), Vec::new());
            for &width in widths {
                let curves = lab.simulate(&format!(
                    "{task} {policy} --algorithm td --pairs --width {width} --replay 2000 \
                     --batch 100 --step-size {step} --schedule linear --decay-steps 20"
                ))?;
                let mut series = curves.series(&format!("width {width}"), |score| score.td_error);
                series.points.retain(|point| point.x >= EPOCH);
                series.points.iter_mut().for_each(|point| point.x /= EPOCH);
                finding.measure(
                    format!("{}_{reading}_at_{width:04}", task.replace('-', "_")),
                    series.last(),
                );
                ends.extend(series.points.last().copied());
                lines.push(series);
            }
            // A fall counts if it is larger than what seeds alone make of the narrowest network.
            if ends[ends.len() - 1].y < ends[0].low {
                tasks_seen.push(format!("{task} with {reading} batches"));
            }
            let title = format!("TD on {task}, with {reading} batches");
            finding.draw(
                &format!("gym-error-{task}-{reading}"),
                &title,
                ["epochs", "mean squared TD error"],
                lines,
            );
        }
    }
    finding.require(!tasks_seen.is_empty());
    let everywhere = tasks_seen.len() == GYM_TASKS.len() * readings.len();
    finding.qualify(
        everywhere,
        &format!("only on {}", tasks_seen.join(", and ")),
    );
    Ok(finding)
}

/// Figure 1, right: σmax/σmin of Σ, estimated from 2,000 samples, approaches a constant.
pub(super) fn gym_spectrum(lab: &mut Lab) -> Result<Finding> {
    let mut finding = Finding::new();
    let mut lines = Vec::new();
    for (task, policy) in GYM_TASKS {
        let spectra = lab.spectrum(&format!(
            "{task} {policy} --samples 2000 --widths 16,32,64,128,256,512,1024"
        ))?;
        let series = spectra.series(task, |spectrum| spectrum.ratio);
        let name = task.replace('-', "_");
        finding.measure(format!("{name}_ratio_at_0016"), series.at(16.0));
        finding.measure(format!("{name}_ratio_at_1024"), series.last());
        let variation = finding.measure(
            format!("{name}_variation_from_256"),
            series.variation(256.0),
        );
        finding.require(variation <= SETTLED);
        lines.push(series);
    }
    finding.draw(
        "gym-spectrum",
        "The spread of the spectrum on Gym tasks",
        ["width", "σmax / σmin"],
        lines,
    );
    Ok(finding)
}

/// Section 4: minimax Q finds the value of a zero-sum game.
pub(super) fn minimax(lab: &mut Lab) -> Result<Finding> {
    let mut finding = Finding::new();
    let mixed = lab.simulate(
        "random-game --algorithm minimax --schedule harmonic --step-size 1 --decay-steps 3000",
    )?;
    let mixed = mixed.series("mixed backup", |score| score.rmse);
    let error = finding.measure("minimax_rmse", mixed.last());
    finding.require(error <= 0.03);

    // The pure backup has a fixed point of its own, which need not be the game's value.
    let gaps = (0..lab.seeds)
        .map(pure_strategy_gap)
        .collect::<Result<Vec<_>>>()?;
    let gap = finding.measure("maximin_fixed_point_rmse", point(0.0, gaps.into_iter()).y);
    finding.qualify(
        gap <= 0.03,
        "the backup is the value in mixed strategies, not equation 17's pure max-min",
    );
    let mut pure = Series::line(
        "pure fixed point",
        mixed.points.iter().map(|point| (point.x, gap)),
    );
    pure.style = Style::Guide;
    finding.draw(
        "minimax",
        "Minimax Q on random games of 5 states",
        ["steps", "RMSE against the game's value"],
        vec![mixed, pure],
    );
    Ok(finding)
}

/// The RMSE between the values of a random game in pure and in mixed strategies.
fn pure_strategy_gap(seed: u64) -> Result<f64> {
    let args = ProblemArgs {
        name: Some(Name::RandomGame),
        ..ProblemArgs::default()
    };
    let problem = args.build(seed)?;
    let mdp = problem.table().context("a random game is finite")?;
    let values = |backup| {
        let bellman = Bellman {
            mdp,
            discount: problem.discount,
            backup,
        };
        bellman.solve().map(|pairs| bellman.state_values(&pairs))
    };
    let (pure, mixed) = (values(Backup::Maximin)?, values(Backup::Minimax)?);
    Ok(root_mean_square(
        pure.iter().zip(mixed).map(|(pure, mixed)| pure - mixed),
    ))
}
