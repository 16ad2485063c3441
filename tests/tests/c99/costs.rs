//! The instructions that `export` prints against those of an emulated Cortex-M0, and the budgets of `fit`.

use crate::chips::TIMED_M0;
use crate::export::Export;
use crate::fitted::{KINDS, Log, SIX_ANSWERS};
use crate::script::{Call, Script};
use crate::sizes;

/// How far over the truth a printed figure may be.
const SLACK: f64 = 1.25;
const ROWS: usize = 1000;

/// The mean of the steps of a calm world, and the worst of those and of a hostile one.
fn measure(export: &Export) -> [f64; 2] {
    TIMED_M0.build(export, "-Os model/model.c costs.c");
    let design = export.model.design();
    let mut hostile = Script::hostile(&design, ROWS / 2, 0);
    (hostile.0).retain(|call| !matches!(call, Call::SetLearning(_)));
    // Each call is to be a row.
    let (mut calm, step) = (
        Script::calm(&design, ROWS, 0),
        design.settings.usual_steps[0],
    );
    let mut now = 0;
    for call in &mut calm.0 {
        if let Call::Observe(_, ticks) = call {
            now += step;
            *ticks = now;
        }
    }
    calm.0.insert(0, Call::SetClock(0, 0));
    let [calm, hostile] = [calm, hostile].map(|it| TIMED_M0.play(export, &it));
    let mean = calm.iter().copied().map(f64::from).sum::<f64>() / calm.len() as f64;
    let worst = f64::from(calm.into_iter().chain(hostile).max().unwrap());
    [mean, worst].map(|ticks| ticks * 62.5 / 64.0)
}

/// Holds the printed figures to those, and gives the worst step.
pub fn check(export: &Export, what: &str) -> f64 {
    let measured = measure(export);
    let printed = ["mean", "worst"].map(|it| export.summary["instructions"][it].as_f64().unwrap());
    let [mean, worst] = [0, 1].map(|at| printed[at] / measured[at]);
    println!("{what}: {measured:.0?} measured, and {mean:.2} and {worst:.2} times that printed");
    assert!(
        (1.0 / SLACK..=SLACK).contains(&mean) && (1.0..=SLACK).contains(&worst),
        "{what}"
    );
    measured[1]
}

#[test]
#[ignore = "needs cross compilers and QEMU"]
fn chip_a_model_keeps_to_its_budgets_and_takes_what_is_printed() {
    let budgets = "--ram 6KiB --flash 20000 --instructions 250k";
    let (export, _) = Log::cell(2000).fit_words(&format!("{SIX_ANSWERS} {budgets}"));
    assert!(check(&export, budgets) <= 250e3);
    assert!(sizes::check(&export, sizes::SLACK) <= 20_000);
}

#[test]
#[ignore = "needs cross compilers and QEMU"]
fn chip_a_what_if_of_twelve_steps_is_cheap() {
    let question = "--action amps --signal volts --ahead 12 --interval 0.9 --ram 4KiB";
    let (export, _) = Log::cell(2000).fit_words(question);
    let design = export.model.design();
    assert_eq!(design.outlooks[0].steps, 12.0);
    TIMED_M0.build(&export, "-Os -DTIMES_WHAT_IF model/model.c costs.c");
    let ticks = TIMED_M0.play(&export, &Script::calm(&design, 300, 0));
    let worst = f64::from(*ticks.iter().max().unwrap()) * 62.5 / 64.0;
    println!("{worst:.0} instructions at worst, of {} calls", ticks.len());
    assert!(worst < 150e3);
}

#[test]
#[ignore = "long"]
fn long_fitted_models_of_each_kind_keep_to_their_budgets_and_take_what_is_printed() {
    let log = Log::cell(4000);
    // The rows that held readings make up are steps of their own.
    let more = [
        "--signal volts --gamma 0.9 --algorithm td",
        "--signal volts --ahead 10",
        "--signal volts --ahead 10 --action amps",
    ];
    for question in (KINDS.into_iter().chain(more)).filter(|it| !it.contains("--hold")) {
        let limits = [
            ("--ram 4KiB", f64::INFINITY),
            ("--instructions 200k", 200e3),
        ];
        for (budget, most) in limits {
            let flags = format!("{question} {budget}");
            assert!(check(&log.fit_words(&flags).0, &flags) <= most);
        }
    }
    // The figure is for an episode that ends with every place taken by a row that waits.
    let (export, _) = log.fit_words("--until volts<3.5 --within 30 --truncated amps>22 --ram 4KiB");
    let printed = export.summary["instructions"]["worst"].as_f64().unwrap();
    assert!((1.0..=2.0).contains(&(printed / measure(&export)[1])));
}

#[test]
fn a_budget_that_cannot_be_met_is_refused_with_the_least_that_can() {
    let log = Log::cell(1200);
    let (export, _) = log.fit_words("--signal volts --gamma 0.9 --ram 1KiB");
    let commands = [
        "fit early.csv --signal volts --gamma 0.9",
        "fit early.csv --until volts<3.5 --within 3s --time t_ms --interval 0.9",
        "fit early.csv --reward amps --gamma 0.9",
        "fit early.csv --from model.tinytd",
        "new --inputs amps --signal volts --horizon 1h --period 1d",
        "new --inputs volts,amps --action fan --reward gain --gamma 0.9 --choose",
    ];
    let flags = [
        ("--ram", "bytes", "ram"),
        ("--flash", "bytes", "model_flash code_flash"),
        ("--instructions", "instructions", "worst"),
    ];
    for (command, (flag, part, fields)) in
        commands.iter().flat_map(|it| flags.map(|flag| (it, flag)))
    {
        let words = |limit: u64| format!("{command} {flag} {limit} -o least");
        let refusal = |limit| {
            export
                .scratch
                .refusal(&words(limit).split(' ').collect::<Vec<_>>())
        };
        let message = refusal(100);
        let (_, least) = message.split_once("at least ").expect(&message);
        let least: u64 = least.split(' ').next().unwrap().parse().unwrap();
        assert!(refusal(least - 1).contains(flag));
        for limit in [least, least * 3 / 2] {
            export
                .scratch
                .run(&words(limit).split(' ').collect::<Vec<_>>());
            let printed = export.scratch.json(&["export", "least", "--c99", "c"]);
            let needs = fields
                .split(' ')
                .map(|it| printed[part][it].as_u64().unwrap());
            assert!(needs.sum::<u64>() <= limit, "{}: {printed}", words(limit));
        }
    }
}
