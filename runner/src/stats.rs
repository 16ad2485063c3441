//! Summaries of a list of numbers.

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The root of the mean squared distance from the mean.
pub(crate) fn deviation(values: &[f64]) -> f64 {
    let centre = mean(values);
    root_mean_square(values.iter().map(|value| value - centre))
}

pub(crate) fn root_mean_square(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(|value| value * value).sum::<f64>() / count).sqrt()
}

/// The standard error of the mean of independent `values`.
pub(crate) fn standard_error(values: &[f64]) -> f64 {
    deviation(values) / (values.len() as f64 - 1.0).sqrt()
}

/// The largest absolute value, or 0 of none.
pub(crate) fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().map(f64::abs).fold(0.0, f64::max)
}

/// The sum of products of `weights` and `values`.
pub(crate) fn expectation(weights: &[f64], values: &[f64]) -> f64 {
    weights.iter().zip(values).map(|(w, v)| w * v).sum()
}

/// The squared difference between `a` and `b`, averaged with `weights` that sum to 1.
pub(crate) fn mean_square_gap(weights: &[f64], a: &[f64], b: &[f64]) -> f64 {
    let squares: Vec<f64> = a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).collect();
    expectation(weights, &squares)
}

/// `weights` divided by their sum.
pub(crate) fn normalised(weights: impl Iterator<Item = f64>) -> Vec<f64> {
    let weights: Vec<f64> = weights.collect();
    let sum: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / sum).collect()
}

/// The median of values that are in order.
pub(crate) fn median(sorted: &[f64]) -> f64 {
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}
