//! The `fit` command, end to end.

mod ahead;
mod blank;
mod choosing;
mod countdowns;
mod devices;
mod divergence;
mod episodes;
mod files;
mod off_policy;
mod papers;
mod questions;
mod readings;
mod real;
mod report;
mod streams;
mod support;
mod verdicts;
mod what_if;
mod wide;
mod windows;
