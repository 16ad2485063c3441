//! Baird's counterexample, on which plain off-policy TD diverges.

use tinytd_tests::Scratch;

use crate::support::{Fit, assert_near, column};

#[test]
fn plain_td_says_that_it_diverged_and_fit_finds_the_value_from_the_same_log() {
    let folder = Scratch::default();
    let line = "simulate baird --algorithm td --steps 20000 --log log.csv";
    let simulated = folder.json(&line.split(' ').collect::<Vec<_>>());
    assert_eq!(simulated["status"], "diverged");

    // Baird pays nothing, which a model that never moves would also get right. With a reward of 1
    // on every step, every value under any policy is 1 / (1 − γ).
    let log = folder.read("log.csv");
    let (header, rows) = log.split_once('\n').unwrap();
    let place = header.split(',').position(|name| name == "reward").unwrap();
    let paid = rows.lines().enumerate().map(|(row, line)| {
        let mut cells: Vec<&str> = line.split(',').collect();
        // Noise that averages 1 leaves something to learn.
        cells[place] = ["0", "2", "1"][row % 3];
        cells.join(",") + "\n"
    });
    folder.write("log.csv", format!("{header}\n{}", paid.collect::<String>()));
    let words: Vec<&str> = simulated["fit_command"]
        .as_str()
        .unwrap()
        .split(' ')
        .collect();
    let gamma = words.iter().skip_while(|&&word| word != "--gamma").nth(1);
    let exact = 1.0 / (1.0 - gamma.unwrap().parse::<f64>().unwrap());
    let fit = Fit::inside(folder, &words[1..]);
    assert_near(fit.number("/off_policy/target/value"), exact, 0.05 * exact);
    assert!(!fit.warnings().contains("diverged"), "{}", fit.warnings());
    let model = fit.json["model"].as_str().unwrap();
    for mode in ["--frozen", "--learn"] {
        let values = column(
            &fit.folder.run(&["predict", model, "log.csv", mode]),
            "value",
        );
        values
            .into_iter()
            .for_each(|value| assert_near(value, exact, 0.1 * exact));
    }
}
