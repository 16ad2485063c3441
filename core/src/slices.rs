//! Slicing that cannot panic. Lengths are checked once, when a learner starts, so the empty slice
//! that stands in for a part out of range is never seen.

/// The `index`th run of `length` values.
#[inline]
pub(crate) fn run(values: &[f32], index: usize, length: usize) -> &[f32] {
    let rest = values.get(index * length..).unwrap_or_default();
    rest.get(..length).unwrap_or_default()
}

/// The `index`th run of `length` values.
#[inline]
pub(crate) fn run_mut(values: &mut [f32], index: usize, length: usize) -> &mut [f32] {
    let rest = values.get_mut(index * length..).unwrap_or_default();
    rest.get_mut(..length).unwrap_or_default()
}

/// Splits the first `length` values off `values`.
#[inline]
pub(crate) fn take<'a>(values: &mut &'a mut [f32], length: usize) -> &'a mut [f32] {
    let (head, rest) = core::mem::take(values)
        .split_at_mut_checked(length)
        .unwrap_or_default();
    *values = rest;
    head
}

/// Like `chunks_exact`, which has a panic for a length of zero.
#[inline]
pub(crate) fn rows(mut values: &[f32], length: usize) -> impl Iterator<Item = &[f32]> {
    core::iter::from_fn(move || {
        let (row, rest) = values.split_at_checked(length.max(1))?;
        values = rest;
        Some(row)
    })
}

/// Like `chunks_exact_mut`, which has a panic for a length of zero.
#[inline]
pub(crate) fn rows_mut(mut values: &mut [f32], length: usize) -> impl Iterator<Item = &mut [f32]> {
    core::iter::from_fn(move || {
        let (row, rest) = core::mem::take(&mut values).split_at_mut_checked(length.max(1))?;
        values = rest;
        Some(row)
    })
}

/// Like `copy_from_slice`, which has a panic for unequal lengths.
#[inline]
pub(crate) fn copy(to: &mut [f32], from: &[f32]) {
    for (to, from) in to.iter_mut().zip(from) {
        *to = *from;
    }
}
