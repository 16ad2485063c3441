//! One pipeline for many series: each has its own history, and they share what is learned.

use std::ops::Range;

use anyhow::{Result, ensure};
use tinytd::pipeline::{Design, Pipeline};

use crate::model_file::{Labels, ModelFile};

/// The most memory for the histories of all series.
const MAX_BYTES: usize = 2 << 30;

#[derive(Clone)]
pub(super) struct Fleet {
    design: Vec<u32>,
    state: Vec<u32>,
    /// Where the state has the history of the `present` series.
    history: Range<usize>,
    present: usize,
    /// The history of each series, as it was when its last turn ended.
    parked: Vec<u32>,
}

impl Fleet {
    /// Takes a checked design, and a state that is at the beginning of a series.
    pub fn new(design: Vec<u32>, state: Vec<u32>) -> Result<Self> {
        let history = Design::parse(&design)?.layout().history;
        let history = history.start..history.end.min(state.len());
        Ok(Self {
            parked: vec![0; history.len()],
            present: 0,
            history,
            design,
            state,
        })
    }

    pub fn design(&self) -> Design<'_> {
        Design::parse(&self.design).expect("the design was checked")
    }

    /// How many series have had a turn.
    pub fn count(&self) -> usize {
        self.parked.len() / self.history.len()
    }

    pub fn pipeline(&mut self) -> Pipeline<'_> {
        Pipeline::new(&self.design, &mut self.state).expect("the state was checked")
    }

    /// The pipeline with the history of `series`, which is a known one or the next.
    pub fn turn_to(&mut self, series: usize) -> Result<Pipeline<'_>> {
        if series == self.present {
            return Ok(self.pipeline());
        }
        let (words, is_new) = (self.history.len(), series >= self.count());
        if is_new {
            let most = MAX_BYTES / (4 * words);
            ensure!(
                series < most,
                "this model can follow at most {most} series at once; split the log"
            );
            self.parked.resize((series + 1) * words, 0);
        }
        let history = &mut self.state[self.history.clone()];
        self.parked[self.present * words..][..words].copy_from_slice(history);
        history.copy_from_slice(&self.parked[series * words..][..words]);
        self.present = series;
        let mut pipeline = self.pipeline();
        if is_new {
            pipeline.begin_series();
        }
        Ok(pipeline)
    }

    pub fn to_file(&self, labels: Labels) -> Result<ModelFile> {
        ModelFile::from_pipeline(&self.design, &self.state, labels)
    }
}
