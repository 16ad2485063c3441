//! Short made-up runs, whose checksums an exported self-test compares between host and chip.

use rand_core::Rng;

use crate::error::check_length;
use crate::model::Persist;
use crate::pipeline::{Design, Linked, Pipeline, Stages};
use crate::{Error, Learner, Next, Predictor, Storage, Transition};

const STEPS: u32 = 48;

impl<S: Storage> Predictor<S> {
    /// Observes made-up readings of the usual size, and gives a checksum of the answers and of
    /// the state after them. `readings` is scratch for one observation. This is for the self-test
    /// of an export: the run may change between releases, and it spoils what was learned.
    #[doc(hidden)]
    pub fn fingerprint(&mut self, readings: &mut [f32]) -> Result<u32, Error> {
        let mut hash = Hash::EMPTY;
        hash.run(&mut self.pipeline()?, readings)?;
        let [_, state] = self.words().unwrap_or_default();
        state.iter().for_each(|word| hash.add(&word.to_le_bytes()));
        Ok(hash.0)
    }
}

impl<S: Storage> Learner<S> {
    /// Steps on made-up transitions, and gives a checksum of the values and of the state after
    /// them. `scratch` holds two states' features. As with [`Predictor::fingerprint`], it is for
    /// self-tests.
    pub fn fingerprint(&mut self, scratch: &mut [f32]) -> Result<u32, Error> {
        let inputs = self.config().shape.inputs;
        check_length(scratch, 2 * inputs)?;
        // Features no longer than the unit vectors that the step size was chosen for.
        let largest = 1.0 / libm::sqrtf(inputs as f32);
        let (mut rng, mut hash) = (crate::rng(0), Hash::EMPTY);
        for _ in 0..STEPS {
            scratch.fill_with(|| uniform(&mut rng, -largest, largest));
            let (now, next) = scratch.split_at_checked(inputs).unwrap_or_default();
            let reward = uniform(&mut rng, 0.0, 1.0);
            let step = self.step(&Transition::new(now, reward, 0.5, Next::State(next)));
            hash.add_answer(step.map(|step| step.value));
        }
        hash.finish(self)
    }
}

fn uniform(rng: &mut impl Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * ((rng.next_u32() >> 8) as f32 / (1 << 24) as f32)
}

/// FNV-1a. A CRC would not do: that of a model, which ends in its own CRC, is a constant.
struct Hash(u32);

impl Hash {
    const EMPTY: Self = Self(0x811C_9DC5);

    fn add(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = (self.0 ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        }
    }

    /// A sound model may still diverge on made-up inputs. The chip must then refuse them too.
    fn add_answer(&mut self, answer: Result<f32, Error>) {
        self.add(&answer.unwrap_or(f32::INFINITY).to_le_bytes());
    }

    /// Adds a pipeline's answers to readings within one spread of each input's centre.
    fn run<L: Linked>(
        &mut self,
        pipeline: &mut Pipeline<'_, L>,
        readings: &mut [f32],
    ) -> Result<(), Error> {
        let Design {
            settings, inputs, ..
        } = *pipeline.design();
        let [shortest, longest] = settings.usual_steps;
        let period = shortest.midpoint(longest).min(settings.longest_step).max(1);
        let rng = &mut crate::rng(0);
        for step in 0..STEPS {
            for (reading, input) in readings.iter_mut().zip(inputs) {
                *reading = input.centre + input.spread * uniform(rng, -1.0, 1.0);
            }
            pipeline.observe(readings, step.wrapping_mul(period))?;
            let answers = pipeline.answers().iter();
            answers.for_each(|answer| self.add(&answer.to_le_bytes()));
            if L::STAGES.has(Stages::SUMS) && pipeline.design().sums_rewards() {
                // A reward that the guard doubts is counted, and so shows in the state.
                pipeline.reward(uniform(rng, 0.0, 1.0)).ok();
            }
            if L::STAGES.has(Stages::CONTROL) && !pipeline.design().controller.is_empty() {
                self.add(&[pipeline.choose(0)? as u8]);
            } else if L::STAGES.has(Stages::PAPERS)
                && let Some(action) = (step as usize).checked_rem(pipeline.design().actions())
            {
                pipeline.action(action)?;
            }
        }
        Ok(())
    }

    fn finish(mut self, learner: &impl Persist) -> Result<u32, Error> {
        learner.write_to(&[], &mut |bytes| {
            self.add(bytes);
            Ok(())
        })?;
        Ok(self.0)
    }
}
