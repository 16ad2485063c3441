//! The fast tanh and sigmoid, for `thumb/smooth.rs`.

/// Turns two rounded numbers k of the second bank into 2ᵏ. `{range}` gathers the bits of k + 64.
macro_rules! powers {
    ($($a:literal $b:literal),*) => {
        concat!($(
            concat!("vmov {a}, {b}, s1", $a, ", s1", $b, "\n"),
            "sub {a}, {a}, {lowest}\n",
            "sub {b}, {b}, {lowest}\n",
            "orr {range}, {range}, {a}\n",
            "orr {range}, {range}, {b}\n",
            "add {a}, {least_power}, {a}, lsl #23\n",
            "add {b}, {least_power}, {b}, lsl #23\n",
            concat!("vmov s1", $a, ", s1", $b, ", {a}, {b}\n"),
        )*)
    };
}

/// Activates one bank of sums, or leaves them as they are and `{range}` not zero.
macro_rules! smooth_bank {
    () => {
        lines!(
            "vldm {sums}, {{s0-s7}}",
            "vldm {constants}!, {{s18-s19}}",
            "vldm {constants}!, {{s28-s31}}",
            "vldm {constants}!, {{s8-s9}}",
            each!(r"vmul.f32 s\i, s\i, s8"),
            each!(r"vadd.f32 s1\i, s\i, s9"),
            each!(r"vsub.f32 s2\i, s1\i, s9"),
            each!(r"vsub.f32 s\i, s\i, s2\i"),
            powers!(0 1, 2 3, 4 5, 6 7),
            // An exponent that needs clamping is left to the portable code. At −64 none does,
            // since the power is lost when it is added to 1.
            "lsrs {range}, {range}, #7",
            "bne 2f",
            "vldr s8, [{constants}]",
            each!(r"vmul.f32 s2\i, s\i, s8"),
            each!([31 30 29 28] concat!(
                "vadd.f32 s20, s20, s\\i\n vadd.f32 s21, s21, s\\i\n",
                "vadd.f32 s22, s22, s\\i\n vadd.f32 s23, s23, s\\i\n",
                "vadd.f32 s24, s24, s\\i\n vadd.f32 s25, s25, s\\i\n",
                "vadd.f32 s26, s26, s\\i\n vadd.f32 s27, s27, s\\i\n",
                "vmul.f32 s20, s20, s0\n vmul.f32 s21, s21, s1\n",
                "vmul.f32 s22, s22, s2\n vmul.f32 s23, s23, s3\n",
                "vmul.f32 s24, s24, s4\n vmul.f32 s25, s25, s5\n",
                "vmul.f32 s26, s26, s6\n vmul.f32 s27, s27, s7",
            )),
            each!(r"vadd.f32 s2\i, s2\i, s18"),
            each!(r"vmul.f32 s2\i, s2\i, s1\i"),
            each!(r"vadd.f32 s2\i, s2\i, s18"),
            each!(r"vdiv.f32 s2\i, s19, s2\i"),
            "cmp {is_tanh}, #0",
            "beq 3f",
            each!(r"vsub.f32 s2\i, s18, s2\i"),
            "3: vstm {sums}, {{s20-s27}}",
            "2:",
        )
    };
}
