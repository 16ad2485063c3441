//! The papers' methods, fed with samples.

use anyhow::{Result, ensure};
use tinytd::{Error, LearnerConfig, Next, Status, Transition};

use super::agent::{Agent, Iterates, Settings, weights};
use super::encoder::encoder;
use crate::dataset::Link;
use crate::env::Problem;
use crate::env::features::Features;
use crate::env::sampler::Sample;
use crate::exact::bellman::Backup;
use crate::heap::Learner;
use crate::model_file::{Labels, ModelFile};
use crate::ram;
use crate::train::carry;

const MAX_BATCH_NUMBERS: usize = 1 << 27;

pub(super) fn settings(config: &LearnerConfig) -> Settings {
    Settings {
        shape: config.shape.to_string(),
        activation: config.activation.name(),
        step_size: config.schedule.step_size(0),
        radius: Some(config.radius).filter(|radius| radius.is_finite()),
        ram_bytes: ram::learner(config.footprint()),
    }
}

/// A sample in the form that a learner takes.
#[derive(Clone, Default)]
struct Encoded {
    features: Vec<f32>,
    /// The features of what follows, end to end. Empty at the end of an episode.
    next: Vec<f32>,
    reward: f32,
    importance_ratio: f32,
}

/// Turns samples into the transitions of one backup.
struct Encoder<'a> {
    features: &'a Features,
    backup: Backup,
    discount: f32,
    replies: usize,
}

impl Encoder<'_> {
    fn encode(&self, sample: &Sample, out: &mut Encoded) {
        let length = self.features.len();
        let next_actions = match self.backup {
            _ if sample.link == Link::Terminated => 0..0,
            Backup::State | Backup::Pair => sample.next_action..sample.next_action + 1,
            Backup::Max | Backup::Minimax | Backup::Maximin => 0..self.features.blocks(),
        };
        out.features.resize(length, 0.0);
        out.next.resize(length * next_actions.len(), 0.0);
        self.features
            .write(&sample.state, sample.action, &mut out.features);
        for (action, next) in next_actions.zip(out.next.chunks_mut(length)) {
            self.features.write(&sample.next, action, next);
        }
        out.reward = sample.reward as f32;
        // The value of a pair does not depend on how likely its action was.
        out.importance_ratio = match self.backup {
            Backup::State => sample.importance_ratio() as f32,
            _ => 1.0,
        };
    }

    fn transition<'a>(&self, encoded: &'a Encoded) -> Transition<'a> {
        let (pairs, replies) = (&encoded.next[..], self.replies);
        let next = match self.backup {
            _ if pairs.is_empty() => Next::End,
            Backup::State | Backup::Pair => Next::State(pairs),
            Backup::Max => Next::Max(pairs),
            Backup::Minimax => Next::Minimax { pairs, replies },
            Backup::Maximin => Next::Maximin { pairs, replies },
        };
        Transition::new(&encoded.features, encoded.reward, self.discount, next)
            .with_ratio(encoded.importance_ratio)
    }
}

/// TD, GTD, Q-learning or minimax Q.
pub(super) struct Sampled<'a> {
    learner: Learner,
    encoder: Encoder<'a>,
    batch: Vec<Encoded>,
    filled: usize,
}

impl<'a> Sampled<'a> {
    pub fn new(
        learner: Learner,
        problem: &Problem,
        features: &'a Features,
        backup: Backup,
        batch: usize,
    ) -> Result<Self> {
        let next_actions = if backup.is_control() {
            features.blocks()
        } else {
            1
        };
        ensure!(
            batch * (1 + next_actions) * features.len() <= MAX_BATCH_NUMBERS,
            "one step would hold more than {MAX_BATCH_NUMBERS} features; use a smaller --batch, \
             or fewer inputs or actions"
        );
        let encoder = Encoder {
            features,
            backup,
            discount: problem.discount as f32,
            replies: problem
                .table()
                .and_then(|mdp| mdp.opponent_actions)
                .unwrap_or(1),
        };
        Ok(Self {
            learner,
            encoder,
            batch: vec![Encoded::default(); batch],
            filled: 0,
        })
    }
}

impl Agent for Sampled<'_> {
    fn learn(&mut self, sample: &Sample) -> Result<(), Error> {
        self.encoder.encode(sample, &mut self.batch[self.filled]);
        self.filled = (self.filled + 1) % self.batch.len();
        if let [only] = &self.batch[..] {
            self.learner.step(&self.encoder.transition(only))?;
        } else if self.filled == 0 {
            let batch = self.batch.iter().map(|one| self.encoder.transition(one));
            self.learner.step_batch(batch)?;
        }
        Ok(())
    }

    fn value(&mut self, state: &[f64], action: usize) -> Result<f32, Error> {
        self.learner
            .network()?
            .value(&self.encoder.features.of(state, action))
    }

    fn status(&self) -> Status {
        self.learner.status()
    }

    fn settings(&self) -> Settings {
        settings(self.learner.config())
    }

    fn iterates(&mut self) -> Result<Option<Iterates>, Error> {
        Ok(Some(Iterates {
            primal: weights(self.learner.network())?,
            dual: weights(self.learner.dual_network()).ok(),
        }))
    }

    fn model(&mut self, labels: Labels) -> Result<ModelFile> {
        let Encoder {
            features,
            backup,
            discount,
            replies,
        } = self.encoder;
        let off_policy = labels.columns.probabilities.is_some();
        let model = carry(
            &mut self.learner,
            encoder(features, backup, replies),
            discount,
            off_policy,
        )?;
        ModelFile::from_pipeline(&model.design, &model.state, labels)
    }
}
