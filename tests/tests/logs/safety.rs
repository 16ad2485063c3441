//! No slip at the command line costs a log.

use std::process::{Command, Output};

use super::*;

fn shell(folder: &Scratch, line: &str) -> Output {
    // The limit on file size ends a run that feeds on its own output.
    let script = format!("ulimit -f 2000; \"$0\" {line}");
    let mut command = Command::new("sh");
    command.args(["-c", &script]).arg(tinytd_tests::binary());
    command.current_dir(folder.path("")).output().unwrap()
}

#[test]
fn no_log_is_overwritten_or_appended_to() {
    let log = table(&room(200, 0));
    let folder = Fit::new(&log, FLAGS).folder;
    folder.write("other", &log);
    std::fs::hard_link(folder.path("log"), folder.path("link")).unwrap();
    for (line, reason) in [
        (format!("fit {FLAGS} -o log other"), "not a model"),
        (
            format!("fit {FLAGS} -o model --report log other"),
            "not a report",
        ),
        (format!("fit {FLAGS} -o log - < log"), "also an input"),
        (format!("fit {FLAGS} -o link log"), "also an input"),
        ("predict model --learn -o log < log".into(), "also an input"),
        ("predict model --learn -o log other".into(), "not a model"),
        ("predict model log >> log".into(), "printed into"),
        ("predict model < log >> link".into(), "printed into"),
        ("simulate -o log".into(), "not a model"),
    ] {
        let output = shell(&folder, &line);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && message.contains(reason),
            "{line}: {message}"
        );
        assert_eq!(folder.read("log"), log, "{line}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_under_standard_error_changes_no_result() {
    let folder = Scratch::default();
    folder.write("log", table(&room(200, 0)) + "12000,65535,20\n");
    for (line, status) in [
        (&*format!("fit log {FLAGS} -o model"), 0),
        ("predict model log", 0),
        ("predict model absent", 1),
        ("predict --absent", 2),
    ] {
        assert!(!shell(&folder, line).stderr.is_empty(), "{line}");
        let output = shell(&folder, &format!("{line} 2> /dev/full"));
        assert_eq!(output.status.code(), Some(status), "{line}");
    }
}
