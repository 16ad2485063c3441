//! The default learner, as stages with their constants apart from their state.
//!
//! ```text
//! readings ─► guard ─► clock ─► features ─┬─► least squares ─┬─► heads ─► answers
//!                                         └─► network ───────┘
//! ```
//!
//! The papers' network, with their own steps, can take the place of both: see [`Neural`].
//!
//! [`Dynamics`] beside them give the same answers for an action that is held.
//!
//! Each answer is a general value function: an average of a signal (nexting) or its value at a fixed
//! time, a sum of rewards, or the chance of an event and the wait for it. A [`Design`] says what they are, and stays in flash.
//! The state is one array of words in RAM, and a [`Pipeline`] is a view of the two. Firmware uses
//! them through [`Predictor`](crate::Predictor); this module is for programs that make designs.
//!
//! ```
//! use tinytd::pipeline::{Design, Feature, Head, Horizon, Input, Pipeline, Settings};
//!
//! // What will one reading average over the next ten steps or so?
//! let settings = Settings { solved: 2, forgetting: 0.001, penalty: 1.0, trace_decay: 1.0, ..Settings::default() };
//! let inputs = [Input { spread: 1.0, familiar: [-2.0, 2.0], fence: [-9.0, 9.0], ..Input::default() }];
//! let level = Feature { kind: Feature::LEVEL, gain: 1.0, ..Feature::default() };
//! let features = [level, Feature { kind: Feature::TREND, parameter: 0.5, gain: 10.0, ..level }];
//! let horizons = [Horizon { length: 0.1, ..Horizon::default() }];
//! let heads = [Head { gain: 1.0, bounds: [-1.0, 1.0], recency: 0.1, ..Head::default() }];
//! let mut design = Design::EMPTY;
//! (design.settings, design.inputs, design.features) = (&settings, &inputs, &features);
//! (design.horizons, design.heads) = (&horizons, &heads);
//! design.check()?;
//!
//! let (words, mut state): (Vec<u32>, _) = (design.words().collect(), vec![0; design.layout().words]);
//! let mut pipeline = Pipeline::new(&words, &mut state)?;
//! pipeline.start();
//! for step in 0..=2000 {
//!     pipeline.observe(&[(step as f32 * std::f32::consts::TAU / 50.0).sin()], 0)?;
//! }
//! // The wave is at zero and rising.
//! assert!(pipeline.answers()[0] > 0.4);
//! # Ok::<(), tinytd::Error>(())
//! ```

mod answers;
mod build;
mod check;
mod choosing;
mod clock;
mod control;
mod controller;
mod countdown;
mod design;
mod draft;
mod dynamics;
mod encoder;
mod events;
mod excursion;
mod fallback;
mod features;
mod guard;
mod heads;
mod least_squares;
mod maths;
mod networks;
mod neural;
mod outline;
mod pending;
mod profiles;
mod records;
mod rewards;
mod scaling;
mod stages;
mod state;
mod step;
mod surprise;
mod survey;
mod terms;
mod trunk;
mod view;
mod what_if;
mod words;

pub use clock::{is_glance, made_up_rows};
pub use controller::{Controller, Grid};
pub use design::Design;
pub(crate) use draft::Draft;
pub use dynamics::Future;
pub use guard::is_fault_code;
pub use neural::Neural;
pub(crate) use outline::{Outline, peek};
pub use records::{
    Code, Ending, Feature, FeatureKind, Head, HeadKind, Horizon, HorizonKind, Input, LIMIT, Period,
    Profile, Settings, Test,
};
pub use stages::{Everything, Linked, Stages};
pub use state::{Counters, Layout};
pub use terms::{Dynamics, Outlook, Term};
pub use view::{Pipeline, Weights};
