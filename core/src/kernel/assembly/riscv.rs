//! IEEE 754 products, sums and quotients for RV32IM, rounded to nearest with ties to even.
//!
//! They work as those of `thumb1` do: only numbers of middling size are taken, and all else goes to
//! the compiler's routines. Here one instruction gives the top of a product, and there are registers
//! enough to add it to the sum without packing it first.
//!
//! | Register | Holds |
//! |---|---|
//! | a2, a7 | The factor, and the other number |
//! | a4 | The factor's significand, in the top 24 bits |
//! | a5 | Its sign above its exponent, less 192 |
//! | a6 | 2³¹ |
//! | t0 | The sum |
//! | t1, t2 | The term to add: its significand, and its sign above its exponent |
//!
//! A piece whose name ends in `_aside` has the rare branches of another, and goes after the return.

macro_rules! riscv {
    // Unpacks the factor, and branches if it is not middling.
    (unpack $unusual:literal) => {
        lines!(
            "srli a5, a2, 23",
            "addi a5, a5, -65",
            // Exponents from 65 to 190 leave no product with a special number looking middling.
            "andi t3, a5, 255",
            "sltiu t3, t3, 126",
            concat!("beqz t3, ", $unusual),
            "addi a5, a5, -127",
            "slli a4, a2, 8",
            "or a4, a4, a6",
        )
    };
    // Makes the product the term, or branches to 60 if it is not middling.
    (product) => {
        "
        slli t1, a7, 8
        or t1, t1, a6
        mulhu t1, t1, a4
        srli t2, a7, 23
        add t2, t2, a5
        andi t3, t2, 128
        bnez t3, 60f
        addi t2, t2, 65
        bgez t1, 12f
        srli t1, t1, 1
        addi t2, t2, 1
    12: addi t1, t1, 64
        andi t3, t1, 127
        beqz t3, 14f
    13: srli t1, t1, 7
        "
    };
    // It is a tie if the bits that were dropped are all zero.
    (product_aside) => {
        "
    14: mul t3, a2, a7
        slli t3, t3, 15
        bnez t3, 13b
        andi t1, t1, -129
        j 13b
        "
    };
    // Adds a middling term straight to the bits of the sum, and ends at 29.
    (sum) => {
        "
    20: srli t3, t0, 23
        sub t4, t3, t2
        andi t5, t4, 224
        bnez t5, 30f
        # The sum is the greater, by t4 binary places.
        andi t5, t4, 256
        beqz t5, 21f
        neg t1, t1
        # t5 becomes the term's whole places, and t1 what falls below them.
    21: sra t5, t1, t4
        not t4, t4
        slli t1, t1, 1
        sll t1, t1, t4
        add t0, t0, t5
        srli t5, t0, 23
        bne t5, t3, 40f
    22: bgez t1, 29f
        beq t1, a6, 50f
        addi t0, t0, 1
    29:
        "
    };
    (sum_aside) => {
        "
        # The term is too small to matter, or it is the greater and the two change places.
    30: andi t4, t3, 255
        andi t5, t2, 255
        bgeu t4, t5, 29b
        addi t2, t2, -1
        slli t2, t2, 23
        add t5, t2, t1
        slli t1, t0, 8
        or t1, t1, a6
        srli t1, t1, 8
        mv t2, t3
        mv t0, t5
        j 20b
        # The exponent has changed. t0 becomes the significand, and t3 the rest.
    40: addi t3, t3, -1
        slli t3, t3, 23
        sub t0, t0, t3
        lui t4, 0x800
        bgez t0, 41f
        neg t0, t0
        xor t3, t3, a6
    41: bltu t0, t4, 43f
        srli t5, t0, 24
        beqz t5, 42f
        slli t5, t0, 31
        srli t1, t1, 1
        or t1, t1, t5
        srli t0, t0, 1
        add t3, t3, t4
    42: add t0, t0, t3
        j 22b
        # The leading one is gone. Shift the rest up until there is another.
    43: or t5, t0, t1
        beqz t5, 29b
    44: srli t5, t1, 31
        slli t0, t0, 1
        or t0, t0, t5
        slli t1, t1, 1
        sub t3, t3, t4
        bltu t0, t4, 44b
        add t0, t0, t3
        j 22b
        # A tie.
    50: andi t5, t0, 1
        add t0, t0, t5
        j 29b
        "
    };
    // Adds any product to the sum, and goes on at 29.
    (any_aside) => {
        "
        # Zero times a finite number changes no sum but -0.
    60: slli t3, a2, 1
        slli t4, a7, 1
        beqz t3, 61f
        bnez t4, 62f
    61: or t3, t3, t4
        srli t3, t3, 24
        addi t3, t3, -255
        beqz t3, 62f
        bne t0, a6, 29b
    62: addi sp, sp, -32
        sw ra, 0(sp)
        sw a0, 4(sp)
        sw a1, 8(sp)
        sw a2, 12(sp)
        sw a3, 16(sp)
        sw a4, 20(sp)
        sw a5, 24(sp)
        mv a0, t0
        mv a1, a7
        call {any}
        mv t0, a0
        lw ra, 0(sp)
        lw a0, 4(sp)
        lw a1, 8(sp)
        lw a2, 12(sp)
        lw a3, 16(sp)
        lw a4, 20(sp)
        lw a5, 24(sp)
        addi sp, sp, 32
        lui a6, 0x80000
        j 29b
        "
    };
    // Adds a2 times each of a3 numbers from a1 to those from a0. a3 is not zero.
    (add_scaled) => {
        lines!(
            "lui a6, 0x80000",
            riscv!(unpack "3f"),
            "slli a3, a3, 2",
            "add a3, a3, a0",
            "2: lw a7, 0(a1)",
            "lw t0, 0(a0)",
            riscv!(product),
            riscv!(sum),
            "sw t0, 0(a0)",
            "addi a0, a0, 4",
            "addi a1, a1, 4",
            "bne a0, a3, 2b",
            "ret",
            "3: tail {any_factor}",
            riscv!(product_aside),
            riscv!(sum_aside),
            riscv!(any_aside),
        )
    };
    // Returns a2 plus the products of a3 numbers from a0 and from a1, in order. a3 is not zero.
    (add_products) => {
        lines!(
            "lui a6, 0x80000",
            "slli a3, a3, 2",
            "add a3, a3, a0",
            "mv t0, a2",
            "2: lw a2, 0(a0)",
            "lw a7, 0(a1)",
            riscv!(unpack "60f"),
            riscv!(product),
            riscv!(sum),
            "addi a0, a0, 4",
            "addi a1, a1, 4",
            "bne a0, a3, 2b",
            "mv a0, t0",
            "ret",
            riscv!(product_aside),
            riscv!(sum_aside),
            riscv!(any_aside),
        )
    };
    // Returns a0 + a1.
    (add) => {
        lines!(
            "srli t2, a1, 23",
            "addi t3, t2, -65",
            "andi t3, t3, 128",
            "bnez t3, 60f",
            "lui a6, 0x80000",
            "slli t1, a1, 8",
            "or t1, t1, a6",
            "srli t1, t1, 8",
            "mv t0, a0",
            riscv!(sum),
            "mv a0, t0",
            "ret",
            riscv!(sum_aside),
            "60: tail {any}",
        )
    };
    // Returns a0 · a1.
    (multiply) => {
        lines!(
            "lui a6, 0x80000",
            "mv a2, a0",
            "mv a7, a1",
            riscv!(unpack "60f"),
            riscv!(product),
            "addi t2, t2, -1",
            "slli t2, t2, 23",
            "add a0, t2, t1",
            "ret",
            riscv!(product_aside),
            "60: tail {any}",
        )
    };
    // Returns a0 / a1. With exponents from 65 to 190 the quotient is normal, and so never a tie.
    (divide) => {
        "
        li a6, 125
        srli a2, a0, 23
        addi a2, a2, -65
        andi a4, a2, 255
        bltu a6, a4, 3f
        srli a3, a1, 23
        addi a3, a3, -65
        andi a4, a3, 255
        bltu a6, a4, 3f
        sub a2, a2, a3
        addi a2, a2, 126
        # They become significands, of which a0 is from 128 to 256 times a1.
        lui a6, 0x80000
        slli a0, a0, 8
        or a0, a0, a6
        slli a1, a1, 8
        or a1, a1, a6
        bgeu a0, a1, 2f
        addi a2, a2, -1
        j 4f
    2:  srli a0, a0, 1
    4:  srli a1, a1, 8
        # Long division, 8 bits at a time.
        divu a3, a0, a1
        mul a4, a3, a1
        sub a0, a0, a4
        slli a0, a0, 8
        divu a5, a0, a1
        mul a4, a5, a1
        sub a0, a0, a4
        slli a3, a3, 8
        add a3, a3, a5
        slli a0, a0, 8
        divu a5, a0, a1
        mul a4, a5, a1
        sub a0, a0, a4
        slli a0, a0, 1
        sltu a0, a1, a0
        add a5, a5, a0
        slli a3, a3, 8
        add a3, a3, a5
        slli a2, a2, 23
        add a0, a2, a3
        ret
    3:  tail {any}
        "
    };
}
