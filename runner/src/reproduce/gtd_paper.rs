//! The claims and the experiment of Wai, Yang, Wang and Hong.

use anyhow::Result;

use super::finding::Finding;
use super::lab::Lab;
use crate::plot::Series;

/// Figure 1: after 3e5 Markov steps on a Garnet, GTD's MSBE is the smaller the wider the network.
pub(super) fn gtd_width(lab: &mut Lab) -> Result<Finding> {
    let widths: &[u32] = lab.size(&[16, 32, 64, 128, 256], &[16, 32, 64, 128, 256, 512, 1024]);
    let mut finding = Finding::new();
    let (mut bellman_errors, mut value_errors) = (Vec::new(), Vec::new());
    for algorithm in ["gtd", "td"] {
        let (mut msbe, mut rmse) = (Vec::new(), Vec::new());
        for &width in widths {
            let curves = lab.simulate(&format!(
                "garnet --states 500 --actions 5 --branching 10 --features random \
                 --algorithm {algorithm} --activation relu --initial-variance 0.0625 \
                 --width {width} --steps 3e5 --schedule harmonic --step-size 1 --decay-steps 3e4"
            ))?;
            msbe.push(curves.end(width, |score| score.msbe));
            rmse.push(curves.end(width, |score| score.rmse));
        }
        let [msbe, rmse] =
            [msbe, rmse].map(|points| Series::banded(algorithm.to_uppercase(), points));
        finding.measure(format!("{algorithm}_msbe_at_016"), msbe.at(16.0));
        finding.measure(format!("{algorithm}_msbe_at_256"), msbe.at(256.0));
        finding.measure(format!("{algorithm}_rmse_at_256"), rmse.at(256.0));
        finding.measure(format!("{algorithm}_msbe_rises"), msbe.rises());
        bellman_errors.push(msbe);
        value_errors.push(rmse);
    }
    let (narrow, wide) = (bellman_errors[0].at(16.0), bellman_errors[0].at(256.0));
    finding.require(wide <= 0.005 && wide <= narrow / 10.0);
    let title = "Off-policy learning on a Garnet of 500 states and 5 actions";
    finding.draw("gtd-width", title, ["width", "MSBE"], bellman_errors);
    finding.draw(
        "gtd-width-values",
        title,
        ["width", "RMSE of the values"],
        value_errors,
    );
    Ok(finding)
}

/// Section 2.1: off-policy TD may diverge, and GTD does not.
pub(super) fn baird(lab: &mut Lab) -> Result<Finding> {
    let mut run = |algorithm: &str| {
        lab.simulate(&format!(
            "baird --algorithm {algorithm} --activation elu --initial-variance 1 \
             --step-size 0.01 --radius inf --steps 1e5"
        ))
    };
    let (td, gtd) = (run("td")?, run("gtd")?);
    let lines = vec![
        td.series("TD: RMSE", |score| score.rmse),
        gtd.series("GTD: RMSE", |score| score.rmse),
        gtd.series("GTD: MSBE", |score| score.msbe),
    ];
    let mut finding = Finding::new();
    let diverged = finding.measure("td_rmse", td.end(0, |score| score.rmse).y) > 1e3;
    finding.measure("gtd_rmse", lines[1].last());
    let stable = finding.measure("gtd_msbe", lines[2].last()) <= 1e-4;
    finding.require(diverged && stable);
    finding.draw(
        "baird",
        "TD and GTD on Baird's counterexample",
        ["steps", "error"],
        lines,
    );
    Ok(finding)
}
