//! The settings that are worth trying on a log, within its limits of time and RAM.

use anyhow::{Result, anyhow};
use tinytd::{Encoding, PredictorConfig, Question};

use super::settings::Settings;
use crate::task::Task;

/// Encodings that would give more features than this are not tried.
const MOST_FEATURES: usize = 1024;
/// What a trial may spend on replay, in weights visited.
const TRIAL_WORK: usize = 1_200_000_000;
/// A step costs about as much as visiting this many weights, whatever the network's size.
const STEP_OVERHEAD: usize = 2000;
const USUAL_PASSES: usize = 16;
const MOST_PASSES: usize = 144;
/// A pass leaves the share of its error that lies past gaps, so a log in short pieces needs more
/// passes: enough to shrink the error by this many factors of e.
const SETTLING: f64 = 6.0;

pub(super) struct Space {
    question: PredictorConfig,
    ram: usize,
    /// The passes of a thorough replay.
    passes: usize,
}

impl Space {
    pub fn new(task: &Task<'_>, ram: Option<usize>) -> Self {
        Self {
            question: task.config,
            ram: ram.unwrap_or(usize::MAX),
            passes: ((SETTLING / (1.0 - task.unseen_share())) as usize).clamp(USUAL_PASSES, 2000),
        }
    }

    /// What is used when nothing can be scored, and where a search starts.
    pub fn default(&self) -> Result<Settings> {
        let usual = Settings {
            encoding: self.question.encoding,
            width: 32,
            linear: false,
            anchored: self.question.anchored,
            passes: self.passes,
            replay_trace_decay: 0.95,
            step_size: 0.1,
            trace_decay: 0.0,
            persistence_only: false,
        };
        let plain = Settings {
            encoding: Encoding::Standard,
            ..usual
        };
        let smallest = plain.straightened();
        let mut all = [usual, plain, smallest].into_iter();
        all.find_map(|settings| self.fitted(settings))
            .ok_or_else(|| {
                anyhow!(
                    "the smallest model of {} inputs takes {} bytes of RAM; raise --ram, or use \
                 fewer --inputs",
                    self.question.readings,
                    smallest.ram(&self.question),
                )
            })
    }

    /// The kinds of model, each lightly and thoroughly trained.
    pub fn kinds(&self, default: Settings) -> Vec<Settings> {
        let with = |encoding| Settings {
            encoding,
            width: 32,
            linear: false,
            ..default
        };
        let networks = [Encoding::Standard, Encoding::Trends, Encoding::Knots(5)].map(with);
        let lines =
            [Encoding::Standard, Encoding::Trends].map(|encoding| with(encoding).straightened());
        let light = |settings| Settings {
            passes: 2,
            replay_trace_decay: 0.8,
            ..settings
        };
        self.allowed(
            lines
                .into_iter()
                .chain(networks)
                .flat_map(|settings| [light(settings), settings]),
        )
    }

    /// `best` with one thing changed about its network or its replay.
    pub fn neighbours(&self, best: Settings) -> Vec<Settings> {
        let mut all = Vec::new();
        // With no pass at all, the model is the mean or persistence.
        for passes in [
            0,
            best.passes.div_ceil(3),
            (3 * best.passes).min(MOST_PASSES),
        ] {
            all.push(Settings { passes, ..best });
        }
        for replay_trace_decay in [0.5, 0.8, 0.95, 1.0] {
            all.push(Settings {
                replay_trace_decay,
                ..best
            });
        }
        if !best.linear {
            all.extend([16, 64].map(|width| Settings { width, ..best }));
        }
        if let Encoding::Knots(knots) = best.encoding {
            all.push(Settings {
                encoding: Encoding::Knots(2 * knots - 1),
                ..best
            });
        }
        if self.question.question == Question::Signal {
            all.push(Settings {
                anchored: !best.anchored,
                ..best
            });
        }
        self.allowed(all)
    }

    /// `best` with each way to go on learning that its RAM allows.
    pub fn paces(&self, best: Settings) -> Vec<Settings> {
        let plain = [0.01, 0.03, 0.3, 1.0].map(|step_size| (step_size, 0.0));
        let traced = [(0.03, 0.8), (0.3, 0.8), (0.3, 0.95)];
        let paces = plain
            .into_iter()
            .chain(traced)
            .map(|(step_size, trace_decay)| Settings {
                step_size,
                trace_decay,
                ..best
            });
        paces
            .filter(|settings| settings.ram(&self.question) <= self.ram)
            .collect()
    }

    /// The passes over `rows` rows that `settings` can have within `trials` trials' worth of work.
    pub fn affordable_passes(&self, settings: &Settings, rows: usize, trials: usize) -> usize {
        let step = settings.config(&self.question).shape().weights() + STEP_OVERHEAD;
        settings
            .passes
            .min((trials * TRIAL_WORK / step / rows.max(1)).max(2))
    }

    pub fn ram(&self, settings: &Settings) -> usize {
        settings.ram(&self.question)
    }

    fn allowed(&self, all: impl IntoIterator<Item = Settings>) -> Vec<Settings> {
        all.into_iter()
            .filter_map(|settings| self.fitted(settings))
            .collect()
    }

    /// `settings` with as much of its width as fits, unless that leaves too few units.
    fn fitted(&self, settings: Settings) -> Option<Settings> {
        let features = settings.config(&self.question).shape().inputs;
        if features > MOST_FEATURES && settings.encoding != Encoding::Standard {
            return None;
        }
        let narrower = (4..settings.width).step_by(4).rev();
        let widths = std::iter::once(settings.width).chain(narrower);
        widths
            .map(|width| Settings { width, ..settings })
            .find(|settings| self.ram(settings) <= self.ram)
    }
}

impl Settings {
    fn straightened(self) -> Self {
        Self {
            linear: true,
            width: 2,
            ..self
        }
    }
}
