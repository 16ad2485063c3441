"""Builds the benchmark for a target and runs it."""

import json
import math
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import fmean

from . import cmsis, peer, tracing
from .targets import BENCH, OUTPUT, REPOSITORY, Target

PLAIN_STEP = "16-64-1/relu/td"


@dataclass(frozen=True)
class Reading:
    """The cost of one side's steps in one case."""

    target: str
    case: str
    side: str
    unit: str
    mean: float
    worst: float | None
    # The error after learning, where a constant scores 1.
    error: float | None = None
    # How many steps were measured.
    steps: int = 0


def executable(options: list[str], folder: Path, environment: dict[str, str]) -> str:
    command = ["cargo", "build", "--quiet", "--locked", "--message-format=json-render-diagnostics"]
    messages = subprocess.check_output(
        [*command, *options], cwd=folder, env=os.environ | environment, text=True
    )
    executables = (json.loads(line).get("executable") for line in messages.splitlines())
    return str(next(filter(None, executables)))


def cargo_build(options: list[str], environment: dict[str, str]) -> str:
    """Builds with the workspace's release profile and no other flag, and gives the executable."""
    return executable(["--release", "--package=tinytd-bench", *options], BENCH, environment)


@cache
def tinytd_command() -> str:
    """`TINYTD_BIN`, or else the command built from the repository."""
    if named := os.environ.get("TINYTD_BIN"):
        return os.path.abspath(named)
    return executable(["--workspace", "--bin=tinytd"], REPOSITORY, {})


def build(target: Target, *, with_peer: bool, with_c99: bool) -> str:
    options = ["--example=chip", f"--target={target.triple}"] if target.qemu else ["--example=host"]
    environment = {}
    if with_peer and target.peer_builds:
        options.append("--features=rltools")
        environment["RLTOOLS_OBJECT"] = str(peer.build(target))
    if with_peer and with_c99 and target.cmsis_builds:
        options.append("--features=cmsis")
        environment["CMSIS_OBJECT"] = str(cmsis.build(target))
    if with_c99:
        options.append("--features=c99")
        environment["TINYTD_BIN"] = tinytd_command()
        environment["GCC_PREFIX"] = target.gcc_prefix
        environment["GCC_FLAGS"] = " ".join(target.gcc_flags)
    return cargo_build(options, environment)


def test_kernels(target: Target) -> None:
    """Compares the assembly with the portable kernels, since wrong answers can come quickly."""
    firmware = cargo_build(["--test=kernels", f"--target={target.triple}"], {})
    if subprocess.run(qemu(target, firmware), stdout=sys.stderr, check=False).returncode:
        raise SystemExit(f"the tuned kernels differ from the portable ones on {target.name}")


def qemu(target: Target, firmware: str, *arguments: str) -> list[str]:
    semihosting = "enable=on,target=native" + "".join(f",arg={word}" for word in arguments if word)
    quiet = ["-display", "none", "-monitor", "none", "-serial", "none"]
    return [*target.qemu, *quiet, "-semihosting-config", semihosting, "-kernel", firmware]


def parse(target: Target, unit: str, output: str) -> list[Reading]:
    def optional(word: str) -> float | None:
        return None if word == "-" else float(word)

    return [
        Reading(
            target.name, case, side, unit, float(mean), optional(worst), optional(error), int(steps)
        )
        for case, side, steps, mean, worst, error in map(str.split, output.splitlines())
    ]


def times(target: Target, program: str, only: str) -> list[Reading]:
    return parse(target, "ns", subprocess.check_output([program, only], text=True))


def narrower_times(target: Target, usual: str) -> Iterator[Reading]:
    """The plain step with narrower vectors, and with none: SSE2's code, left unvectorised."""
    scalar = {"RUSTFLAGS": "-Cno-vectorize-loops -Cno-vectorize-slp"}
    # In a folder of its own, or each build would undo the other.
    unvectorised = cargo_build(["--example=host", f"--target-dir={OUTPUT / 'scalar'}"], scalar)
    paths = [("avx2", "avx2", usual), ("sse2", "sse2", usual), ("scalar", "sse2", unvectorised)]
    for name, instruction_set, program in paths:
        output = subprocess.check_output([program, PLAIN_STEP, instruction_set], text=True)
        for reading in parse(target, "ns", output):
            if reading.case == PLAIN_STEP:
                yield replace(reading, case=f"{PLAIN_STEP}-{name}")


def counts(target: Target, firmware: str, only: str, *, learn: bool) -> list[Reading]:
    # At 128 ns an instruction, the timer ticks at least twice for each, so counts are exact.
    command = [*qemu(target, firmware, "learn" if learn else "once", only), "-icount", "shift=7"]
    return parse(target, "instructions", subprocess.check_output(command, text=True))


def traces(
    target: Target, firmware: str, only: str, counted: list[Reading]
) -> Iterator[tuple[Reading, list[tracing.Step]]]:
    """Runs the counted steps again under a trace, and gives each side's cycles with its steps."""
    command = [*qemu(target, firmware, "once", only), "-d", "in_asm,exec,nochain"]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as emulator:
        steps = tracing.steps(emulator.stderr or ())
        try:
            idle = next(steps)
            for count in counted:
                lap = list(islice(steps, count.steps))
                traced = (
                    fmean(step.instructions.total() for step in lap) - idle.instructions.total()
                )
                if not math.isclose(traced, count.mean, abs_tol=2):
                    raise SystemExit(f"{count.case}: counted {count.mean}, but traced {traced}")
                cycles = [step.cycles.total() - idle.cycles.total() for step in lap]
                mean, worst = fmean(cycles), max(cycles)
                yield Reading(target.name, count.case, count.side, "cycles", mean, worst), lap
        finally:
            emulator.kill()
