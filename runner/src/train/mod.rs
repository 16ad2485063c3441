//! Chooses a predictor's settings for a log, and trains it.

mod examples;
mod replay;
mod search;
mod settings;
mod space;
mod validation;

use anyhow::Result;
use indicatif::ProgressBar;

use examples::{Encoder, deal};
use replay::{Returns, Trainer};
use search::Search;
pub(crate) use settings::Settings;
use space::Space;

use crate::heap::Predictor;
use crate::task::Task;

/// The most features held in memory at once.
const HAND_FEATURES: usize = 1 << 24;
/// The training on every row may take as long as this many trials, or two passes if that is more.
const FINAL_TRIALS: usize = 24;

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
    let end = progress.position() + 100;
    let space = Space::new(task, options.ram);
    let search = Search::new(task, &space, options.seed)?;
    let mut settings = space.default()?;
    if let Some(search) = &search {
        settings = search.run(settings, progress)?;
    }
    let passes = space.affordable_passes(&settings, task.rows(), FINAL_TRIALS);
    let (predictor, curve) = rayon::join(
        || replay(task, Settings { passes, ..settings }, options.seed),
        || {
            search
                .as_ref()
                .map(|search| search.curve(settings))
                .transpose()
        },
    );
    progress.set_position(end);
    Ok(Trained {
        predictor: predictor?,
        settings: Settings { passes, ..settings },
        tuned: search.is_some(),
        curve: curve?.unwrap_or_default(),
    })
}

/// Trains on every row, a hand at a time.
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
    Ok(settings.deploy(&trainer.predictor)?)
}
