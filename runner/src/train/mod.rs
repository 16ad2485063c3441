//! Chooses a predictor's settings for a log, and trains it.

mod examples;
mod replay;
mod settings;

use anyhow::Result;
use indicatif::ProgressBar;

use examples::{Encoder, deal};
use replay::{Returns, Trainer};
pub(crate) use settings::Settings;

use crate::heap::Predictor;
use crate::task::Task;

/// The most features held in memory at once.
const HAND_FEATURES: usize = 1 << 24;

#[derive(Clone, Copy)]
pub(crate) struct Options {
    /// The most bytes of RAM that the predictor may take on a device while it learns.
    pub ram: Option<usize>,
    pub seed: u64,
}

pub(crate) struct Trained {
    /// Ready to save: learning is on, and it has seen no row yet.
    pub predictor: Predictor,
    pub settings: Settings,
    /// False if no row could be scored, so that the settings are the defaults.
    pub tuned: bool,
    /// The RMSE on the validation slice against passes over the rows before it. Empty if not tuned.
    pub curve: Vec<(f64, f64)>,
}

/// Tunes and trains on the rows of `task`, and moves `progress` on by 100.
pub(crate) fn train(task: &Task<'_>, options: Options, progress: &ProgressBar) -> Result<Trained> {
    let mut settings = Settings {
        encoding: task.config.encoding,
        width: 64,
        anchored: false,
        passes: (1_000_000 / task.rows().max(1)).clamp(2, 40),
        replay_step_size: 0.2,
        replay_trace_decay: 0.9,
        replay_noise: 0.0,
        step_size: 0.03,
        trace_decay: 0.0,
    };
    while options
        .ram
        .is_some_and(|ram| settings.ram(&task.config) > ram)
        && settings.width > 2
    {
        settings.width -= 2;
    }
    let predictor = replay(task, settings, options.seed)?;
    progress.inc(100);
    Ok(Trained {
        predictor,
        settings,
        tuned: false,
        curve: Vec::new(),
    })
}

fn replay(task: &Task<'_>, settings: Settings, seed: u64) -> Result<Predictor> {
    let (returns, encoder) = (Returns::of(task), Encoder::new(task, settings.encoding)?);
    let hands = deal(task.rows(), HAND_FEATURES / encoder.inputs());
    let mut trainer = Trainer::new(
        task,
        &returns,
        &encoder,
        settings,
        hands.len() * settings.passes,
        seed,
    )?;
    for hand in &hands {
        let examples = encoder.examples(hand)?;
        for _ in 0..settings.passes {
            trainer.pass(&examples)?;
        }
    }
    trainer.deployed(&settings)
}
