//! Numbers as people read them.

/// `value` to three significant digits, or to the unit if it is larger than that.
pub(super) fn number(value: f64) -> String {
    resolved(value, value)
}

/// `value` with the digits that it takes to show `detail` to three.
pub(super) fn resolved(value: f64, detail: f64) -> String {
    if value == 0.0 || !value.is_finite() {
        return value.abs().to_string();
    }
    let magnitude = |x: f64| x.abs().log10().floor() as i32;
    // An f32 has no more than seven digits to show.
    let digits = (3 + magnitude(value).saturating_sub(magnitude(detail)).min(4)).max(3);
    match magnitude(value) {
        power @ -4..=8 => format!("{value:.*}", (digits - 1 - power).max(0) as usize),
        _ => format!("{value:.*e}", digits as usize - 1),
    }
}

/// `value` with commas between its thousands.
pub(super) fn count(value: usize) -> String {
    indicatif::HumanCount(value as u64).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits_at_any_size() {
        let shown = [0.0, 0.17449, -25.46, 101_325.4, 1.234e-7, 5e29].map(number);
        assert_eq!(
            shown,
            ["0", "0.174", "-25.5", "101325", "1.23e-7", "5.00e29"]
        );
    }

    #[test]
    fn a_narrow_interval_gets_more_digits() {
        assert_eq!(resolved(3.91234, 0.02), "3.9123");
        assert_eq!(resolved(10.0, 0.0), "10.00000");
    }
}
