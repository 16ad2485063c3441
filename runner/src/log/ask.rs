//! Turns the flags that ask something into a model's questions.

use anyhow::{Result, ensure};
use itertools::{chain, iproduct};

use super::args::{Length, LogArgs};
use super::columns::{Columns, Discount, Reading, Test};
use super::distinct;
use super::moment::{self, Nanos};
use crate::question::{Ask, Event, MAX_ANSWERS, MAX_PERIODS, Questions, Span};

/// The readings that the questions are about.
pub(super) struct Subjects {
    pub signals: Vec<Reading>,
    /// For each `--until`, its test, or none for the end.
    pub events: Vec<Option<Awaited>>,
    pub actions: Vec<Reading>,
}

/// A `test` of a `reading`, less the one that it is compared `against`.
pub(super) struct Awaited {
    pub reading: Reading,
    pub test: Test,
    pub against: Option<Reading>,
}

impl Awaited {
    fn name(&self) -> String {
        let named = Reading {
            test: self.reading.test.clone().or(Some(self.test.clone())),
            ..self.reading.clone()
        };
        let named = named.to_string();
        match (&self.against, named.strip_suffix('0')) {
            (Some(other), Some(start)) => format!("{start}{other}"),
            _ => named,
        }
    }
}

impl Subjects {
    pub fn readings(&self) -> impl Iterator<Item = &Reading> {
        let tested = self.events.iter().flatten();
        let tested = tested.flat_map(|it| chain(&it.against, [&it.reading]));
        chain!(&self.actions, tested, &self.signals)
    }
}

/// Refuses flags that do not go together, before any log is read.
pub(super) fn check(args: &LogArgs) -> Result<()> {
    let outcomes = args.signal.len() + usize::from(args.reward.is_some());
    let discounts = args.gamma.len() + args.horizon.len();
    let (events, windows) = (args.until.len(), args.within.len());
    let periods = &args.period;
    ensure!(
        outcomes + events > 0,
        "say what to predict, with --signal, --reward or --until"
    );
    ensure!(
        (outcomes > 0 || discounts == 0)
            && (args.ahead.is_empty() || !args.signal.is_empty())
            && (discounts > 0
                || (args.reward.is_none() && args.signal.is_empty() == args.ahead.is_empty())),
        "--signal looks ahead by --gamma, --horizon or --ahead, --reward by --gamma or --horizon, and \
         --until by --within"
    );
    let lasting = &args.lasting;
    ensure!(
        lasting.is_empty() || (events > 0 && (lasting.len() == 1 || lasting.len() == events)),
        "give each --until its --lasting, or one --lasting for all"
    );
    ensure!(
        lasting.is_empty() || args.until.iter().all(|text| text != "end"),
        "--lasting is for a test, and `end` is none"
    );
    ensure!(
        iproduct!(lasting, &args.within).all(|(a, b)| a.nanos().is_some() == b.nanos().is_some()),
        "give --lasting and --within both as durations, or both as rows"
    );
    ensure!(
        args.action.is_empty()
            || args.choose
            || (args.reward.is_none()
                && args.target_prob.is_none()
                && args.until.iter().all(|text| text != "end")),
        "--action tells what an action would do to a --signal, or to the test of an --until. With \
         --reward, add --choose to learn a controller, or value another policy by --target-prob alone"
    );
    ensure!(
        events == windows || events.min(windows) == 1,
        "give each --until its --within, or one --within for all"
    );
    let answers =
        outcomes * discounts + args.signal.len() * args.ahead.len() + 2 * events.max(windows);
    ensure!(
        answers <= MAX_ANSWERS,
        "that makes {answers} answers, and the limit is {MAX_ANSWERS}; each signal has one at each \
         horizon, and each --until has two"
    );
    ensure!(
        periods.len() <= MAX_PERIODS,
        "--period can be given {MAX_PERIODS} times at most"
    );
    ensure!(
        !periods.contains(&Length::Rows(1)),
        "--period: a period has at least 2 rows"
    );
    let episodes_end = args.terminal.is_some() || args.until.iter().any(|text| text == "end");
    ensure!(
        !args.gamma.contains(&1.0) || (args.signal.is_empty() && episodes_end),
        "--gamma 1 gives a finite answer only for a --reward whose episodes end at a --terminal \
         flag; use a discount below 1"
    );
    ensure!(
        args.target_prob.is_none()
            || (events == 0 && args.ahead.is_empty() && args.interval.is_none()),
        "--ahead, --until and --interval describe what the log's own policy does, so they cannot go with \
         --target-prob"
    );
    Ok(())
}

/// The questions of `args`, about `columns` that hold all of the `subjects`.
pub(super) fn questions(args: &LogArgs, subjects: &Subjects, columns: &Columns) -> Questions {
    let tick = columns.time.as_ref().and_then(|time| time.tick);
    let ticks = |nanos: Nanos| nanos as f64 / tick.map_or(1, |tick| tick.nanos()) as f64;
    let span = |length| match length {
        Length::Rows(rows) => Span::Rows(rows.into()),
        Length::Time(nanos) => Span::Time {
            ticks: ticks(nanos),
            seconds: moment::seconds(nanos),
        },
    };
    let place = |reading: &Reading| {
        let place = columns.readings.iter().position(|other| other == reading);
        place.expect("every subject is a reading")
    };
    let gammas = args.gamma.iter().enumerate();
    let gammas = gammas.map(|(at, &gamma)| (args.order.of("gamma", at), Discount::Gamma(gamma)));
    let mut discounts: Vec<_> = gammas.collect();
    for (at, &length) in args.horizon.iter().enumerate() {
        if let Span::Time { ticks, seconds } = span(length) {
            let discount = Discount::Horizon { ticks, seconds };
            discounts.push((args.order.of("horizon", at), discount));
        }
    }
    let discounts = in_order(discounts);

    let mut asks = Vec::new();
    for ((at, signal), &discount) in iproduct!(subjects.signals.iter().enumerate(), &discounts) {
        let ask = Ask::Average {
            reading: place(signal),
            name: signal.to_string(),
            discount,
        };
        asks.push((args.order.of("signal", at), ask));
    }
    for ((at, signal), &after) in iproduct!(subjects.signals.iter().enumerate(), &args.ahead) {
        let ask = Ask::Ahead {
            reading: place(signal),
            name: signal.to_string(),
            after: span(after),
        };
        asks.push((args.order.of("signal", at), ask));
    }
    for (reward, &discount) in iproduct!(&columns.reward, &discounts) {
        let name = reward.to_string();
        asks.push((args.order.of("reward", 0), Ask::Sum { name, discount }));
    }
    let windows: Vec<_> = args.within.iter().copied().map(span).collect();
    for pair in 0..subjects.events.len().max(windows.len()) {
        let at = pair % subjects.events.len();
        let lasting = args
            .lasting
            .get(at)
            .or(args.lasting.first())
            .copied()
            .map(span);
        let (event, mut name) = match &subjects.events[at] {
            None => (Event::End, "end".to_owned()),
            Some(awaited) => {
                let event = Event::Test {
                    reading: place(&awaited.reading),
                    test: awaited.test.clone(),
                    against: awaited.against.as_ref().map(place),
                    lasting,
                };
                (event, awaited.name())
            }
        };
        name.extend(lasting.map(|lasting| format!(" for {lasting}")));
        let within = windows[pair % windows.len()];
        let ask = Ask::Until {
            event,
            name,
            within,
        };
        asks.push((args.order.of("until", at), ask));
    }
    let periods = args.period.iter().copied().map(span);
    Questions {
        asks: in_order(asks),
        periods: distinct(periods),
        interval: args.interval,
        hold: args.hold,
        actions: subjects.actions.iter().map(place).collect(),
    }
}

/// The items in the order of their places, each once.
fn in_order<T: PartialEq>(mut placed: Vec<(usize, T)>) -> Vec<T> {
    placed.sort_by_key(|&(place, _)| place);
    distinct(placed.into_iter().map(|(_, item)| item))
}
