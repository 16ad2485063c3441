"""Estimates Cortex-M4F cycles from the instructions that QEMU executed.

The timings are those of Arm's Cortex-M4 Technical Reference Manual (DDI 0439D): table 3-1 and
section 3.3.2 for the core, and table 7-1 with its notes for the FPU. Memory has no wait states.
"""

import re
from dataclasses import dataclass
from functools import cached_property

# The manual gives 1 to 3 cycles to refill the pipeline after a branch, and 2 to 12 to divide.
REFILL = 2
DIVIDE = 7
FLOAT_DIVIDE = 14

MULTIPLY_ACCUMULATE = ("vmla", "vmls", "vnml", "vfma", "vfms", "vfnm")
ARITHMETIC = ("vadd", "vsub", "vmul", "vnmul", "vdiv", "vsqrt", "vcvt", *MULTIPLY_ACCUMULATE)
MULTIPLE = ("ldm", "stm", "push", "pop", "vldm", "vstm", "vpush", "vpop")
REGISTER = re.compile(r"\b(?:[rsd]\d+|sb|sl|fp|ip|sp|lr|pc)\b")


@dataclass(frozen=True)
class Instruction:
    """One line of QEMU's disassembly, in which register lists are written out in full."""

    address: int
    size: int
    name: str
    operands: str

    def is_a(self, *names: str) -> bool:
        return self.name.startswith(names)

    @cached_property
    def registers(self) -> list[str]:
        return REGISTER.findall(self.operands)

    @cached_property
    def address_registers(self) -> list[str]:
        if self.is_a("ldm", "stm", "vldm", "vstm"):
            return self.registers[:1]
        return REGISTER.findall(self.operands.partition("[")[2])

    @cached_property
    def float_sources(self) -> list[str]:
        """The single-precision registers read at once. An addend is read a cycle later."""
        if self.is_a("vldr", "vldm", "vpop") or not self.is_a("v"):
            return []
        reads_all = self.is_a("vstr", "vstm", "vpush", "vcmp")
        return singles(self.registers if reads_all else self.registers[1:])

    @cached_property
    def is_single_load(self) -> bool:
        return self.is_a("ldr") and not self.is_a("ldrd")

    @cached_property
    def computed_register(self) -> str | None:
        """The core register that a data-processing instruction writes."""
        is_branch = self.is_a("b", "cb", "tb") and not self.is_a("bic", "bf")
        if is_branch or self.is_a("v", "ld", "st", "push", "pop", "cm", "tst", "teq", "it"):
            return None
        return next(iter(self.registers), None)


def singles(registers: list[str]) -> list[str]:
    """The registers, with each double replaced by its two halves."""
    halves = []
    for name in registers:
        if name.startswith("d"):
            halves += [f"s{2 * int(name[1:])}", f"s{2 * int(name[1:]) + 1}"]
        else:
            halves.append(name)
    return halves


def alone(instruction: Instruction) -> int:
    """The cycles of an instruction, whatever its neighbours, short of a refill."""
    if instruction.is_a(*MULTIPLE):
        return 1 + len(singles(REGISTER.findall(instruction.operands.partition("{")[2])))
    if instruction.is_a("vldr", "vstr"):
        return 1 + len(singles(instruction.registers[:1]))
    if instruction.is_a(*MULTIPLY_ACCUMULATE, "ldrd", "strd"):
        return 3
    if instruction.is_a("vdiv", "vsqrt"):
        return FLOAT_DIVIDE
    if instruction.is_a("vmov"):
        return 1 if all(re.fullmatch(r"s\d+", name) for name in instruction.registers) else 2
    if instruction.is_a("str"):
        return len(instruction.address_registers)
    if instruction.is_a("ldr", "tbb", "tbh"):
        return 2
    if instruction.is_a("sdiv", "udiv"):
        return DIVIDE
    return 1


def cycles(before: Instruction, instruction: Instruction) -> int:
    """The cycles of `instruction` when it is executed right after `before`."""
    total = alone(instruction)
    if before.address + before.size != instruction.address:
        return total + REFILL
    if instruction.is_a("it") and before.size == 2:
        return 0
    if before.is_a(*ARITHMETIC) and before.registers[0] in instruction.float_sources:
        return total + 1
    if before.computed_register in instruction.address_registers:
        return total + 1
    is_single_access = instruction.is_a("ldr", "str") and not instruction.is_a("ldrd", "strd")
    if before.is_single_load and is_single_access:
        independent = before.registers[0] not in instruction.address_registers
        return 1 if independent else total
    return total
