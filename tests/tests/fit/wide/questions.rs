//! Six questions in one model, against a model of 8 KiB for each.

use super::{Log, Truth, geometric_mean, logs, predictions};
use crate::support::{Fit, column};

/// The manifest's signal and the first two other inputs, if the log has as many.
fn signals(log: &Log) -> Option<[&str; 3]> {
    let inputs = log.entry["inputs"].as_array().unwrap();
    let names = inputs.iter().map(|name| name.as_str().unwrap());
    let mut others = names.filter(|&name| name != log.signal);
    Some([&log.signal, others.next()?, others.next()?])
}

/// The geometric mean and the greatest of the answers' errors in one model over those in their
/// own, and the same ratio for the RAM. The one model is allowed half of the others' RAM.
fn compare(log: &Log, signals: [&str; 3]) -> [f64; 3] {
    // The second horizon is four times as long.
    let gammas @ [near, far] = [log.gamma, 1.0 - (1.0 - log.gamma) / 4.0];
    let ram = |fit: &Fit| fit.number("/device/ram_bytes");
    let (mut apart, mut their_ram) = (Vec::new(), 0.0);
    for signal in signals {
        for gamma in gammas {
            let fit = log.fit(&format!("--signal {signal} --gamma {gamma} --ram 8KiB"));
            let truth = Truth::of(log, signal, gamma);
            let error = truth.score(&column(&predictions(&fit, &log.text), "value"));
            apart.push((truth, error));
            their_ram += ram(&fit);
        }
    }

    let (signals, half) = (signals.join(" --signal "), their_ram as usize / 2);
    let flags = format!("--signal {signals} --gamma {near} --gamma {far} --ram {half}");
    let together = log.fit(&flags);
    let printed = predictions(&together, &log.text);
    let ratio = |(answer, (truth, error)): (usize, (Truth, f64))| {
        let name = together.json["answers"][answer]["column"].as_str().unwrap();
        truth.score(&column(&printed, name)) / error
    };
    let ratios: Vec<_> = apart.into_iter().enumerate().map(ratio).collect();
    let worst = ratios.iter().copied().fold(0.0, f64::max);
    [geometric_mean(ratios), worst, ram(&together) / their_ram]
}

#[test]
#[ignore = "slow, and needs the real logs"]
fn long_six_questions_share_one_model() {
    let mut results = Vec::new();
    println!("| Log | Error | Worst answer | RAM |");
    for log in &logs() {
        let Some(signals) = signals(log) else {
            continue;
        };
        let [error, worst, ram] = compare(log, signals);
        println!("| {} | {error:.2} | {worst:.2} | {ram:.2} |", log.name);
        results.push((log.name.clone(), error, ram));
    }
    assert_eq!(results.len(), 6);
    let costly = results.iter().filter(|(_, error, _)| *error > 1.1);
    assert!(costly.count() <= 1, "{results:?}");
    for (name, error, ram) in results {
        assert!(
            error <= 1.15 && ram <= 0.5,
            "{name}: error {error}, RAM {ram}"
        );
    }
}
