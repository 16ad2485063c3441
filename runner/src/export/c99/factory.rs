//! The pipeline that the C starts from, and what its self-test must give.

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use tinytd::pipeline::{Design, Layout, Pipeline};

use super::uses::Uses;
use crate::model_file::ModelFile;

/// Far more than a microcontroller holds, and as much as compilers take quickly as source.
const MAX_BYTES: usize = 8 << 20;
/// Enough for pending rows to retire, and few enough for an AVR to take a second or two.
const SELF_TEST_STEPS: u32 = 48;

pub(super) struct Factory {
    /// What `NAME_save` writes straight after `NAME_init`.
    pub file: ModelFile,
    design: Vec<u32>,
    pub state: Vec<u32>,
    pub layout: Layout,
    pub uses: Uses,
}

#[derive(Serialize)]
pub(super) struct SelfTest {
    steps: u32,
    /// The ticks of each step.
    period: u32,
    hash: String,
}

impl Factory {
    pub fn new(source: &ModelFile, frozen: bool) -> Result<Self> {
        let bytes = source.model().bytes();
        ensure!(
            bytes.len() <= MAX_BYTES,
            "the model has {} bytes, and the most that can be exported is {MAX_BYTES}; make a smaller one with `fit --ram`",
            bytes.len()
        );
        // A checkpoint of frozen firmware has no memory for learning, whatever was asked.
        let learning = !frozen && source.fresh_pipeline(true).is_ok();
        let (design, mut state) = source.fresh_pipeline(learning)?.context(
            "--c99 takes the models that `fit` now saves. This is a version-1 model or one of the \
             papers' learners: export it with --rust, or fit again",
        )?;
        let parsed = Design::parse(&design)?;
        let (layout, uses) = (parsed.layout(), Uses::of(&parsed, learning));

        // No answer depends on what an earlier series left behind, so that takes no flash.
        let spare = layout.words - uses.spare;
        state.resize(layout.words, 0);
        for unused in [
            0..layout.scratch,
            layout.history.clone(),
            spare..layout.words,
        ] {
            state[unused].fill(0);
        }
        if !learning {
            state.truncate(layout.frozen);
        }
        Pipeline::new(&design, &mut state)?.begin_series();
        Ok(Self {
            file: ModelFile::from_pipeline(&design, &state, source.exported_labels())?,
            design,
            state,
            layout,
            uses,
        })
    }

    pub fn design(&self) -> Design<'_> {
        Design::parse(&self.design).expect("it was parsed before")
    }

    pub fn design_words(&self) -> &[u32] {
        &self.design
    }

    /// The words of the state that hold what was learned.
    pub fn learned(&self) -> &[u32] {
        &self.state[self.layout.scratch..self.layout.history.start]
    }

    /// The words that learning goes on from.
    pub fn matrix(&self) -> &[u32] {
        let end = self.state.len() - self.uses.spare;
        (self.state.get(self.layout.history.end..end)).unwrap_or_default()
    }

    /// The bytes of a saved model before its design.
    pub fn preamble(&self) -> &[u8] {
        let bytes = self.file.model().bytes();
        let checksum = 1;
        let later = self.design.len() + self.state.len() - self.layout.scratch + checksum;
        &bytes[..bytes.len() - 4 * later]
    }

    /// Those after its design.
    pub fn saved_state(&self) -> &[u8] {
        &self.file.model().bytes()[self.preamble().len() + size_of_val(&*self.design)..]
    }

    /// Makes the run that `NAME_self_test` makes.
    pub fn self_test(&self) -> Result<SelfTest> {
        let design = self.design();
        let [shortest, longest] = design.settings.usual_steps;
        let period = (shortest as f64 * longest as f64).sqrt() as u32;
        let period = period.min(design.settings.longest_step).max(1);
        let period = match self.uses.paced {
            true => shortest,
            false => period,
        };
        let made_up = |hash: u32| f32::from_bits(0x4000_0000 | hash >> 9) - 3.0;

        let (mut state, mut hash) = (self.state.clone(), 0x811C_9DC5);
        let mut pipeline = Pipeline::new(&self.design, &mut state)?;
        if self.uses.clockless {
            pipeline.set_clock(0, 0);
        }
        for step in 0..SELF_TEST_STEPS {
            let mut readings = Vec::new();
            for input in design.inputs {
                hash = hash_of(hash, pipeline.answers().iter().map(|x| x.to_bits()));
                let reading = input.centre + input.spread * made_up(hash);
                readings.push(reading.clamp(input.familiar[0], input.familiar[1]));
            }
            // A made-up reading may happen to be a code for a missing one.
            pipeline.observe(&readings, step.wrapping_mul(period)).ok();
            if self.uses.sums {
                // A reward that the guard doubts is counted, and so shows in the state.
                pipeline.reward(made_up(hash)).ok();
            }
            if self.uses.control.is_some() {
                hash = hash.wrapping_add(pipeline.choose(0).unwrap_or(0) as u32);
            } else if self.uses.learning && design.actions() > 0 {
                let action = Some(step as usize).filter(|&step| step < design.actions());
                pipeline.action(action.unwrap_or(0))?;
            }
        }
        let stored = &state[self.layout.scratch..state.len() - self.uses.spare];
        Ok(SelfTest {
            steps: SELF_TEST_STEPS,
            period,
            hash: format!("{:#010X}", hash_of(hash, stored.iter().copied())),
        })
    }
}

/// FNV-1a, from a `hash` so far.
fn hash_of(hash: u32, words: impl Iterator<Item = u32>) -> u32 {
    let add = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    words.flat_map(u32::to_le_bytes).fold(hash, add)
}
