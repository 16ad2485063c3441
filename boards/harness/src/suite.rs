//! Runs the checks, and sums them up in a line for each target.

use std::fmt;
use std::process::ExitCode;
use std::thread;

use crate::build::remove_scratch;
use crate::checks::{CHECKS, Check, LINTS};
use crate::skipped::Skipped;
use crate::target::{ALL, Target};

#[derive(Default)]
struct Tally {
    passed: Vec<&'static str>,
    failed: Vec<&'static str>,
    skipped: Vec<&'static str>,
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.failed.is_empty() {
            "ok"
        } else {
            "FAILED"
        })?;
        let groups = [
            ("failed", &self.failed),
            ("passed", &self.passed),
            ("skipped", &self.skipped),
        ];
        for (verdict, names) in groups.into_iter().filter(|(_, names)| !names.is_empty()) {
            write!(f, "; {verdict} {}", names.join(", "))?;
        }
        Ok(())
    }
}

/// Runs the checks and targets that `names` has, or all of those that it has none of.
pub fn run(names: &[String]) -> ExitCode {
    let (all, names) = match names {
        [first, rest @ ..] if first == "--lint" => (LINTS, rest),
        _ => (CHECKS, names),
    };
    let known: Vec<_> = all
        .iter()
        .map(|check| check.name)
        .chain(ALL.map(|target| target.triple))
        .collect();
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        eprintln!("error: `{unknown}` is none of: {}", known.join(", "));
        return ExitCode::from(2);
    }
    let checks = chosen(all, names, |check| check.name);
    let targets = chosen(&ALL, names, |target| target.triple);
    // Builds take turns, but one target's emulation can run beside another's build.
    let tallies: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = targets
            .iter()
            .map(|target| scope.spawn(|| run_on(**target, &checks)))
            .collect();
        threads
            .into_iter()
            .map(|thread| thread.join().expect("a check panicked"))
            .collect()
    });
    remove_scratch();
    let mut code = ExitCode::SUCCESS;
    for (target, tally) in targets.iter().zip(tallies) {
        println!("{}: {tally}", target.triple);
        if !tally.failed.is_empty() {
            code = ExitCode::FAILURE;
        }
    }
    code
}

fn chosen<'a, T>(all: &'a [T], names: &[String], name: fn(&T) -> &str) -> Vec<&'a T> {
    let named = |item: &&T| names.iter().any(|wanted| wanted == name(item));
    let some: Vec<_> = all.iter().filter(named).collect();
    if some.is_empty() {
        all.iter().collect()
    } else {
        some
    }
}

fn run_on(target: Target, checks: &[&Check]) -> Tally {
    let mut tally = Tally::default();
    for check in checks
        .iter()
        .filter(|check| check.targets.contains(&target))
    {
        let (group, text) = match (check.run)(target) {
            Ok(found) => (&mut tally.passed, found),
            Err(error) if error.is::<Skipped>() => {
                (&mut tally.skipped, format!("skipped: {error}"))
            }
            Err(error) => (&mut tally.failed, format!("FAILED: {error:#}")),
        };
        group.push(check.name);
        eprintln!("  {} on {}: {text}", check.name, target.name);
    }
    tally
}
