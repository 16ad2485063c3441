//! The progress of a fit, and its caller's chance to stop it.

use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Result, ensure};

/// Tells a caller how far the work has come, from 0 to 1. The caller stops it by giving false.
pub(crate) struct Watch<'a> {
    report: &'a (dyn Fn(f64) -> bool + Sync),
    percent: AtomicU32,
}

impl<'a> Watch<'a> {
    pub fn new(report: &'a (dyn Fn(f64) -> bool + Sync)) -> Self {
        Self {
            report,
            percent: AtomicU32::new(0),
        }
    }

    /// Notes that so many `percent` more are done, and fails if the work is to stop.
    pub fn advance(&self, percent: u32) -> Result<()> {
        let done = self.percent.fetch_add(percent, Ordering::Relaxed) + percent;
        ensure!(
            (self.report)(f64::from(done.min(100)) / 100.0),
            "interrupted"
        );
        Ok(())
    }
}
