//! The page that `--report` writes.

use crate::support::{Fit, log, noise, product_log};

fn page(log: &str, flags: &str) -> (Fit, String) {
    let fit = Fit::new(log, &format!("{flags} --ram 2KiB --report report.html"));
    let page = fit.folder.read("report.html");
    (fit, page)
}

/// The text of `page` from `start` up to the next `end`.
fn between<'a>(page: &'a str, start: &str, end: &str) -> &'a str {
    let (_, rest) = page.split_once(start).expect(start);
    rest.split_once(end).expect(end).0
}

/// A row for each minute of 1 March 2024. `level` follows `cause` a row later, and is shaken from
/// 20:00 to 20:30.
fn day() -> String {
    let mut cause = 0.0;
    log("when,idle,cause,level (m)", 1440, 2, |row, rng| {
        let shaking = if (1200..1230).contains(&row) {
            3.0
        } else {
            0.1
        };
        let level = std::mem::replace(&mut cause, noise(rng)) + shaking * noise(rng);
        let (hour, minute, idle) = (row / 60, row % 60, noise(rng));
        format!("2024-03-01T{hour:02}:{minute:02}:00,{idle:.3},{cause:.3},{level:.3}")
    })
}

#[test]
fn it_is_one_page_with_the_users_text_escaped() {
    let log = product_log(1000).replacen("a,b,y", "a,<script>b,<img/src=x>&y", 1);
    let log = log.replacen("\n0.", "\n<b>0.", 1);
    for flags in [
        "--signal 3",
        "--signal 3 --signal 2 --until 3>0.9 --within 5",
    ] {
        let (fit, page) = page(&log, &format!("{flags} --gamma 0.3"));
        assert!(page.contains(&fit.verdict()[..20]));
        assert!(between(&page, "<svg", "</svg>").contains("&lt;img/src=x&gt;&amp;y"));
        assert!(page.contains("&lt;script&gt;b") && page.contains("&lt;b&gt;0."));
        let page = page.replace("href=\"#answer-", "");
        for forbidden in ["<script", "<img", "<b>", "<link", "href=", "url(", "NaN"] {
            assert!(!page.contains(forbidden), "{forbidden}");
        }
    }
}

#[test]
fn it_is_written_with_next_to_nothing_to_score() {
    for (rows, gamma) in [(2, 0.3), (3, 0.0), (8, 0.0)] {
        let (_, page) = page(&product_log(rows), &format!("--signal y --gamma {gamma}"));
        assert!(page.contains("Too little data") && !page.contains("NaN"));
    }
}

#[test]
fn it_finds_the_worst_stretch_and_the_input_that_matters() {
    let (_, page) = page(&day(), "--signal 4 --time when --gamma 0 --interval 0.8");
    let chart = between(&page, "<svg", "</svg>");
    for shown in [
        "\nlevel (m)\n",
        "\n20:00\n",
        "from 2024-03-01 16:48",
        "<polygon",
    ] {
        assert!(chart.contains(shown), "{shown}");
    }
    let start = between(&page, "From 2024-03-01 ", " to ");
    assert!(("19:55".."20:05").contains(&start), "{start}");
    let inputs = between(&page, "Which inputs mattered", "</table>");
    assert!(
        inputs.contains(">cause<") && !inputs.contains(">idle<"),
        "{inputs}"
    );
}

#[test]
fn each_answer_has_its_own_verdict_and_charts() {
    let flags = "--signal idle --gamma 0.5 --time when --until 4>0.9 --within 2min";
    let (fit, page) = page(&day(), flags);
    let sections: Vec<_> = page.split("<h2 id=").skip(1).collect();
    assert_eq!(sections.len(), 3);
    for (answer, section) in fit.json["answers"].as_array().unwrap().iter().zip(sections) {
        let verdict = between(section, "<p class=\"verdict", "</p>").replace("&#x27;", "'");
        assert!(
            verdict.ends_with(answer["verdict"].as_str().unwrap()),
            "{verdict}"
        );
        let quantity = match answer["kind"].as_str().unwrap() {
            "average" => "\nidle\n",
            "chance" => "\nchance\n",
            _ => "\nwait (s)\n",
        };
        assert!(section.contains(quantity), "{quantity}");
        assert_eq!(section.contains("Calibration"), answer["kind"] == "chance");
    }
}

#[test]
fn series_are_drawn_apart_and_the_worst_is_named() {
    let log = log("unit,y", 2000, 3, |row, rng| {
        let size = if row % 10 == 8 { 3.0 } else { 1.0 };
        format!("{},{:.3}", row % 10, size * noise(rng))
    });
    let (_, page) = page(&log, "--series unit --signal y --gamma 0.5");
    assert!(page.contains("rows of 3 series, end to end"));
    assert!(page.contains(" in series 9 of 10,"));
}
