//! What is learned from a pipe is saved, however the run ends.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use tinytd_tests::Scratch;

use crate::{HEADER, csv, fitted, heater_rows};

/// Starts to learn from a pipe, which stalls in the middle of row 52 with a wild reading behind it.
fn stalled(scratch: &Scratch) -> Child {
    let mut command = scratch.command(&["predict", "m", "--learn", "-o", "later"]);
    let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let text = csv(HEADER, &heater_rows()[..50]) + "0,1,5000\n100,1,2";
    let port = child.stdin.as_mut().unwrap();
    port.write_all(text.as_bytes()).unwrap();
    let answers = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    assert_eq!(answers.take(52).count(), 52);
    child
}

fn rows_saved(scratch: &Scratch) -> u64 {
    let seen = |model| scratch.json(&["inspect", model])["health"]["observations"].as_u64();
    seen("later").unwrap() - seen("m").unwrap()
}

#[test]
fn a_signal_saves_every_whole_row_and_gives_the_warnings() {
    for signal in ["INT", "TERM"] {
        let scratch = fitted();
        let mut child = stalled(&scratch);
        let _open = child.stdin.take();
        let kill = format!("kill -{signal} {}", child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
        let said = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
        assert!(said.contains("far outside"), "{said}");
        assert_eq!(rows_saved(&scratch), 51);
    }
}

#[test]
fn a_stalled_pipe_does_not_hold_up_the_save() {
    let scratch = fitted();
    let mut child = stalled(&scratch);
    let is_saved = (0..600).any(|_| {
        sleep(Duration::from_millis(100));
        scratch.path("later").exists()
    });
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(is_saved);
    assert_eq!(rows_saved(&scratch), 51);
}
