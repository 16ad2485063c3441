//! Line charts with bands, as SVG text.

use std::ops::Range;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint};
use plotters::coord::types::RangedCoordf64;
use plotters::element::DashedPathElement;
use plotters::prelude::*;

const SIZE: (u32, u32) = (760, 420);
/// The legend has a column of its own, so that it never hides a line.
const LEGEND_WIDTH: u32 = 190;
const FONT: &str = "sans-serif";
/// Okabe and Ito's colours, which readers with a colour deficiency can tell apart.
const COLORS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(60, 60, 60),
];

/// A chart of one or more series.
pub(crate) struct Chart {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}

pub(crate) struct Axis {
    pub label: String,
    logarithmic: bool,
}

/// A named line. A point that is not finite, or not positive on a logarithmic axis, breaks it.
pub(crate) struct Series {
    pub name: String,
    pub points: Vec<Point>,
    /// Drawn dashed and grey, as for a reference slope.
    pub guide: bool,
}

/// A point of a line, with the band around it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Point {
    pub x: f64,
    pub y: f64,
    pub low: f64,
    pub high: f64,
}

impl Series {
    /// A line through `points`, with no band.
    pub fn line(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let point = |(x, y)| Point {
            x,
            y,
            low: y,
            high: y,
        };
        Self::banded(name, points.into_iter().map(point).collect())
    }

    pub fn banded(name: impl Into<String>, points: Vec<Point>) -> Self {
        Self {
            name: name.into(),
            points,
            guide: false,
        }
    }
}

impl Axis {
    pub fn linear(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            logarithmic: false,
        }
    }

    pub fn logarithmic(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            logarithmic: true,
        }
    }

    /// Where `value` lies along the axis.
    fn position(&self, value: f64) -> f64 {
        if self.logarithmic {
            libm::log10(value)
        } else {
            value
        }
    }

    /// The positions to label on an axis that shows `range`.
    fn ticks(&self, range: &Range<f64>) -> Vec<f64> {
        let span = range.end - range.start;
        if !self.logarithmic {
            return RangedCoordf64::from(range.clone()).key_points(8);
        }
        let multiples: &[f64] = match span {
            ..0.7 => &[1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0],
            ..3.5 => &[1.0, 2.0, 5.0],
            _ => &[1.0],
        };
        let decades =
            (range.start.floor() as i32..=range.end as i32).step_by(span as usize / 9 + 1);
        decades
            .flat_map(|decade| {
                multiples
                    .iter()
                    .map(move |&m| f64::from(decade) + libm::log10(m))
            })
            .filter(|tick| range.contains(tick))
            .collect()
    }

    fn tick_label(&self, position: f64) -> String {
        let value = if self.logarithmic {
            libm::exp10(position)
        } else {
            position
        } as f32;
        let plain = if self.logarithmic {
            1e-3..1e5
        } else {
            1e-4..1e8
        };
        if value == 0.0 || plain.contains(&value.abs()) {
            value.to_string()
        } else {
            format!("{value:e}")
        }
    }
}

impl Chart {
    /// The chart as an `<svg>` element, with all text escaped.
    pub fn svg(&self) -> Result<String> {
        let mut svg = String::new();
        self.draw(&SVGBackend::with_string(&mut svg, SIZE).into_drawing_area())?;
        Ok(svg)
    }

    /// The points of `series` as positions along the axes.
    fn place(&self, series: &Series) -> Vec<Point> {
        let place = |point: &Point| {
            let y = self.y.position(point.y);
            let edge = |value| {
                Some(self.y.position(value))
                    .filter(|p| p.is_finite())
                    .unwrap_or(y)
            };
            Point {
                x: self.x.position(point.x),
                y,
                low: edge(point.low),
                high: edge(point.high),
            }
        };
        series.points.iter().map(place).collect()
    }

    fn draw(&self, root: &DrawingArea<SVGBackend, Shift>) -> Result<()> {
        root.fill(&WHITE)?;
        let body = root.margin(10, 6, 6, 0).titled(&self.title, (FONT, 20))?;
        let (area, legend) = body.split_horizontally(SIZE.0 - LEGEND_WIDTH);
        let lines: Vec<Vec<Point>> = self.series.iter().map(|s| self.place(s)).collect();
        let shown = || lines.iter().flatten().filter(|point| is_shown(point));
        let xs = extent(shown().map(|point| point.x), 0.02);
        let ys = extent(shown().flat_map(|p| [p.y, p.low, p.high]), 0.05);
        let mut chart = ChartBuilder::on(&area)
            .margin(12)
            .x_label_area_size(44)
            .y_label_area_size(70)
            .build_cartesian_2d(Ticked::new(&self.x, xs), Ticked::new(&self.y, ys))?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .bold_line_style(BLACK.mix(0.1))
            .label_style((FONT, 15))
            .x_label_formatter(&|&x| self.x.tick_label(x))
            .y_label_formatter(&|&y| self.y.tick_label(y))
            .x_desc(&self.x.label)
            .y_desc(&self.y.label)
            .draw()?;

        for (index, (series, points)) in self.series.iter().zip(&lines).enumerate() {
            let color = COLORS[index % COLORS.len()];
            let stroke = if series.guide {
                BLACK.mix(0.6).stroke_width(1)
            } else {
                color.stroke_width(2)
            };
            let dash = if series.guide { 4 } else { 20 };
            for run in points.split(|point| !is_shown(point)) {
                if run.iter().any(|point| point.low < point.high) {
                    let upper = run.iter().map(|point| (point.x, point.high));
                    let lower = run.iter().rev().map(|point| (point.x, point.low));
                    let outline: Vec<_> = upper.chain(lower).collect();
                    chart.draw_series([Polygon::new(outline, color.mix(0.18))])?;
                }
                let path: Vec<_> = run.iter().map(|point| (point.x, point.y)).collect();
                if series.guide {
                    chart.draw_series(DashedLineSeries::new(path, 4, 4, stroke))?;
                } else {
                    chart.draw_series(LineSeries::new(path, stroke))?;
                }
            }
            let y = 24 + 22 * index as i32;
            legend.draw(&DashedPathElement::new([(0, y), (20, y)], dash, 4, stroke))?;
            legend.draw(&Text::new(series.name.as_str(), (26, y - 5), (FONT, 15)))?;
        }
        Ok(())
    }
}

fn is_shown(point: &Point) -> bool {
    point.x.is_finite() && point.y.is_finite()
}

/// The range of `positions`, widened on each side by the share `margin`.
fn extent(positions: impl Iterator<Item = f64>, margin: f64) -> Range<f64> {
    let bounds = positions
        .map(|p| (p, p))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let (low, high) = bounds.unwrap_or((0.0, 1.0));
    // Labels have the digits of an f32, so a narrower range is shown as a constant.
    let size = low.abs().max(high.abs());
    let room = match high - low {
        span if span > 1e-6 * size => margin * span,
        _ => (0.01 * size).max(0.5),
    };
    low - room..high + room
}

/// An axis for plotters with our own ticks.
struct Ticked {
    range: RangedCoordf64,
    ticks: Vec<f64>,
}

impl Ticked {
    fn new(axis: &Axis, range: Range<f64>) -> Self {
        Self {
            ticks: axis.ticks(&range),
            range: range.into(),
        }
    }
}

impl Ranged for Ticked {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, limit: (i32, i32)) -> i32 {
        self.range.map(value, limit)
    }

    fn key_points<Hint: KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.ticks.clone()
    }

    fn range(&self) -> Range<f64> {
        self.range.range()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn svg(name: &str, y: Axis, values: &[f64]) -> String {
        let points = values.iter().enumerate().map(|(x, &y)| (x as f64, y));
        let series = vec![Series::line(name, points)];
        let chart = Chart {
            title: name.into(),
            x: Axis::linear(name),
            y,
            series,
        };
        chart.svg().unwrap()
    }

    #[test]
    fn text_stays_text() {
        let svg = svg("<script>&", Axis::linear("y"), &[1.0, 2.0]);
        assert!(!svg.contains("<script>"));
        assert_eq!(svg.matches("&lt;script&gt;&amp;").count(), 3);
    }

    #[test]
    fn a_logarithmic_axis_is_labelled_in_values() {
        let svg = svg("a", Axis::logarithmic("y"), &[1e-5, 0.0, 1.0]);
        assert!(
            svg.contains("\n1e-4\n") && svg.contains("\n0.01\n"),
            "{svg}"
        );
    }

    #[test]
    fn empty_constant_and_missing_values_are_drawn() {
        for values in [
            &[][..],
            &[3.0],
            &[1e20; 2],
            &[1.0, f64::NAN, f64::INFINITY, 2.0],
        ] {
            let svg = svg("a", Axis::linear("y"), values);
            assert!(svg.trim_end().ends_with("</svg>") && !svg.contains("NaN"));
        }
    }
}
