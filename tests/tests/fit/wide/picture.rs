//! A benchmark as a dot plot. It has its own background, so that it reads on a page of any
//! colour, and each method has its own shape as well as its own colour.

/// A chart's words, and each row's name and scores: tinytd's, then its four rivals'.
pub struct Chart<'a> {
    pub title: &'a str,
    /// What scores 1, and what the scores are.
    pub unit: &'a str,
    pub axis: &'a str,
    /// Each rival's name, and how it was run.
    pub rivals: [[&'a str; 2]; 4],
    /// The last is the mean.
    pub rows: Vec<(&'a str, f64, [f64; 4])>,
}

const WIDTH: f64 = 800.0;
/// Where the plot's left, right and top edges are, and the height of a row, in pixels.
const LEFT: f64 = 150.0;
const RIGHT: f64 = 720.0;
const TOP: f64 = 112.0;
const PITCH: f64 = 32.0;
/// The scores at its left and right edges.
const SCALE: [f64; 2] = [0.15, 1.05];
/// The outline of tinytd's mark and of each rival's, about its centre.
const MARKS: [&str; 5] = [
    "M-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0",
    "M-5-5h10v10h-10z",
    "M0-7l7 7-7 7-7-7z",
    "M0-7l6.5 12h-13z",
    "M-5-5l10 10m0-10l-10 10",
];
const STYLE: &str = "
text { font: 14px system-ui, sans-serif; fill: #1f2328 }
.strong { font-weight: 600 } .title { font-size: 17px } .note { font-size: 13px; fill: #59636e }
.page { fill: #fff } .stripe { fill: #8881 } .grid { stroke: #8884 } .rule { stroke: #888 }
path { fill: none; stroke-width: 1.8 }
.m0 { fill: #0969da } .m1 { stroke: #d55e00 } .m2 { stroke: #009e73 } .m3 { stroke: #cc79a7 } .m4 { stroke: #888 }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .note { fill: #9198a1 } .page { fill: #0d1117 } .m0 { fill: #58a6ff }
}
";

fn x(score: f64) -> f64 {
    LEFT + (RIGHT - LEFT) * (score - SCALE[0]) / (SCALE[1] - SCALE[0])
}

fn text(class: &str, anchor: &str, [x, y]: [f64; 2], words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    format!(r#"<text class="{class}" text-anchor="{anchor}" x="{x:.1}" y="{y}">{words}</text>"#)
}

fn mark(method: usize, [x, y]: [f64; 2]) -> String {
    let outline = MARKS[method];
    format!(r#"<path class="m{method}" transform="translate({x:.1} {y})" d="{outline}"/>"#)
}

/// Draws the rows from tinytd's best to its worst, in the file `name` of the folder that
/// `TINYTD_PICTURES` names, if it is set.
pub fn draw(name: &str, chart: &Chart<'_>) {
    if let Some(folder) = std::env::var_os("TINYTD_PICTURES") {
        std::fs::write(std::path::Path::new(&folder).join(name), svg(chart)).unwrap();
    }
}

fn svg(chart: &Chart<'_>) -> String {
    let (mean, logs) = chart.rows.split_last().unwrap();
    let mut rows: Vec<_> = logs.iter().collect();
    rows.sort_by(|a, b| a.1.total_cmp(&b.1));
    rows.push(mean);
    let bottom = TOP + PITCH * rows.len() as f64;
    let height = bottom + 56.0;
    let title = chart.title;
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img">"#
        ),
        format!("<title>{title}</title>\n<style>{STYLE}</style>"),
        r#"<rect class="page" width="100%" height="100%" rx="6"/>"#.into(),
        text("strong title", "start", [16.0, 30.0], title),
        text("note", "middle", [x(1.0), TOP - 7.0], chart.unit),
        text("note", "end", [WIDTH - 20.0, TOP - 7.0], "tinytd"),
        text(
            "note",
            "middle",
            [(LEFT + RIGHT) / 2.0, bottom + 42.0],
            chart.axis,
        ),
    ];

    let names = [["tinytd in 8 KiB", "learning"]]
        .into_iter()
        .chain(chart.rivals);
    let means = [mean.1].into_iter().chain(mean.2);
    for (method, ([name, mode], score)) in names.zip(means).enumerate() {
        let left = 24.0 + 156.0 * method as f64;
        let class = if method == 0 { "strong" } else { "" };
        parts.extend([
            mark(method, [left, 54.0]),
            text(class, "start", [left + 14.0, 59.0], name),
            text(
                "note",
                "start",
                [left + 14.0, 76.0],
                &format!("{mode}: {score:.2}"),
            ),
        ]);
    }
    for score in [0.2, 0.4, 0.6, 0.8, 1.0] {
        let (class, x) = (if score < 1.0 { "grid" } else { "rule" }, x(score));
        parts.extend([
            format!(r#"<path class="{class}" style="stroke-width:1" d="M{x:.1} {TOP}V{bottom}"/>"#),
            text("note", "middle", [x, bottom + 20.0], &format!("{score:.1}")),
        ]);
    }
    for (place, row) in rows.iter().enumerate() {
        let top = TOP + PITCH * place as f64;
        let (y, class) = (
            top + PITCH / 2.0,
            if place == logs.len() { "strong" } else { "" },
        );
        if place % 2 == 0 {
            let width = WIDTH - 16.0;
            parts.push(format!(
                r#"<rect class="stripe" x="8" y="{top}" width="{width}" height="{PITCH}"/>"#
            ));
        }
        parts.push(text(class, "start", [16.0, y + 5.0], row.0));
        parts.push(text(
            class,
            "end",
            [WIDTH - 20.0, y + 5.0],
            &format!("{:.2}", row.1),
        ));
        let scores = [row.1].into_iter().chain(row.2).enumerate();
        parts.extend(scores.map(|(method, score)| mark(method, [x(score), y])));
    }
    parts.join("\n") + "\n</svg>\n"
}
