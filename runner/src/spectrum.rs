//! `tinytd spectrum`: the eigenvalues of Σ = E[∇f ∇fᵀ] at the initial weights, against width.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, ensure};
use clap::{Parser, value_parser};
use rayon::prelude::*;
use serde::Serialize;
use tinytd::{Activation, LearnerConfig};

use crate::env::Problem;
use crate::env::catalog::ProblemArgs;
use crate::env::features::{FeatureArgs, Features};
use crate::env::sampler::Sampler;
use crate::exact::bellman::{Backup, Bellman};
use crate::exact::chain::stationary;
use crate::exact::tangent::{MAX_POINTS, Tangent};
use crate::heap::start_learner;
use crate::output::{self, digits};
use crate::random::Stream;
use crate::simulate::args::{Scale, count, shape};
use crate::train::activation;

/// As in the experiments of Ke, Wen and Zhang.
const SAMPLES: u64 = 2000;
const EXAMPLES: &str = "Examples:
  tinytd spectrum garnet --states 20 --actions 2
  tinytd spectrum mountain-car --widths 32,128,512 --samples 5000 --json";

/// Show how the spectrum of E[∇f ∇fᵀ] at the initial weights changes with width
#[derive(Parser)]
#[command(name = "spectrum", after_help = EXAMPLES, allow_negative_numbers = true)]
pub(crate) struct SpectrumArgs {
    /// The widths to compare
    #[arg(
        long,
        alias = "width",
        value_name = "A,B",
        value_delimiter = ',',
        default_value = "16,64,256,1024"
    )]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    widths: Vec<u32>,
    /// Hidden layers
    #[arg(long, value_name = "L", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u32).range(1..=64))]
    depth: u32,
    /// The units' nonlinearity
    #[arg(long, value_name = "NAME", default_value = "elu")]
    #[arg(ignore_case = true, value_parser = activation())]
    activation: Activation,
    /// How the last layer is scaled
    #[arg(long, value_name = "SCALE", default_value = "once")]
    output_scale: Scale,
    /// Give the network states, not state-action pairs
    #[arg(long)]
    no_pairs: bool,
    /// Estimate from this many steps of the behaviour [default: exact if finite, else 2000]
    #[arg(long, value_name = "N", value_parser = count)]
    samples: Option<u64>,
    /// Draws the random problem, the initial weights and the samples
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Print JSON, with every eigenvalue
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    features: FeatureArgs,
    #[command(flatten)]
    problem: ProblemArgs,
}

#[derive(Serialize)]
pub(crate) struct Spectra {
    environment: String,
    /// `None` if the expectation is exact.
    samples: Option<u64>,
    /// How many different inputs the behaviour meets.
    points: usize,
    pub spectra: Vec<Spectrum>,
}

#[derive(Serialize)]
pub(crate) struct Spectrum {
    pub width: u32,
    /// λ₀, the smallest eigenvalue that is not zero.
    pub smallest: f64,
    largest: f64,
    /// σmax / σmin.
    pub ratio: f64,
    /// Those that are not zero, largest first.
    eigenvalues: Vec<f64>,
}

/// The network's inputs, and how often the behaviour meets each.
type Points = (Vec<Vec<f32>>, Vec<f64>);

pub(crate) fn command(args: &SpectrumArgs) -> Result<()> {
    output::print(&args.measure()?, args.json)
}

impl SpectrumArgs {
    pub fn measure(&self) -> Result<Spectra> {
        let problem = self.problem.build(self.seed)?;
        let blocks = if self.no_pairs {
            1
        } else {
            problem.environment().actions()
        };
        let features = Features::new(self.features.build(&problem, self.seed)?, blocks);
        features.check_size()?;
        let (points, samples) = match (problem.table(), self.samples) {
            (Some(mdp), None) => {
                check_points(mdp.states() * blocks)?;
                let backup = if self.no_pairs {
                    Backup::State
                } else {
                    Backup::Pair
                };
                let bellman = Bellman {
                    mdp,
                    discount: problem.discount,
                    backup,
                };
                (
                    (
                        features.of_every_state(mdp.states()),
                        bellman.weights(&stationary(mdp)?),
                    ),
                    None,
                )
            }
            (_, samples) => {
                let samples = samples.unwrap_or(SAMPLES);
                (self.sample(&problem, &features, samples)?, Some(samples))
            }
        };
        let spectra = self
            .widths
            .par_iter()
            .map(|&width| self.spectrum(width, &points));
        Ok(Spectra {
            spectra: spectra.collect::<Result<_>>()?,
            points: points.1.iter().filter(|&&share| share > 0.0).count(),
            environment: problem.name,
            samples,
        })
    }

    /// Samples with the same features, as those in one cell of a grid, are one point.
    fn sample(&self, problem: &Problem, features: &Features, samples: u64) -> Result<Points> {
        let mut sampler = Sampler::markov(problem.environment(), Stream::Samples.of(self.seed));
        let mut shares: BTreeMap<Vec<u32>, f64> = BTreeMap::new();
        for _ in 0..samples {
            let sample = sampler.sample();
            let inputs = features.of(&sample.state, sample.action);
            *shares
                .entry(inputs.into_iter().map(f32::to_bits).collect())
                .or_default() += 1.0 / samples as f64;
            check_points(shares.len())?;
        }
        let point = |(bits, share): (Vec<u32>, f64)| {
            (bits.into_iter().map(f32::from_bits).collect(), share)
        };
        Ok(shares.into_iter().map(point).unzip())
    }

    fn spectrum(&self, width: u32, (inputs, shares): &Points) -> Result<Spectrum> {
        let mut config = LearnerConfig::td(shape(inputs[0].len(), width, self.depth)?);
        config.activation = self.activation;
        config.output_scale = self.output_scale.into();
        let tangent = Tangent::new(&mut start_learner(&config, self.seed)?.network()?, inputs)?;
        let eigenvalues = tangent.spectrum(shares);
        ensure!(
            !eigenvalues.is_empty(),
            "at width {width} every gradient is zero"
        );
        let (largest, smallest) = (eigenvalues[0], eigenvalues[eigenvalues.len() - 1]);
        Ok(Spectrum {
            width,
            smallest,
            largest,
            ratio: largest / smallest,
            eigenvalues,
        })
    }
}

fn check_points(points: usize) -> Result<()> {
    ensure!(
        points <= MAX_POINTS,
        "the spectrum is limited to {MAX_POINTS} different inputs; use --samples {SAMPLES} \
         or --no-pairs"
    );
    Ok(())
}

impl fmt::Display for Spectra {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = self
            .samples
            .map_or("exact".into(), |samples| format!("from {samples} samples"));
        writeln!(
            f,
            "{}: {} different inputs, {source}\n",
            self.environment, self.points
        )?;
        writeln!(
            f,
            "{:>7} {:>6} {:>10} {:>10} {:>10}",
            "width", "rank", "λ₀", "σmax", "σmax/σmin"
        )?;
        for spectrum in &self.spectra {
            let [smallest, largest, ratio] =
                [spectrum.smallest, spectrum.largest, spectrum.ratio].map(digits);
            writeln!(
                f,
                "{:>7} {:>6} {smallest:>10} {largest:>10} {ratio:>10}",
                spectrum.width,
                spectrum.eigenvalues.len()
            )?;
        }
        Ok(())
    }
}
