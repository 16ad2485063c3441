//! The horizons and heads that stand for a user's questions.

use tinytd::pipeline::{self, Head, Horizon, LIMIT};

use crate::log::Discount;
use crate::question::{Ask, Event, Span};

/// The records of some questions. Each horizon has a test, and each answer a head.
#[derive(Default)]
pub(super) struct Records {
    pub horizons: Vec<Horizon>,
    pub tests: Vec<pipeline::Test>,
    pub heads: Vec<Head>,
}

impl Records {
    pub fn of(asks: &[Ask]) -> Self {
        let mut records = Self::default();
        let (anything, plain) = ([-LIMIT, LIMIT], pipeline::Test::PLAIN);
        for ask in asks {
            let input = ask.subject().unwrap_or(0);
            match ask {
                Ask::Average { discount, .. } => {
                    records.add((fading(discount), plain), input, Head::AVERAGE, anything)
                }
                Ask::Ahead { after, .. } => {
                    records.add(
                        (spanning(Horizon::AHEAD, *after), plain),
                        input,
                        Head::AVERAGE,
                        anything,
                    );
                }
                Ask::Sum { discount, .. } => {
                    records.add((fading(discount), plain), input, Head::SUM, anything)
                }
                Ask::Until { event, within, .. } => {
                    let (Span::Rows(longest)
                    | Span::Time {
                        seconds: longest, ..
                    }) = *within;
                    records.add(window(event, *within), input, Head::CHANCE, [0.0, 1.0]);
                    records.add(
                        window(event, *within),
                        input,
                        Head::TIME,
                        [0.0, longest as f32],
                    );
                }
            }
        }
        records
    }

    fn add(
        &mut self,
        (horizon, test): (Horizon, pipeline::Test),
        input: usize,
        kind: pipeline::HeadKind,
        bounds: [f32; 2],
    ) {
        let place =
            (self.horizons.iter().zip(&self.tests)).position(|known| known == (&horizon, &test));
        let place = place.unwrap_or_else(|| {
            self.horizons.push(horizon);
            self.tests.push(test);
            self.horizons.len() - 1
        });
        let mut head = Head {
            kind,
            horizon: place as u8,
            input: input as u16,
            gain: 1.0,
            bounds,
            ..Head::default()
        };
        // Until a log says otherwise, the odds are even.
        head.offset = if head.waits() { 0.5 } else { 0.0 };
        self.heads.push(head);
    }
}

fn fading(discount: &Discount) -> Horizon {
    let (timed, length) = match *discount {
        Discount::Gamma(gamma) => (0, 1.0 - gamma),
        Discount::Horizon { ticks, .. } => (1, ticks),
    };
    Horizon {
        timed,
        length: length as f32,
        ..Horizon::default()
    }
}

fn spanning(kind: pipeline::HorizonKind, span: Span) -> Horizon {
    let (timed, length) = span.length();
    Horizon {
        kind,
        timed: timed.into(),
        length: length as f32,
        ..Horizon::default()
    }
}

fn window(event: &Event, within: Span) -> (Horizon, pipeline::Test) {
    let Event::Test {
        reading,
        test,
        against,
        lasting,
    } = event
    else {
        return (spanning(Horizon::END, within), pipeline::Test::PLAIN);
    };
    let (kind, threshold) = match test.range().filter(|_| test.is_threshold()) {
        Some([f32::MIN, most]) => (Horizon::AT_MOST, most),
        Some([least, _]) => (Horizon::AT_LEAST, least),
        // A test of text is a reading of its own, which is 1 where it holds.
        None => (Horizon::AT_LEAST, 1.0),
    };
    let horizon = Horizon {
        input: *reading as u32,
        threshold,
        ..spanning(kind, within)
    };
    let test = pipeline::Test {
        against: against.map_or(pipeline::Test::PLAIN.against, |other| other as u32),
        lasting: lasting.map_or(0.0, |span| span.length().1 as f32),
        ..pipeline::Test::PLAIN
    };
    (horizon, test)
}
