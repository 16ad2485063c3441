//! The files that `fit` writes, and the ones it must leave alone.

use std::fs;

use tinytd_tests::Scratch;

use crate::support::{arguments, product_log};

const FLAGS: &str = "--signal y --gamma 0.3";
const EARLIER: &[u8] = include_bytes!("../../fixtures/v1/gtd.tinytd");

/// A folder with a log and an earlier model.
fn folder(rows: usize) -> Scratch {
    let folder = Scratch::default();
    folder.write("log.csv", product_log(rows));
    folder.write("model.tinytd", EARLIER);
    folder
}

fn assert_untouched(folder: &Scratch) {
    assert_eq!(fs::read(folder.path("model.tinytd")).unwrap(), EARLIER);
    assert_eq!(
        fs::read_dir(folder.path("")).unwrap().count(),
        2,
        "a stray file was left"
    );
}

#[test]
fn no_output_may_replace_a_log_or_the_other_output() {
    let folder = folder(50);
    for outputs in [
        "-o ./log.csv",
        "-o model.tinytd --report log.csv",
        "-o model.tinytd --report ./model.tinytd",
        "-o new.tinytd --report ./new.tinytd",
    ] {
        let line = format!("fit log.csv {FLAGS} {outputs}");
        let message = folder.refusal(&line.split(' ').collect::<Vec<_>>());
        assert!(message.contains("overwritten"), "{message}");
        assert_eq!(folder.read("log.csv"), product_log(50));
        assert_untouched(&folder);
    }
}

#[test]
fn a_report_that_cannot_be_written_leaves_the_earlier_model() {
    let folder = folder(50);
    let message = folder.refusal(&arguments(&format!("{FLAGS} --report missing/report.html")));
    assert!(message.contains("missing/report.html"), "{message}");
    assert_untouched(&folder);
}

#[cfg(unix)]
mod unix {
    use std::io::Write;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_full_disk_leaves_the_earlier_model() {
        let folder = folder(200);
        // A limit on file size fails a write part of the way through, as a full disk does.
        let output = Command::new("sh")
            .args(["-c", r#"trap "" XFSZ; ulimit -f 1; exec "$0" "$@""#])
            .arg(tinytd_tests::binary())
            .args(arguments(FLAGS))
            .current_dir(folder.path(""))
            .output()
            .unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{message}");
        assert!(message.contains("cannot write model.tinytd"), "{message}");
        assert_untouched(&folder);
    }

    #[test]
    fn an_interrupt_leaves_the_earlier_model() {
        let folder = folder(1);
        let line = format!("fit - -o model.tinytd {FLAGS}");
        let mut command = folder.command(&line.split(' ').collect::<Vec<_>>());
        // A shell starts background jobs with SIGINT ignored, and a child would inherit that.
        let hear_interrupts = || {
            // SAFETY: the default action runs none of our code.
            unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
            Ok(())
        };
        // SAFETY: `signal` may be called between a fork and an exec.
        unsafe { command.pre_exec(hear_interrupts) };
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        // This returns once nearly all of the log has been read, with the training still to do.
        let log = product_log(100_000);
        child
            .stdin
            .take()
            .unwrap()
            .write_all(log.as_bytes())
            .unwrap();
        let kill = Command::new("sh")
            .arg("-c")
            .arg(format!("kill -INT {}", child.id()))
            .status();
        assert!(kill.unwrap().success());
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGINT));
        assert_untouched(&folder);
    }
}
