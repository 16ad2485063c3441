"""Reads QEMU's log of executed blocks (`-d in_asm,exec,nochain`) into the cost of each step."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from .cycles import Instruction, cycles

# The firmware calls these around each step that it measures.
BEGIN, END = "bench_begin", "bench_end"

DISASSEMBLY = re.compile(r"0x([0-9a-f]{8}):  [0-9a-f]{4}( [0-9a-f]{4})? +(\S+) *(.*)")


@dataclass(eq=False)
class Block:
    """Instructions that QEMU executes as one, and the function that holds them."""

    instructions: list[Instruction]
    function: str


@dataclass
class Step:
    """The instructions and cycles of one step, by function."""

    instructions: Counter[str] = field(default_factory=Counter)
    cycles: Counter[str] = field(default_factory=Counter)


def steps(log: Iterable[str]) -> Iterator[Step]:
    path: list[Block] = []
    for block in executed(log):
        if block.function == BEGIN:
            path.clear()
        elif block.function == END and path and path[-1].function != END:
            yield cost(path)
        path.append(block)


def executed(log: Iterable[str]) -> Iterator[Block]:
    """QEMU disassembles a block just before its first run, and logs one same line on each."""
    blocks: dict[str, Block] = {}
    fresh: list[Instruction] = []
    for line in log:
        if not fresh and line in blocks:
            yield blocks[line]
        elif line.startswith("Trace"):
            if not fresh:
                raise SystemExit("this QEMU cannot disassemble: it needs Capstone, as Debian's has")
            blocks[line] = Block(fresh, line.rpartition("]")[2].strip())
            fresh = []
            yield blocks[line]
        elif match := DISASSEMBLY.match(line):
            address, wide, name, operands = match.groups()
            fresh.append(Instruction(int(address, 16), 4 if wide else 2, name, operands))


def cost(path: list[Block]) -> Step:
    step = Step()
    for (before, block), count in Counter(pairwise(path)).items():
        step.instructions[block.function] += count * len(block.instructions)
        step.cycles[block.function] += count * block_cycles(before, block)
    return step


@cache
def block_cycles(before: Block, block: Block) -> int:
    return sum(cycles(*pair) for pair in pairwise([before.instructions[-1], *block.instructions]))
