"""Checks the cycle rules against the worked examples and tables of Arm's manual."""

import unittest
from itertools import pairwise

from .cycles import REFILL, Instruction, cycles


def cost(*lines: str) -> int:
    """The cycles of 32-bit instructions that run one after another."""
    parts = (line.partition(" ") for line in ("nop", *lines))
    code = [Instruction(4 * at, 4, name, operands) for at, (name, _, operands) in enumerate(parts)]
    return sum(cycles(*pair) for pair in pairwise(code))


class Cycles(unittest.TestCase):
    def test_neighbouring_loads_and_stores_overlap(self) -> None:
        self.assertEqual(cost("ldr r0, [r1]", "ldr r1, [r2]"), 3)
        self.assertEqual(cost("ldr r0, [r1, r2]", "str r0, [r3, #20]"), 3)
        self.assertEqual(cost("ldr r0, [r1, r2]", "str r1, [r3, r2]"), 3)
        self.assertEqual(cost("ldr r0, [r1, r5]", "ldr r1, [r2]", "ldr r2, [r3, #4]"), 4)

    def test_an_address_waits_for_its_register(self) -> None:
        self.assertEqual(cost("ldr r0, [r1]", "ldr r1, [r0]"), 4)
        self.assertEqual(cost("adds r1, #4", "vldr s0, [r1]"), 4)

    def test_multiple_transfers_take_one_cycle_a_word_and_one_more(self) -> None:
        self.assertEqual(cost("vldmia r0!, {s0, s1, s2}"), 4)
        self.assertEqual(cost("vpush {d8, d9}"), 5)
        self.assertEqual(cost("vldr d8, [r0]"), 3)

    def test_a_result_used_at_once_costs_a_cycle_unless_it_is_an_addend(self) -> None:
        self.assertEqual(cost("vmul.f32 s0, s1, s2", "vadd.f32 s3, s3, s4"), 2)
        self.assertEqual(cost("vmul.f32 s0, s1, s2", "vadd.f32 s3, s3, s0"), 3)
        self.assertEqual(cost("vfma.f32 s0, s1, s2", "vfma.f32 s0, s3, s4"), 6)

    def test_only_a_taken_branch_refills_the_pipeline(self) -> None:
        branch = Instruction(0, 2, "bne", "#0x40")
        self.assertEqual(cycles(branch, Instruction(2, 2, "nop", "")), 1)
        self.assertEqual(cycles(branch, Instruction(0x40, 2, "nop", "")), 1 + REFILL)
