"""Where the benchmark runs, and how each side is built there."""

import platform
from dataclasses import dataclass
from itertools import product
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
REPOSITORY = BENCH.parent.parent
OUTPUT = BENCH.parent / "target/bench"

UNROLLED = "-O3 -funroll-loops"
WIDEST_VECTORS = "-mprefer-vector-width=512" if platform.machine() == "x86_64" else ""
MOST_NETWORKS = "-DRELU_NETWORK -DDEEP_NETWORK -DTANH_NETWORKS"
ALL_NETWORKS = f"{MOST_NETWORKS} -DWIDE_NETWORK -DSIGMOID_NETWORK"


@dataclass(frozen=True)
class Target:
    name: str
    triple: str = ""
    qemu: tuple[str, ...] = ()
    gcc_prefix: str = ""
    gcc_flags: tuple[str, ...] = ()
    # No one set of flags is RLtools' best at everything, so each figure is the least over these.
    peer_builds: tuple[str, ...] = ()
    # The same for least squares on CMSIS-DSP.
    cmsis_builds: tuple[str, ...] = ()


CORTEX_M4F = Target(
    name="cortex-m4f",
    triple="thumbv7em-none-eabihf",
    qemu=("qemu-system-arm", "-M", "mps2-an386"),
    gcc_prefix="arm-none-eabi-",
    gcc_flags=("-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16", "-fno-exceptions"),
    peer_builds=(
        # Fused multiply-adds take the fewest instructions, and separate ones the fewest cycles.
        f"{UNROLLED} {MOST_NETWORKS}",
        f"{UNROLLED} {MOST_NETWORKS} -ffp-contract=off",
        # Only the sigmoid gains from -ffast-math here.
        f"{UNROLLED} -DSIGMOID_NETWORK -ffast-math",
        f"{UNROLLED} -DSIGMOID_NETWORK -ffast-math -ffp-contract=off",
    ),
    cmsis_builds=tuple(
        " ".join(["-Ofast -funroll-loops", *choices])
        for choices in product(
            ("", "-DBY_ROWS"), ("", "-DARM_MATH_LOOPUNROLL"), ("", "-ffp-contract=off")
        )
    ),
)
CORTEX_M0 = Target(
    name="cortex-m0",
    triple="thumbv6m-none-eabi",
    # The micro:bit with more RAM, so that one image holds both sides. `build.rs` has the same size.
    qemu=("qemu-system-arm", "-M", "microbit", "-global", "nrf51-soc.sram-size=524288"),
    gcc_prefix="arm-none-eabi-",
    gcc_flags=("-mcpu=cortex-m0", "-fno-exceptions"),
    peer_builds=(f"{UNROLLED} -DRELU_NETWORK",),
    cmsis_builds=("-Ofast -DARM_MATH_LOOPUNROLL", "-Ofast -DARM_MATH_LOOPUNROLL -DBY_ROWS"),
)
RV32 = Target(
    name="rv32imac",
    triple="riscv32imac-unknown-none-elf",
    qemu=("qemu-system-riscv32", "-M", "virt", "-bios", "none"),
    gcc_prefix="riscv64-unknown-elf-",
    gcc_flags=("-march=rv32imac", "-mabi=ilp32"),
)
HOST = Target(
    name="host",
    gcc_flags=("-march=native", "-fPIE"),
    peer_builds=(
        f"-O3 -ffast-math {ALL_NETWORKS}",
        # Keeps the loop over 16 inputs, so that it is the one that is vectorised.
        f"-O3 -ffast-math {ALL_NETWORKS} --param=max-completely-peel-times=8",
        f"{UNROLLED} -ffast-math {ALL_NETWORKS} {WIDEST_VECTORS}",
    ),
)
TARGETS = {target.name: target for target in (CORTEX_M4F, CORTEX_M0, RV32, HOST)}
