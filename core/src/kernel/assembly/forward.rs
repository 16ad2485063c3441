//! The products of a matrix and its inputs, for `thumb/forward.rs`.

/// Ends a loop over tiles of `$bytes`, which starts at 9. It moves `{row}` up to the next tile, and
/// counts down the bytes `{left}` after it. The last tile may overlap the one before, and repeat its
/// sums.
macro_rules! next_tile {
    ($bytes:literal, $($sums:literal),+) => {
        concat!(
            "sub {x}, {x}, {length}\n",
            "sub {row}, {row}, {back}\n",
            concat!("subs {left}, #", $bytes, "\n"),
            "bge 9b\n",
            concat!("cmn {left}, #", $bytes, "\n"),
            "beq 8f\n",
            "add {row}, {row}, {left}\n",
            $(concat!("add ", $sums, ", ", $sums, ", {left}\n"),)+
            "mov {left}, #0\n",
            "b 9b\n",
            "8:\n",
        )
    };
}

/// Adds the next 16 weights, times a scalar, to the first two banks.
macro_rules! add_wide_row {
    ($x:literal) => {
        concat!(
            "vldm {row}!, {{s20-s27}}\n",
            each!(concat!(r"vmul.f32 s2\i, s2\i, ", $x)),
            each!(r"vadd.f32 s\i, s\i, s2\i"),
            "vldm {row}, {{s20-s27}}\n",
            "add {row}, {row}, {onward}\n",
            each!(concat!(r"vmul.f32 s2\i, s2\i, ", $x)),
            each!(r"vadd.f32 s1\i, s1\i, s2\i"),
        )
    };
}

/// Adds the next row, times each of two scalars, to the first two banks.
macro_rules! add_row {
    ($x:literal, $y:literal) => {
        concat!(
            "vldm {row}, {{s20-s27}}\n",
            "add {row}, {row}, {stride}\n",
            each!(
                concat!(r"vmul.f32 s8, s2\i, ", $x),
                concat!(r"vmul.f32 s2\i, s2\i, ", $y),
                r"vadd.f32 s\i, s\i, s8",
                r"vadd.f32 s1\i, s1\i, s2\i",
            )
        )
    };
}

/// The sums of 16 units at a time.
macro_rules! multiply_wide {
    () => {
        lines!(
            "9: movs {count}, {fours}",
            "bne 6f",
            "vmov s0, s1, {count}, {count}",
            each!([2 3 4 5 6 7 10 11 12 13 14 15 16 17] r"vmov.f32 s\i, s0"),
            "b 4f",
            "3: add {row}, {row}, {onward}",
            "add {row}, #32",
            "cmp {x}, {end}",
            "beq 5f",
            "4: ldr {count}, [{x}], #4",
            "cmp {count}, #0",
            "beq 3b",
            "vmov s28, {count}",
            add_wide_row!("s28"),
            "cmp {x}, {end}",
            "bne 4b",
            "b 5f",
            // The first row starts the sums.
            "6: vldm {x}!, {{s28-s31}}",
            "vldm {row}!, {{s0-s7}}",
            "vldm {row}, {{s10-s17}}",
            "add {row}, {row}, {onward}",
            each!(r"vmul.f32 s\i, s\i, s28", r"vmul.f32 s1\i, s1\i, s28"),
            "b 7f",
            "2: vldm {x}!, {{s28-s31}}",
            add_wide_row!("s28"),
            "7:",
            add_wide_row!("s29"),
            add_wide_row!("s30"),
            add_wide_row!("s31"),
            "subs {count}, #1",
            "bne 2b",
            "cmp {x}, {end}",
            "bne 4b",
            "5: vstm {sums}!, {{s0-s7}}",
            "vstm {sums}!, {{s10-s17}}",
            next_tile!(64, "{sums}"),
        )
    };
}

/// The sums of 8 units at a time.
macro_rules! multiply_narrow {
    () => {
        lines!(
            "9: vldm {zeros}, {{s0-s7}}",
            "2: vldm {x}!, {{s8}}",
            "vldm {row}, {{s10-s17}}",
            "add {row}, {row}, {stride}",
            each!(r"vmla.f32 s\i, s1\i, s8"),
            "cmp {x}, {end}",
            "bne 2b",
            "vstm {sums}!, {{s0-s7}}",
            next_tile!(32, "{sums}"),
        )
    };
}

/// Two inputs' sums of 8 units at a time.
macro_rules! multiply_pair {
    () => {
        lines!(
            // The first row starts the sums.
            "9: vldm {x}!, {{s28-s31}}",
            "vldm {y}!, {{s18-s19}}",
            "vldm {row}, {{s20-s27}}",
            "add {row}, {row}, {stride}",
            each!(r"vmul.f32 s\i, s2\i, s28", r"vmul.f32 s1\i, s2\i, s18"),
            "lsr {count}, {length}, #4",
            "b 7f",
            // The rows that fill no turn.
            "4: vldm {x}!, {{s28}}",
            "vldm {y}!, {{s18}}",
            add_row!("s28", "s18"),
            "subs {count}, #4",
            "bne 4b",
            "b 5f",
            "2: vldm {x}!, {{s28-s31}}",
            "vldm {y}!, {{s18-s19}}",
            add_row!("s28", "s18"),
            "7:",
            add_row!("s29", "s19"),
            "vldm {y}!, {{s18-s19}}",
            add_row!("s30", "s18"),
            add_row!("s31", "s19"),
            "subs {count}, #1",
            "bne 2b",
            "ands {count}, {length}, #12",
            "bne 4b",
            "5: vstm {a}!, {{s0-s7}}",
            "vstm {b}!, {{s10-s17}}",
            "sub {y}, {y}, {length}",
            next_tile!(32, "{a}", "{b}"),
        )
    };
}
