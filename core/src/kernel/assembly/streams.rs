//! The kernels that go once through their slices, for `thumb/streams.rs`.

/// Loads the next 8 numbers of each slice, runs each instruction on all, and stores the values.
/// These are in the first bank, the other slice's in the second, and the scalar in s8.
macro_rules! stream_bank {
    (add_scaled) => {
        stream_bank!(r"vmul.f32 s1\i, s1\i, s8", r"vadd.f32 s\i, s\i, s1\i")
    };
    (shrink_toward) => {
        stream_bank!(
            r"vsub.f32 s\i, s\i, s1\i", r"vmul.f32 s\i, s\i, s8", r"vadd.f32 s\i, s\i, s1\i"
        )
    };
    (approach) => {
        stream_bank!(
            r"vsub.f32 s1\i, s1\i, s\i", r"vmul.f32 s1\i, s1\i, s8", r"vadd.f32 s\i, s\i, s1\i"
        )
    };
    ($($instruction:literal),+) => {
        concat!(
            "vldm {values}, {{s0-s7}}\n",
            "vldm {other}!, {{s10-s17}}\n",
            $(each!($instruction),)+
            "vstm {values}!, {{s0-s7}}\n",
        )
    };
}

/// Adds s8 times one bank of signals to the next 8 weights.
macro_rules! add_bank {
    ($bank:literal) => {
        concat!(
            "vldm {row}, {{s20-s27}}\n",
            add_bank!($bank, 0 1, 2 3, 4 5, 6 7),
            "vstm {row}!, {{s20-s27}}\n",
        )
    };
    ($bank:literal, $($a:literal $b:literal),*) => {
        concat!($(
            concat!("vmul.f32 s18, s8, s", $bank, $a, "\nvmul.f32 s19, s8, s", $bank, $b, "\n"),
            concat!("vadd.f32 s2", $a, ", s2", $a, ", s18\nvadd.f32 s2", $b, ", s2", $b, ", s19\n"),
        )*)
    };
}

/// Adds the terms of the next 8 values of each slice to one bank of lanes. The third bank takes
/// those of `a`, and those of `b` pass through four spare registers.
macro_rules! reduce_bank {
    ($bank:literal, $combine:literal $(, $finish:literal)?) => {
        concat!(
            "vldm {a}!, {{s20-s27}}\n",
            "vldm {b}!, {{s28-s31}}\n",
            concat!($combine, " s20, s20, s28\n", $combine, " s21, s21, s29\n"),
            concat!($combine, " s22, s22, s30\n", $combine, " s23, s23, s31\n"),
            "vldm {b}!, {{s28-s31}}\n",
            concat!($combine, " s24, s24, s28\n", $combine, " s25, s25, s29\n"),
            concat!($combine, " s26, s26, s30\n", $combine, " s27, s27, s31\n"),
            $(each!(concat!($finish, r" s2\i, s2\i, s2\i")),)?
            each!(concat!("vadd.f32 s", $bank, r"\i, s", $bank, r"\i, s2\i")),
        )
    };
}

/// The same for one value at a time, until the end of `a`.
macro_rules! reduce_rest {
    ($bank:literal, $combine:literal $(, $finish:literal)?) => {
        each!(
            "cmp {a}, {end}",
            "beq 4f",
            "vldm {a}!, {{s20}}",
            "vldm {b}!, {{s21}}",
            concat!($combine, " s20, s20, s21" $(, "\n", $finish, " s20, s20, s20")?),
            concat!("vadd.f32 s", $bank, r"\i, s", $bank, r"\i, s20"),
        )
    };
}

/// Adds the outer product to 16 columns.
macro_rules! add_outer_tile {
    () => {
        lines!(
            "vmov s9, {step}",
            "vldm {signal}!, {{s0-s7}}",
            "vldm {signal}, {{s10-s17}}",
            "2: vldm {x}!, {{s8}}",
            "vmul.f32 s8, s8, s9",
            add_bank!(""),
            add_bank!("1"),
            "add {row}, {row}, {onward}",
            "cmp {x}, {end}",
            "bne 2b",
        )
    };
}

/// A sum of terms, in lanes.
macro_rules! reduce {
    ($($instruction:literal),+) => {
        lines!(
            "vldm {zeros}, {{s0-s7}}",
            "vldm {zeros}, {{s10-s17}}",
            "cmp {a}, {blocks_end}",
            "beq 3f",
            "2:",
            reduce_bank!("", $($instruction),+),
            reduce_bank!("1", $($instruction),+),
            "cmp {a}, {blocks_end}",
            "bne 2b",
            "3:",
            reduce_rest!("", $($instruction),+),
            reduce_rest!("1", $($instruction),+),
            "4:",
            add_lanes!(),
        )
    };
}
