//! The triangular streams of least squares. A column is short, so it starts with a jump to the code
//! for its odd entries, and goes on in eights.
//!
//! These use VMLA and VMLS, which round twice. They take a cycle more than two instructions would,
//! but halve the code, of which there is a copy for each length.

/// Runs `$piece!` over the next `{left}` + 1 entries, until `{y}` is at `{end}`. A piece is given
/// the digits of its registers, and the last of them.
macro_rules! pieces {
    ($piece:ident) => {
        concat!(
            "and {spare}, {left}, #7\n",
            "tbb [pc, {spare}]\n",
            "20: .byte (21f-20b)/2, (22f-20b)/2, (23f-20b)/2, (24f-20b)/2\n",
            ".byte (25f-20b)/2, (26f-20b)/2, (27f-20b)/2, (28f-20b)/2\n",
            concat!("21:\n", $piece!([0] 0), "b 29f\n"),
            concat!("22:\n", $piece!([0 1] 1), "b 29f\n"),
            concat!("23:\n", $piece!([0 1 2] 2), "b 29f\n"),
            concat!("24:\n", $piece!([0 1 2 3] 3), "b 29f\n"),
            concat!("25:\n", $piece!([0 1 2 3 4] 4), "b 29f\n"),
            concat!("26:\n", $piece!([0 1 2 3 4 5] 5), "b 29f\n"),
            concat!("27:\n", $piece!([0 1 2 3 4 5 6] 6), "b 29f\n"),
            concat!("28:\n", $piece!([0 1 2 3 4 5 6 7] 7)),
            "29: cmp {y}, {end}\n",
            "bne 28b\n",
        )
    };
}

/// `y −= s8 · column`, and then `column += s9 · y`.
macro_rules! eliminate {
    ($digits:tt $last:literal) => {
        concat!(
            concat!("vldm {column}, {{s0-s", $last, "}}\n"),
            concat!("vldm {y}, {{s10-s1", $last, "}}\n"),
            each!($digits r"vmls.f32 s1\i, s8, s\i"),
            each!($digits r"vmla.f32 s\i, s9, s1\i"),
            concat!("vstm {y}!, {{s10-s1", $last, "}}\n"),
            concat!("vstm {column}!, {{s0-s", $last, "}}\n"),
        )
    };
}

/// `y −= s8 · column`.
macro_rules! subtract {
    ($digits:tt $last:literal) => {
        concat!(
            concat!("vldm {column}!, {{s0-s", $last, "}}\n"),
            concat!("vldm {y}, {{s10-s1", $last, "}}\n"),
            each!($digits r"vmls.f32 s1\i, s8, s\i"),
            concat!("vstm {y}!, {{s10-s1", $last, "}}\n"),
        )
    };
}

/// `s8 += column · y`, in order.
macro_rules! accumulate {
    ($digits:tt $last:literal) => {
        concat!(
            concat!("vldm {column}!, {{s0-s", $last, "}}\n"),
            concat!("vldm {y}!, {{s10-s1", $last, "}}\n"),
            each!($digits r"vmla.f32 s8, s\i, s1\i"),
        )
    };
}

/// A ← `{keep}` · A + `{weight}` · x xᵀ.
macro_rules! triangle_add_row {
    () => {
        lines!(
            "vmov s18, s19, {keep}, {weight}",
            "vmov.f32 s20, #1.0",
            "b 2f",
            "5:",
            pieces!(eliminate),
            "2: vldr s0, [{column}]",
            "ldr {spare}, [{x}], #4",
            "vmul.f32 s0, s0, s18",
            "cmp {least}, {spare}, lsl #1",
            "bhi 3f",
            "vmov s8, {spare}",
            "vmul.f32 s9, s19, s8",
            "mov {y}, {x}",
            "vmul.f32 s1, s9, s8",
            "subs {left}, #1",
            "vadd.f32 s1, s0, s1",
            "vdiv.f32 s2, s20, s1",
            "vstm {column}!, {{s1}}",
            "vmul.f32 s0, s0, s2",
            "vmul.f32 s9, s9, s2",
            "vmul.f32 s19, s19, s0",
            "bpl 5b",
            "b 4f",
            // The column is passed over.
            "3: vstm {column}!, {{s0}}",
            "add {column}, {column}, {left}, lsl #2",
            "subs {left}, #1",
            "bpl 2b",
            "4:",
        )
    };
}

/// x ← A⁻¹ x.
macro_rules! triangle_solve {
    () => {
        lines!(
            "vmov s18, {zero}",
            "b 2f",
            "7:",
            pieces!(subtract),
            "2: ldr {spare}, [{x}], #4",
            "vldm {column}!, {{s9}}",
            "cmp {least}, {spare}, lsl #1",
            "bhi 3f",
            "vmov s8, {spare}",
            "vdiv.f32 s9, s8, s9",
            "subs {left}, #1",
            "vstr s9, [{x}, #-4]",
            "mov {y}, {x}",
            "bpl 7b",
            "b 4f",
            // The column is passed over.
            "3: str {zero}, [{x}, #-4]",
            "add {column}, {column}, {left}, lsl #2",
            "subs {left}, #1",
            "bpl 2b",
            // Now `x` goes back from its last value, which has no column to take off. `column`
            // goes from the end of one column to the first entry of the one before.
            "4: sub {x}, #4",
            "b 6f",
            "5: sub {column}, {column}, {left}, lsl #3",
            "vmov.f32 s8, s18",
            "mov {y}, {x}",
            "sub {column}, #8",
            "vldmdb {x}!, {{s9}}",
            pieces!(accumulate),
            "vsub.f32 s9, s9, s8",
            "vstr s9, [{x}]",
            "6: adds {left}, #1",
            "cmp {x}, {start}",
            "bne 5b",
        )
    };
}

/// `{total}` += `{column}` · `{y}`, in order.
macro_rules! ordered_dot {
    () => {
        lines!("vmov s8, {total}", pieces!(accumulate), "vmov {total}, s8",)
    };
}
