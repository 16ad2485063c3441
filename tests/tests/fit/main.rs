//! The `fit` command, end to end.

mod divergence;
mod episodes;
mod files;
mod off_policy;
mod readings;
mod real;
mod report;
mod support;
mod verdicts;
mod wide;
