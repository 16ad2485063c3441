//! When and how far an average of the weights moves toward the last iterate.

/// The weight of the iterate after `steps` steps, or `None` if that iterate is passed over.
///
/// Iterate k counts in proportion to k³, which forgets the start. Neighbouring iterates are nearly
/// the same, so only every sixteenth is taken. In a long run they are thinned further, since a
/// weight much below 1e-4 would be lost in the rounding of an `f32`.
pub(crate) fn rate(steps: u64) -> Option<f32> {
    let magnitude = steps.checked_ilog2()?;
    let interval = 1_u64
        << magnitude
            .saturating_sub(4)
            .min(4)
            .max(magnitude.saturating_sub(13));
    (steps & (interval - 1) == 0)
        .then(|| 4.0 / ((steps >> interval.trailing_zeros()) as u32 + 3) as f32)
}
