//! The update of a ReLU layer, for `thumb/gated.rs`.

/// Repeats instructions for the register of each row's change, `s\i`.
macro_rules! each_row {
    ($instruction:literal) => {
        each!([0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15]
            concat!(".if \\i < {rows}\n", $instruction, "\n.endif"))
    };
}

/// The address of a row's weight in the column. An offset reaches only 1,020 bytes each way, so
/// `{middle}` moves from the middle of one span of rows to that of the next.
macro_rules! weight {
    ($row:literal) => {
        concat!(
            "[{middle}, #((2 * (",
            $row,
            " % {span}) + 1 - {span}) * {half_row})]\n"
        )
    };
}

/// Adds each row's change to its weight in one column, or to its weights in two adjacent ones,
/// which a double-word load fetches in a cycle less. Rows go in twos, to keep the FPU busy.
macro_rules! add_changes {
    ($columns:ident) => {
        add_changes!($columns, 0 1, 2 3, 4 5, 6 7, 8 9, 10 11, 12 13, 14 15)
    };
    ($columns:ident, $($a:literal $b:literal),*) => {
        concat!($(
            concat!(".if ", $a, " < {rows}\n"),
            concat!(".if ", $a, " > 0 && ", $a, " % {span} == 0\n"),
            "add {middle}, {middle}, #(2 * {span} * {half_row})\n",
            ".endif\n",
            $columns!($a, $b),
            ".endif\n"
        ),*)
    };
}

macro_rules! one_column {
    ($a:literal, $b:literal) => {
        concat!(
            concat!("vldr s16, ", weight!($a), "vldr s18, ", weight!($b)),
            concat!(
                "vadd.f32 s16, s16, s",
                $a,
                "\nvadd.f32 s18, s18, s",
                $b,
                "\n"
            ),
            concat!("vstr s16, ", weight!($a), "vstr s18, ", weight!($b)),
        )
    };
}

macro_rules! two_columns {
    ($a:literal, $b:literal) => {
        concat!(
            concat!("vldr d8, ", weight!($a), "vldr d9, ", weight!($b)),
            concat!(
                "vadd.f32 s16, s16, s",
                $a,
                "\nvadd.f32 s17, s17, s",
                $a,
                "\n"
            ),
            concat!(
                "vadd.f32 s18, s18, s",
                $b,
                "\nvadd.f32 s19, s19, s",
                $b,
                "\n"
            ),
            concat!("vstr d8, ", weight!($a), "vstr d9, ", weight!($b)),
        )
    };
}

/// Adds each row's change to the columns whose gate is not zero.
macro_rules! add_columns {
    () => {
        lines!(
            "vmov s16, s17, {step}, {scale}",
            "vldm {input}, {{s0-s{last_row}}}",
            each_row!(r"vmul.f32 s\i, s\i, s16"),
            each_row!(r"vmul.f32 s\i, s\i, s17"),
            "2: cmp {gate}, {stop}",
            "beq 4f",
            "3: ldr {bits}, [{gate}], #4",
            "lsls {bits}, {bits}, #1",
            "beq 2b",
            "add {middle}, {gate}, {offset}",
            "cmp {gate}, {stop}",
            "beq 6f",
            "ldr {bits}, [{gate}], #4",
            "lsls {bits}, {bits}, #1",
            "bne 7f",
            "6:",
            add_changes!(one_column),
            "cmp {gate}, {stop}",
            "bne 3b",
            "b 4f",
            "7:",
            add_changes!(two_columns),
            "cmp {gate}, {stop}",
            "bne 3b",
            // After the positive units, go on through the negative ones.
            "4: cmp {stop}, {end}",
            "beq 5f",
            "mov {stop}, {end}",
            each_row!(r"vneg.f32 s\i, s\i"),
            "b 3b",
            "5:",
        )
    };
}
