//! The sum over the last layer, for `thumb/read_out.rs`.

/// Doubles the ReLU of the next 8 sums and leaves it in a bank, and in their place if `{keeps}`.
macro_rules! rectify {
    ($bank:literal) => {
        concat!(
            concat!(".if {keeps}\nvldm {sums}, {{s", $bank, "0-s", $bank, "7}}\n.else\n"),
            fetch!($bank),
            ".endif\n",
            rectify!($bank, 0 1, 2 3, 4 5, 6 7),
            concat!(".if {keeps}\nvstm {sums}!, {{s", $bank, "0-s", $bank, "7}}\n.endif\n"),
        )
    };
    ($bank:literal, $($a:literal $b:literal),*) => {
        concat!($(
            concat!("vabs.f32 s8, s", $bank, $a, "\nvabs.f32 s9, s", $bank, $b, "\n"),
            concat!("vadd.f32 s", $bank, $a, ", s", $bank, $a, ", s8\n"),
            concat!("vadd.f32 s", $bank, $b, ", s", $bank, $b, ", s9\n"),
        )*)
    };
}

/// Loads the next 8 outputs into a bank.
macro_rules! fetch {
    ($bank:literal) => {
        concat!("vldm {sums}!, {{s", $bank, "0-s", $bank, "7}}\n")
    };
}

/// Adds the third bank to one bank of lanes, or takes it off.
macro_rules! combine {
    ($instruction:literal, $bank:literal) => {
        each!(concat!(
            $instruction,
            " s",
            $bank,
            r"\i, s",
            $bank,
            r"\i, s2\i"
        ))
    };
}

/// Negates the terms of the third bank after the first `{spare}`, which may be negative.
macro_rules! negate_rest {
    () => {
        concat!(
            "usat {spare}, #4, {spare}\n",
            "tbb [pc, {spare}]\n",
            ".byte 8, 10, 12, 14, 16, 18, 20, 22, 24, 24, 24, 24, 24, 24, 24, 24\n",
            each!(r"vneg.f32 s2\i, s2\i"),
        )
    };
}

/// Σ ±term, in lanes, where `$terms!` gives 8 at a time.
macro_rules! add_signed {
    ($terms:ident) => {
        lines!(
            // A first block that is all positive starts the lanes.
            "subs {positive}, #16",
            "bge 2f",
            "vldm {zeros}, {{s0-s7}}",
            "vldm {zeros}, {{s10-s17}}",
            "b 5f",
            "2:",
            $terms!(""),
            $terms!("1"),
            "b 4f",
            "3:",
            $terms!("2"),
            combine!("vadd.f32", ""),
            $terms!("2"),
            combine!("vadd.f32", "1"),
            "4: subs {positive}, #16",
            "bge 3b",
            "cmp {sums}, {end}",
            "beq 8f",
            // The sign changes within this block.
            "5: add {spare}, {positive}, #16",
            $terms!("2"),
            negate_rest!(),
            combine!("vadd.f32", ""),
            "add {spare}, {positive}, #8",
            $terms!("2"),
            negate_rest!(),
            combine!("vadd.f32", "1"),
            "cmp {sums}, {end}",
            "beq 8f",
            "6:",
            $terms!("2"),
            combine!("vsub.f32", ""),
            $terms!("2"),
            combine!("vsub.f32", "1"),
            "cmp {sums}, {end}",
            "bne 6b",
            "8:",
            add_lanes!(),
        )
    };
}
