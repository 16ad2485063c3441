//! Long work on a thread of its own, while Python's thread shows progress and listens for Ctrl-C.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use tinytd_runner::api::Progress;

use crate::{lock, raise};

const GLANCE: Duration = Duration::from_millis(50);
/// As much as the command's main thread has.
const STACK_BYTES: usize = 8 << 20;

#[derive(Default)]
struct Shared {
    /// The bits of the share that is done.
    done: AtomicU64,
    stopped: AtomicBool,
}

/// Runs `work` without the GIL, and calls `show` with its progress. If Python raises, the work is
/// told to stop and is not waited for, so it must own all that it changes.
pub fn watch<T: Send + 'static>(
    show: &Bound<'_, PyAny>,
    work: impl FnOnce(Progress) -> anyhow::Result<T> + Send + 'static,
) -> PyResult<T> {
    let (py, shared) = (show.py(), Arc::new(Shared::default()));
    let ((sender, receiver), theirs) = (channel(), Arc::clone(&shared));
    thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || {
            let progress = |done: f64| {
                theirs.done.store(done.to_bits(), Relaxed);
                !theirs.stopped.load(Relaxed)
            };
            sender.send(work(&progress)).ok();
        })?;
    let receiver = Mutex::new(receiver);
    loop {
        match py.detach(|| lock(&receiver).recv_timeout(GLANCE)) {
            Ok(result) => return result.map_err(raise),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("tinytd panicked, which is a bug"));
            }
        }
        let done = f64::from_bits(shared.done.load(Relaxed));
        let shown = py.check_signals().and_then(|()| show.call1((done,)));
        shown.inspect_err(|_| shared.stopped.store(true, Relaxed))?;
    }
}
