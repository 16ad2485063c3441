//! The kernels for processors with vector registers, each written once over `Lanes` and compiled
//! for every instruction set. Widths that are no multiple of 16 go to the portable kernels.

#[cfg(target_arch = "x86_64")]
mod avx;
#[cfg(target_arch = "x86_64")]
mod detect;
mod exact;
mod fast;
mod lanes;
mod matrices;
mod units;

#[cfg(target_arch = "x86_64")]
pub use detect::InstructionSet;
use lanes::{Block, Lanes};

use super::portable::{self, LANES, Signs};
pub(crate) use super::portable::{add_row, copy, ordered_dot, plus, solve, sqrt, times};
use crate::Activation;

/// Defines kernels that run their body with `$lanes` as the processor's best [`Lanes`].
macro_rules! kernels {
    ($(fn $name:ident<$lanes:ident>($($argument:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        #[inline]
        #[allow(unsafe_code, clippy::extra_unused_type_parameters)]
        pub(crate) fn $name($($argument: $type),*) $(-> $result)? {
            #[inline(always)]
            fn body<$lanes: Lanes>($($argument: $type),*) $(-> $result)? $body

            #[inline(never)]
            fn baseline($($argument: $type),*) $(-> $result)? {
                body::<Block>($($argument),*)
            }
            #[cfg(target_arch = "x86_64")]
            {
                #[target_feature(enable = "avx512f,bmi1")]
                fn avx512($($argument: $type),*) $(-> $result)? {
                    body::<avx::Avx512>($($argument),*)
                }
                #[target_feature(enable = "avx2,bmi1")]
                fn avx2($($argument: $type),*) $(-> $result)? {
                    body::<avx::Avx2>($($argument),*)
                }
                match InstructionSet::current() {
                    // SAFETY: `current` names a set only if the processor has it.
                    InstructionSet::Avx512 => return unsafe { avx512($($argument),*) },
                    // SAFETY: as above.
                    InstructionSet::Avx2 => return unsafe { avx2($($argument),*) },
                    InstructionSet::Sse2 => {}
                }
            }
            baseline($($argument),*)
        }
    )*};
}

/// Calls a matrix kernel with the widest tile that divides the width, or else `$ragged`.
macro_rules! tiled {
    ($width:expr, $name:ident<$lanes:ident> $arguments:tt) => {
        tiled!($width, $name<$lanes> $arguments, portable::$name $arguments)
    };
    ($width:expr, $name:ident<$lanes:ident> $arguments:tt, $ragged:expr) => {
        match $width {
            // A copy that knows a row to be one tile has half the address arithmetic.
            64 if $lanes::TILE >= 4 => matrices::$name::<$lanes, 4> $arguments,
            width if $lanes::TILE >= 4 && width % 64 == 0 => matrices::$name::<$lanes, 4> $arguments,
            width if $lanes::TILE >= 2 && width % 32 == 0 => matrices::$name::<$lanes, 2> $arguments,
            width if width % LANES == 0 => matrices::$name::<$lanes, 1> $arguments,
            _ => $ragged,
        }
    };
}

/// Repeats `$body` for each of some activations, so that its loops vectorise.
macro_rules! for_each_of {
    ([$($name:ident),*], $activation:ident, $body:expr, $others:expr) => {
        match $activation {
            $(Activation::$name => {
                let $activation = Activation::$name;
                $body
            })*
            _ => $others,
        }
    };
}

/// `sums = σ(sums)`, if the activation has no branch and keeps its output for the slope.
#[inline(always)]
fn apply_smooth(activation: Activation, sums: &mut [f32]) -> bool {
    for_each_of!(
        [Elu, Sigmoid, Tanh, FastElu, FastSigmoid, FastTanh],
        activation,
        units::apply(activation, sums),
        return false
    );
    true
}

kernels! {
    fn multiply<L>(matrix: &[f32], input: &[f32], sums: &mut [f32]) {
        tiled!(sums.len(), multiply<L>(matrix, input, sums));
    }

    fn multiply_pair<L>(matrix: &[f32], inputs: [&[f32]; 2], sums: [&mut [f32]; 2]) {
        tiled!(sums[0].len(), multiply_pair<L>(matrix, inputs, sums));
    }

    fn add_outer<L>(matrix: &mut [f32], input: &[f32], signal: &[f32], step: f32) {
        tiled!(signal.len(), add_outer<L>(matrix, input, signal, step),
            portable::add_outer_by(matrix, input, signal, step, add_scaled));
    }

    fn add_gated<L>(matrix: &mut [f32], input: &[f32], gates: &[f32], signs: Signs, step: f32) {
        tiled!(gates.len(), add_gated<L>(matrix, input, gates, signs, step),
            matrices::add_gated_ragged(matrix, input, gates, signs, step));
    }

    fn activate<L>(activation: Activation, sums: &mut [f32], outputs: &mut [f32], scale: f32) {
        match activation {
            Activation::Relu => portable::activate(Activation::Relu, sums, outputs, scale),
            _ if apply_smooth(activation, sums) => {
                for (output, sum) in outputs.iter_mut().zip(sums) {
                    *output = scale * *sum;
                }
            }
            _ => units::activate_each(activation, sums, outputs, scale),
        }
    }

    fn read_out<L>(activation: Activation, sums: &mut [f32], signs: Signs) -> f32 {
        if let (Activation::Relu, (blocks, [])) = (activation, sums.as_chunks_mut()) {
            return units::read_relu::<L>(blocks, signs);
        }
        if apply_smooth(activation, sums) {
            return signs.scale * units::signed_total::<L>(sums, signs);
        }
        units::read_each(activation, sums, signs)
    }

    // A tuple is returned in registers, where an array would go through memory.
    fn read_pair<L>(activation: Activation, a: &mut [f32], b: &mut [f32], signs: Signs) -> (f32, f32) {
        if a.len().is_multiple_of(L::TILE * LANES) {
            for_each_of!([FastElu, FastSigmoid, FastTanh], activation, return match L::TILE {
                4 => fast::read_pair::<L, 4>(activation, [a, b], signs),
                2 => fast::read_pair::<L, 2>(activation, [a, b], signs),
                _ => fast::read_pair::<L, 1>(activation, [a, b], signs),
            }, ());
        }
        (read_out(activation, a, signs), read_out(activation, b, signs))
    }

    fn last_signal<L>(activation: Activation, kept: &mut [f32], signs: Signs) {
        if let (blocks, []) = kept.as_chunks_mut() {
            for_each_of!([Relu, Elu, Sigmoid, Tanh, FastElu, FastSigmoid, FastTanh], activation,
                return units::last_signal::<L>(activation, blocks, signs), ());
        }
        portable::last_signal(activation, kept, signs);
    }

    fn earlier_signal<L>(activation: Activation, matrix: &[f32], signal: &[f32], kept: &mut [f32], scale: f32) {
        if let (Activation::Relu, (signal, []), 0) = (activation, signal.as_chunks(), kept.len() % LANES) {
            let matrix = matrix.as_chunks().0;
            // At the usual width, the signal stays in registers.
            if let Ok(signal) = <&[Block; 4]>::try_from(signal) {
                return units::earlier_relu_signal::<L>(matrix, signal, kept, scale);
            }
            return units::earlier_relu_signal::<L>(matrix, signal, kept, scale);
        }
        portable::earlier_signal_by(activation, matrix, signal, kept, scale, dot);
    }

    fn add_scaled<L>(values: &mut [f32], direction: &[f32], step: f32) {
        portable::add_scaled(values, direction, step);
    }

    fn shrink_toward<L>(values: &mut [f32], anchor: &[f32], keep: f32) {
        portable::shrink_toward(values, anchor, keep);
    }

    fn approach<L>(values: &mut [f32], target: &[f32], rate: f32) {
        portable::approach(values, target, rate);
    }

    fn dot<L>(a: &[f32], b: &[f32]) -> f32 {
        units::reduce::<L, false>(a, b)
    }

    fn squared_distance<L>(a: &[f32], b: &[f32]) -> f32 {
        units::reduce::<L, true>(a, b)
    }

    fn all_finite<L>(values: &[f32]) -> bool {
        units::all_finite::<L>(values)
    }
}
