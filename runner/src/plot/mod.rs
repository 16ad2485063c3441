//! Line charts with bands, as SVG text.

mod axis;

use std::ops::Range;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint};
use plotters::coord::types::RangedCoordf64;
use plotters::element::DashedPathElement;
use plotters::prelude::*;

use self::axis::Tick;
pub(crate) use self::axis::{Axis, date_time};

/// The legend has a column of its own, so that it never hides a line.
const LEGEND_WIDTH: u32 = 190;
const FONT: &str = "sans-serif";
/// The pixels that a character of a label takes, at most.
const CHARACTER: u32 = 8;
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
    /// A part of the x axis to draw attention to.
    pub shaded: Option<Range<f64>>,
    /// In pixels.
    pub size: (u32, u32),
}

/// A named line. A point that is not finite, or not positive on a logarithmic axis, breaks it.
pub(crate) struct Series {
    pub name: String,
    pub points: Vec<Point>,
    pub style: Style,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Line,
    /// A line that leaves the others to be seen.
    Thin,
    /// Thin and black: what the others are compared with.
    Truth,
    /// Dashed and grey, as for a reference slope.
    Guide,
    /// Points alone, with whiskers for the band.
    Dots,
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
            style: Style::Line,
        }
    }

    pub fn styled(self, style: Style) -> Self {
        Self { style, ..self }
    }
}

impl Chart {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis, series: Vec<Series>) -> Self {
        Self {
            title: title.into(),
            x,
            y,
            series,
            shaded: None,
            size: (760, 420),
        }
    }

    /// The chart as an `<svg>` element, with all text escaped.
    pub fn svg(&self) -> Result<String> {
        let mut svg = String::new();
        self.draw(&SVGBackend::with_string(&mut svg, self.size).into_drawing_area())?;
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
        let (area, legend) = body.split_horizontally(self.size.0 - LEGEND_WIDTH);
        let lines: Vec<Vec<Point>> = self.series.iter().map(|s| self.place(s)).collect();
        let shown = || lines.iter().flatten().filter(|point| is_shown(point));
        // A time has the digits of an f64, and a value only those of an f32.
        let xs = extent(shown().map(|point| point.x), 0.02, 1e-14);
        let ys = extent(shown().flat_map(|p| [p.y, p.low, p.high]), 0.05, 1e-6);
        let (x_ticks, y_ticks) = (self.x.ticks(&xs), self.y.ticks(&ys));
        let longest = y_ticks.iter().fold(5, |most, tick| tick.1.len().max(most));
        let mut chart = ChartBuilder::on(&area)
            .margin(12)
            .x_label_area_size(44)
            .y_label_area_size(30 + CHARACTER * longest as u32)
            .build_cartesian_2d(Ticked::new(xs, &x_ticks), Ticked::new(ys.clone(), &y_ticks))?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .bold_line_style(BLACK.mix(0.1))
            .label_style((FONT, 15))
            .x_label_formatter(&|&x| label(&x_ticks, x))
            .y_label_formatter(&|&y| label(&y_ticks, y))
            .x_desc(&self.x.label)
            .y_desc(&self.y.label)
            .draw()?;
        let canvas = chart.plotting_area();
        if let Some(shaded) = &self.shaded {
            let corners = [(shaded.start, ys.start), (shaded.end, ys.end)];
            canvas.draw(&Rectangle::new(corners, BLACK.mix(0.07).filled()))?;
        }

        let mut colors = COLORS.iter().cycle();
        for (index, (series, points)) in self.series.iter().zip(&lines).enumerate() {
            let mut color = || colors.next().unwrap_or(&BLACK);
            let stroke = match series.style {
                Style::Line | Style::Dots => color().stroke_width(2),
                Style::Thin => color().stroke_width(1),
                Style::Truth => BLACK.stroke_width(1),
                Style::Guide => BLACK.mix(0.6).stroke_width(1),
            };
            for run in points.split(|point| !is_shown(point)) {
                draw_run(canvas, run, series.style, stroke)?;
            }
            let y = 24 + 22 * index as i32;
            let dash = if series.style == Style::Guide { 4 } else { 20 };
            match series.style {
                Style::Dots => legend.draw(&Circle::new((10, y), 4, stroke.filled()))?,
                _ => legend.draw(&DashedPathElement::new([(0, y), (20, y)], dash, 4, stroke))?,
            }
            legend.draw(&Text::new(series.name.as_str(), (26, y - 5), (FONT, 15)))?;
        }
        Ok(())
    }
}

/// Draws an unbroken part of a series.
fn draw_run(
    canvas: &DrawingArea<SVGBackend, Cartesian2d<Ticked, Ticked>>,
    run: &[Point],
    style: Style,
    stroke: ShapeStyle,
) -> Result<()> {
    // A line through one point would not show.
    if style == Style::Dots || run.len() == 1 {
        let radius = if style == Style::Dots { 4 } else { 2 };
        for &Point { x, y, low, high } in run {
            canvas.draw(&PathElement::new([(x, low), (x, high)], stroke.color))?;
            canvas.draw(&Circle::new((x, y), radius, stroke.filled()))?;
        }
        return Ok(());
    }
    if run.iter().any(|point| point.low < point.high) {
        let upper = run.iter().map(|point| (point.x, point.high));
        let lower = run.iter().rev().map(|point| (point.x, point.low));
        let outline: Vec<_> = upper.chain(lower).collect();
        canvas.draw(&Polygon::new(outline, stroke.color.mix(0.18)))?;
    }
    let path: Vec<_> = run.iter().map(|point| (point.x, point.y)).collect();
    match style {
        _ if path.is_empty() => {}
        Style::Guide => canvas.draw(&DashedPathElement::new(path, 4, 4, stroke))?,
        _ => canvas.draw(&PathElement::new(path, stroke))?,
    }
    Ok(())
}

fn label(ticks: &[Tick], position: f64) -> String {
    let tick = ticks.iter().find(|tick| tick.0 == position);
    tick.map_or(String::new(), |tick| tick.1.clone())
}

fn is_shown(point: &Point) -> bool {
    point.x.is_finite() && point.y.is_finite()
}

/// The range of `positions`, widened on each side by the share `margin`. One narrower than the
/// share `resolution` of its size is shown as a constant.
fn extent(positions: impl Iterator<Item = f64>, margin: f64, resolution: f64) -> Range<f64> {
    let bounds = positions
        .map(|p| (p, p))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let (low, high) = bounds.unwrap_or((0.0, 1.0));
    let size = low.abs().max(high.abs());
    let room = match high - low {
        span if span > resolution * size => margin * span,
        _ => (1e4 * resolution * size).max(0.5),
    };
    low - room..high + room
}

/// An axis for plotters with our own ticks.
struct Ticked {
    range: RangedCoordf64,
    ticks: Vec<f64>,
}

impl Ticked {
    fn new(range: Range<f64>, ticks: &[Tick]) -> Self {
        Self {
            ticks: ticks.iter().map(|tick| tick.0).collect(),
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
        Chart::new(name, Axis::linear(name), y, series)
            .svg()
            .unwrap()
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
