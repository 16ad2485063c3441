//! IEEE 754 products, sums and quotients in Thumb-1 assembly, rounded to nearest with ties to even.
//!
//! The compiler's routines spend most of their time in unpacking, on special cases and on a 64-bit
//! product. These are about four times as quick:
//!
//! - a factor is unpacked once for a whole row, and multiplied by the other's bytes in turn;
//! - the lesser term is added straight to the bits of the greater, which is right unless the
//!   exponent changes;
//! - only a factor and a product of middling size, from about 2⁻⁶³ to 2⁶⁴, are taken. Then nothing
//!   can overflow or become subnormal, and the other term needs no check, as a special one is too
//!   far off in size to mix.
//!
//! All else goes to the compiler's routines, so the bits are theirs for every input.
//!
//! The routines that multiply share these registers:
//!
//! | Register | Holds |
//! |---|---|
//! | r0 | The sum |
//! | r4 | 2³¹ |
//! | r5 | The factor's significand, of 24 bits |
//! | r12 | Its sign above its exponent, less 192 |
//! | r6 | The address of the other number, which moves on |

macro_rules! thumb1 {
    // Unpacks the factor in r2, and branches if it is not middling. It overwrites r1.
    (unpack $unusual:literal) => {
        concat!(
            "lsrs r1, r2, #23\n",
            "subs r1, #1\n",
            "lsls r5, r1, #23\n",
            "subs r5, r2, r5\n",
            "subs r1, #191\n",
            "mov r12, r1\n",
            // Exponents from 65 to 190 leave no product with a special number looking middling.
            "adds r1, #127\n",
            "uxtb r1, r1\n",
            "cmp r1, #125\n",
            concat!("bhi ", $unusual, "\n"),
        )
    };
    // Returns r0 + r1, of which one is middling. It overwrites r1 to r3.
    (return_sum) => {
        "
        lsls r2, r0, #1
        lsls r3, r1, #1
        cmp r2, r3
        blo 22f
        lsrs r2, r2, #24
        lsrs r3, r3, #24
        subs r2, r2, r3
        @ r0 is the greater, by r2 binary places.
    23: cmp r2, #25
        bhi 25f
        lsls r3, r1, #8
        orrs r3, r4
        lsrs r3, r3, #8
        eors r1, r0
        bmi 26f
        @ r3 becomes the lesser's whole places, and r1 what falls below them.
        movs r1, r3
        lsrs r3, r2
        rors r1, r2
        eors r1, r3
        adds r3, r0, r3
        movs r2, r0
        eors r0, r3
        lsrs r0, r0, #23
        beq 24f
        @ Past the next power of two, places count half.
        lsrs r2, r2, #23
        adds r2, #1
        lsls r2, r2, #23
        subs r3, r3, r2
        lsls r0, r3, #31
        lsrs r1, r1, #1
        orrs r1, r0
        lsrs r3, r3, #1
        adds r3, r3, r2
        movs r0, #0
        @ r3 goes up if r1 is over half, or is half and r3 is odd. r0 is zero.
    24: lsrs r2, r3, #1
        sbcs r1, r4
        adcs r0, r3
    25: bx lr

    22: lsrs r2, r2, #24
        lsrs r3, r3, #24
        subs r2, r3, r2
        movs r3, r0
        movs r0, r1
        movs r1, r3
        b 23b

    26: movs r1, r3
        lsrs r3, r2
        rors r1, r2
        eors r1, r3
        movs r2, r0
        rsbs r1, r1, #0
        sbcs r2, r3
        eors r0, r2
        lsrs r0, r0, #23
        bne 27f
        lsrs r3, r2, #1
        sbcs r1, r4
        adcs r0, r2
        bx lr
        @ The leading one is gone. Shift the rest up until there is another.
    27: lsls r3, r2, #9
        lsrs r3, r3, #9
        lsrs r2, r2, #23
        movs r0, r3
        orrs r0, r1
        beq 25b
    28: subs r2, #1
        adds r1, r1, r1
        adcs r3, r3
        lsrs r0, r3, #23
        beq 28b
        lsls r2, r2, #23
        adds r3, r3, r2
        movs r0, #0
        b 24b
        "
    };
    // Adds the product of a middling factor and the next number to the sum.
    (accumulate) => {
        lines!(
            // r3 becomes the top 32 of the product's 48 bits, and r1 its sign and exponent, less one.
            "ldrb r2, [r6]",
            "muls r2, r5, r2",
            "lsrs r2, r2, #8",
            "ldrb r3, [r6, #1]",
            "muls r3, r5, r3",
            "adds r3, r3, r2",
            "lsrs r2, r3, #8",
            "ldrh r3, [r6, #2]",
            "lsrs r1, r3, #7",
            "add r1, r12",
            "lsls r3, r3, #24",
            "orrs r3, r4",
            "lsrs r3, r3, #24",
            "muls r3, r5, r3",
            "adds r3, r3, r2",
            "bpl 2f",
            "lsrs r3, r3, #1",
            "adds r1, #1",
            // A zero, subnormal or infinite number gives no middling product.
            "2: lsls r2, r1, #24",
            "bmi 3f",
            "adds r1, #64",
            "adds r3, #64",
            // It may be a tie, which the bits that were dropped decide.
            "lsls r2, r3, #25",
            "beq 3f",
            "lsrs r3, r3, #7",
            "lsls r1, r1, #23",
            "adds r1, r1, r3",
            "adds r6, #4",
            thumb1!(return_sum),
            "3: push {{r3, lr}}",
            "bl {any}",
            "pop {{r3, pc}}",
        )
    };
    // The same for any factor and any number, by the compiler's routines.
    (accumulate_any) => {
        lines!(
            "mov r1, r12",
            "push {{r1, lr}}",
            "adds r1, #191",
            "lsls r1, r1, #23",
            "adds r1, r1, r5",
            "ldm r6!, {{r2}}",
            "bl {add_product}",
            "pop {{r1}}",
            "mov r12, r1",
            "pop {{pc}}",
        )
    };
    // Saves registers, and sets up those of a loop in which r7 runs over r3 numbers from r0, up to
    // r8. r6 starts at r1.
    (enter) => {
        "
        mov r12, r8
        push {{r4-r7, lr}}
        mov r4, r12
        push {{r4}}
        lsls r3, r3, #2
        adds r3, r0, r3
        mov r8, r3
        movs r7, r0
        movs r6, r1
        movs r4, #1
        lsls r4, r4, #31
        "
    };
    // Restores them, and returns.
    (leave) => {
        "
        pop {{r4}}
        mov r8, r4
        pop {{r4-r7, pc}}
        "
    };
    // Adds r2 times each of r3 numbers from r1 to those from r0. r3 is not zero.
    (add_scaled) => {
        lines!(
            thumb1!(enter),
            thumb1!(unpack "3f"),
            "2: ldr r0, [r7]",
            "bl {usual}",
            "stm r7!, {{r0}}",
            "cmp r7, r8",
            "bne 2b",
            "4:",
            thumb1!(leave),
            "3: ldr r0, [r7]",
            "bl {any}",
            "stm r7!, {{r0}}",
            "cmp r7, r8",
            "bne 3b",
            "b 4b",
        )
    };
    // Returns r2 plus the products of r3 numbers from r0 and from r1, in order. r3 is not zero.
    (add_products) => {
        lines!(
            thumb1!(enter),
            "movs r0, r2",
            "2: ldm r7!, {{r2}}",
            thumb1!(unpack "3f"),
            "bl {usual}",
            "4: cmp r7, r8",
            "bne 2b",
            thumb1!(leave),
            "3: bl {any}",
            "b 4b",
        )
    };
    // Returns r0 + r1.
    (add) => {
        lines!(
            "push {{r4, lr}}",
            // The exponent of a middling number starts with two bits that differ.
            "lsls r2, r1, #1",
            "eors r2, r1",
            "lsls r2, r2, #1",
            "bpl 3f",
            "movs r4, #1",
            "lsls r4, r4, #31",
            "bl 2f",
            "pop {{r4, pc}}",
            "3: bl {any}",
            "pop {{r4, pc}}",
            "2:",
            thumb1!(return_sum),
        )
    };
    // Returns r0 · r1.
    (multiply) => {
        "
        push {{r4, lr}}
        lsrs r2, r0, #23
        subs r2, #65
        uxtb r3, r2
        cmp r3, #125
        bhi 5f
        lsrs r4, r1, #23
        adds r4, r4, r2
        subs r4, #127
        lsls r2, r4, #24
        bmi 5f
        @ r0 becomes its significand, and r3 the top 32 of the product's 48 bits.
        lsls r0, r0, #9
        adds r0, #1
        movs r2, #9
        rors r0, r2
        uxtb r2, r1
        muls r2, r0, r2
        lsrs r2, r2, #8
        lsls r3, r1, #16
        lsrs r3, r3, #24
        muls r3, r0, r3
        adds r3, r3, r2
        lsrs r2, r3, #8
        lsls r3, r1, #9
        lsrs r3, r3, #25
        adds r3, #128
        muls r3, r0, r3
        adds r3, r3, r2
        bpl 2f
        lsrs r3, r3, #1
        adds r4, #1
        2: adds r4, #64
        adds r3, #64
        lsls r2, r3, #25
        beq 4f
        3: lsrs r3, r3, #7
        lsls r0, r4, #23
        adds r0, r0, r3
        pop {{r4, pc}}
        @ It is a tie if the bits that were dropped are all zero.
        4: muls r0, r1, r0
        lsls r0, r0, #15
        bne 3b
        lsrs r3, r3, #8
        lsls r3, r3, #8
        b 3b
        5: bl {any}
        pop {{r4, pc}}
        "
    };
    // Returns r0 / r1. With exponents from 65 to 190 the quotient is normal, and so never a tie.
    (divide) => {
        "
        push {{r4-r6, lr}}
        lsrs r4, r0, #23
        subs r4, #65
        uxtb r2, r4
        cmp r2, #125
        bhi 4f
        lsrs r5, r1, #23
        subs r5, #65
        uxtb r2, r5
        cmp r2, #125
        bhi 4f
        subs r4, r4, r5
        adds r4, #126
        @ They become significands, of which r0 is from once to twice r1.
        movs r5, #9
        lsls r0, r0, #9
        adds r0, #1
        rors r0, r5
        lsls r1, r1, #9
        adds r1, #1
        rors r1, r5
        cmp r0, r1
        bhs 2f
        adds r0, r0, r0
        subs r4, #1
        @ From a straight line, two of Newton's steps bring r3 to just under 2^39 / r1.
        2: lsrs r2, r1, #8
        adds r2, #1
        movs r3, #187
        lsls r3, r3, #9
        subs r3, r3, r2
        movs r5, r2
        muls r5, r3, r5
        rsbs r5, r5, #0
        lsrs r5, r5, #16
        muls r3, r5, r3
        lsrs r3, r3, #15
        movs r5, r2
        muls r5, r3, r5
        rsbs r5, r5, #0
        lsrs r5, r5, #16
        muls r3, r5, r3
        lsrs r3, r3, #15
        @ Long division by that, 12 bits at a time. Each estimate falls a little short.
        lsrs r2, r0, #9
        muls r2, r3, r2
        lsrs r2, r2, #18
        lsls r0, r0, #12
        movs r5, r2
        muls r5, r1, r5
        subs r0, r0, r5
        lsrs r5, r0, #10
        muls r5, r3, r5
        lsrs r5, r5, #17
        lsls r2, r2, #12
        adds r2, r2, r5
        lsls r0, r0, #12
        muls r5, r1, r5
        subs r0, r0, r5
        @ Make that up, and count one more, which rounds.
        3: adds r2, #1
        subs r0, r0, r1
        bhs 3b
        lsrs r2, r2, #1
        lsls r0, r4, #23
        adds r0, r0, r2
        pop {{r4-r6, pc}}
        4: bl {any}
        pop {{r4-r6, pc}}
        "
    };
}
