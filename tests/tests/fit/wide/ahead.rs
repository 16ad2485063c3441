//! The value one horizon ahead on each wide log, beside ridge regression's.

use super::{geometric_mean, logs};
use crate::support::Fit;

#[test]
#[ignore = "slow, and needs the real logs"]
fn long_values_ahead_beat_ridge_regression_and_their_intervals_hold() {
    let (mut ratios, mut coverages) = (Vec::new(), Vec::new());
    for log in logs() {
        let period = log.entry["period_rows"]
            .as_u64()
            .map_or(String::new(), |rows| format!(" --period {rows}"));
        let flags = format!(
            "--signal {} --ahead {:.0} --interval 0.9 --ram 8KiB{period}",
            log.signal,
            1.0 / (1.0 - log.gamma)
        );
        let fit = Fit::new(&log.text, &flags);
        let (ratio, coverage) = (
            fit.error("learning") / fit.error("ridge"),
            fit.number("/held_out/coverage"),
        );
        println!(
            "{}: {ratio:.3} of ridge regression's error, coverage {coverage:.3}",
            log.name
        );
        ratios.push(ratio);
        coverages.push(coverage);
    }
    println!(
        "geometric mean: {:.3}",
        geometric_mean(ratios.iter().copied())
    );
    assert!(ratios.iter().filter(|&&ratio| ratio < 1.0).count() >= 8);
    assert!(coverages.iter().all(|share| (0.85..=0.95).contains(share)));
}
