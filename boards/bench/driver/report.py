"""Puts the two sides' readings side by side."""

from collections import Counter
from dataclasses import dataclass

from .measure import Reading
from .tracing import Step


@dataclass(frozen=True)
class Row:
    """tinytd's reading, and the best build of the peer that has the same step, if one does."""

    ours: Reading
    peer: Reading | None

    def as_json(self) -> dict[str, str | float | None]:
        shape, activation, step = self.ours.case.split("/")
        rltools, cmsis = (
            self.peer if self.peer and self.peer.side == side else None
            for side in ("rltools", "cmsis-dsp")
        )
        return {
            "target": self.ours.target,
            # Other steps are named here, so that the first four fields tell any two rows apart.
            "shape": shape if step == "td" else f"{shape} {step}",
            "activation": activation,
            "unit": self.ours.unit,
            "tinytd": round(self.ours.mean, 1),
            "rltools": round(rltools.mean, 1) if rltools else None,
            "cmsis_dsp": round(cmsis.mean, 1) if cmsis else None,
            "tinytd_worst": self.ours.worst,
            "rltools_worst": rltools.worst if rltools else None,
            "cmsis_dsp_worst": cmsis.worst if cmsis else None,
            "tinytd_error": self.ours.error,
            "rltools_error": rltools.error if rltools else None,
            "cmsis_dsp_error": cmsis.error if cmsis else None,
        }


def rows(readings: list[Reading]) -> list[Row]:
    def best_peer(ours: Reading) -> Reading | None:
        wanted = (ours.target, ours.case, ours.unit)
        theirs = (it for it in readings if it.side != "tinytd")
        peers = [it for it in theirs if (it.target, it.case, it.unit) == wanted]
        return min(peers, key=lambda peer: peer.mean, default=None)

    return [Row(ours, best_peer(ours)) for ours in readings if ours.side == "tinytd"]


def table(results: list[Row]) -> str:
    def number(value: float | None) -> str:
        return "" if value is None else f"{value:,.0f}"

    line = "{:11}{:31}{:13}{:>10}{:>10}{:>10}{:>7}  {}".format
    lines = [line("target", "case", "unit", "tinytd", "worst", "peer", "ratio", "").rstrip()]
    for row in results:
        ours, peer = row.ours, row.peer
        costs = [number(ours.mean), number(ours.worst), number(peer.mean if peer else None)]
        ratio = f"{peer.mean / ours.mean:.2f}" if peer else ""
        side = peer.side if peer else ""
        lines.append(line(ours.target, ours.case, ours.unit, *costs, ratio, side).rstrip())
    lines.append("Instructions are counted in an emulator, and cycles are estimated from them.")
    return "\n".join(lines)


def profile(reading: Reading, steps: list[Step]) -> str:
    """The mean cycles and instructions of each function, with the measuring itself."""
    cycles = sum((step.cycles for step in steps), Counter[str]())
    instructions = sum((step.instructions for step in steps), Counter[str]())
    lines = [f"{reading.case}, {reading.side}: cycles, instructions, function"]
    for function, total in cycles.most_common():
        if total >= len(steps):
            lines.append(
                f"{total // len(steps):9,}{instructions[function] // len(steps):9,}  {function}"
            )
    return "\n".join(lines)
