//! Runs of the papers' methods.

use tinytd::{
    Activation, Error, Learner, LearnerConfig, Next, Origin, Schedule, Shape, Storage, Transition,
};

use crate::{Outcome, signed};

/// The most inputs of any run.
const INPUTS: usize = 16;

#[derive(Clone, Copy)]
pub enum Backup {
    State,
    Max,
    Minimax,
    Maximin,
}

#[derive(Clone, Copy)]
pub struct Run {
    pub name: &'static str,
    pub config: LearnerConfig,
    backup: Backup,
    steps: u32,
}

pub const TD: Run = Run::td("td-relu", Shape::new(16, 64, 1), Activation::Relu).steps(10_000);
pub const Q: Run = Run::td("q-elu", Shape::new(5, 19, 1), Activation::Elu).backup(Backup::Max);
pub const MINIMAX: Run =
    Run::td("minimax-tanh", Shape::new(4, 8, 2), Activation::Tanh).backup(Backup::Minimax);
pub const GTD: Run = Run::gtd("gtd-relu", Shape::new(7, 17, 2), Activation::Relu);

/// Made-up initial weights for [`TD`], as `[unit][input]`.
pub const INITIAL_WEIGHTS: [[f32; 16]; 64] = {
    let mut weights = [[0.0; 16]; 64];
    let mut index = 0;
    while index < 16 * 64 {
        weights[index / 16][index % 16] = (index * 37 % 101) as f32 / 30.0 - 1.7;
        index += 1;
    }
    weights
};
pub const POSITIVE_UNITS: usize = 30;
pub static ORIGIN: Origin<16, 64> = Origin::new(&INITIAL_WEIGHTS, &[], POSITIVE_UNITS);

/// Every run: these, and one for each activation that the core has.
pub fn all() -> impl Iterator<Item = Run> {
    const OTHERS: [Run; 9] = [
        TD,
        Q,
        MINIMAX,
        GTD,
        Run::td("td-deep", Shape::new(9, 20, 3), Activation::Relu).steps(300),
        Run::td("maximin-sigmoid", Shape::new(4, 6, 1), Activation::Sigmoid)
            .backup(Backup::Maximin),
        Run::gtd("gtd-softplus", Shape::new(6, 11, 1), Activation::Softplus),
        Run::td("batches", Shape::new(5, 33, 1), Activation::Relu).batches(),
        Run::td("one-weight", Shape::new(1, 1, 1), Activation::Elu),
    ];
    let of = |&activation: &Activation| Run::td(activation.name(), Shape::new(3, 9, 2), activation);
    OTHERS.into_iter().chain(Activation::ALL.iter().map(of))
}

impl Run {
    const fn td(name: &'static str, shape: Shape, activation: Activation) -> Self {
        let mut config = LearnerConfig::td(shape);
        config.activation = activation;
        config.schedule = Schedule::harmonic(0.5, 2000.0);
        // Small enough that the projection comes to bind.
        config.radius = 2.0;
        Self {
            name,
            config,
            backup: Backup::State,
            steps: 1000,
        }
    }

    const fn gtd(name: &'static str, shape: Shape, activation: Activation) -> Self {
        let mut config = LearnerConfig::gtd(shape);
        config.activation = activation;
        config.schedule = Schedule::square_root(0.5, 100.0);
        (config.radius, config.regulariser, config.averaged) = (2.0, 0.01, true);
        Self {
            config,
            ..Self::td(name, shape, activation)
        }
    }

    const fn backup(self, backup: Backup) -> Self {
        Self { backup, ..self }
    }

    const fn steps(self, steps: u32) -> Self {
        Self { steps, ..self }
    }

    /// The whole run on a chip with an FPU. Without one a step takes some forty times as long.
    pub const fn for_chip(self, has_fpu: bool) -> Self {
        if has_fpu { self } else { self.steps(150) }
    }

    const fn batches(mut self) -> Self {
        self.config.batches = true;
        self.config.schedule = Schedule::linear(0.5, 20, 100);
        self
    }

    /// Starts `learner` afresh, and makes the run.
    pub fn on(&self, learner: &mut Learner<impl Storage>) -> Result<u32, Error> {
        learner.start(&self.config, &mut tinytd::rng(1))?;
        self.go_on(learner)
    }

    /// Makes the run on a learner that has been started.
    pub fn go_on(&self, learner: &mut Learner<impl Storage>) -> Result<u32, Error> {
        let (mut rng, mut outcome) = (tinytd::rng(2), Outcome::default());
        let inputs = self.config.shape.inputs;
        let mut vectors = [0.0; 7 * INPUTS];
        for step in 0..self.steps {
            let vectors = &mut vectors[..7 * inputs];
            let (features, pairs) = vectors.split_at_mut(inputs);
            let following = match self.backup {
                Backup::State => &mut pairs[..inputs],
                Backup::Max | Backup::Minimax | Backup::Maximin => pairs,
            };
            for feature in features.iter_mut().chain(&mut *following) {
                // Some are zero, which kernels may skip.
                *feature = (0.4 * signed(&mut rng)).max(-0.2) + 0.2;
            }
            let next = match self.backup {
                _ if step % 17 == 16 => Next::End,
                Backup::State => Next::State(following),
                Backup::Max => Next::Max(following),
                Backup::Minimax => Next::Minimax {
                    pairs: following,
                    replies: 3,
                },
                Backup::Maximin => Next::Maximin {
                    pairs: following,
                    replies: 2,
                },
            };
            let transition = Transition::new(features, 2.0 * features[0], 0.9, next)
                .with_ratio(1.0 + 0.5 * signed(&mut rng));
            let taken = if self.config.batches {
                learner.step_batch([transition, Transition::new(following, 1.0, 0.9, Next::End)])?
            } else {
                learner.step(&transition)?
            };
            outcome.add(&taken.error.to_le_bytes())?;
        }
        learner.save(b"", |bytes| outcome.add(bytes))?;
        Ok(outcome.finish())
    }
}
