"""What makes the benchmark fail: a side that does not learn, a count that has grown, a slow step."""

import json

from .measure import Reading
from .report import Row
from .targets import BENCH

BUDGET = BENCH / "budget.json"
ALLOWED_GROWTH = 0.05
# The most that the default learner's worst step may be, over its mean.
ALLOWED_PEAK = 1.3

# A constant scores 1, and so about does an untrained network.
LEARNED = 0.5
# Two never update, and the third's ball is too small to hold the answer.
CANNOT_LEARN = ("/value", "/td-projecting")


def not_learning(readings: list[Reading]) -> list[str]:
    return [
        f"{reading.side} did not learn {reading.case} on {reading.target}: error {reading.error}"
        for reading in readings
        if reading.error is not None
        and not reading.error < LEARNED
        and not reading.case.endswith(CANNOT_LEARN)
    ]


def counts(rows: list[Row]) -> dict[str, int]:
    counted = (row.ours for row in rows if row.ours.unit == "instructions")
    return {f"{ours.target} {ours.case}": round(ours.mean) for ours in counted}


def budget() -> dict[str, int]:
    return dict(json.loads(BUDGET.read_text()))


def over_budget(rows: list[Row]) -> list[str]:
    allowed = budget()
    return [
        f"{name}: {count:,} instructions against a budget of {allowed.get(name, 0):,}."
        " If that is intended, run boards/run bench --bless"
        for name, count in counts(rows).items()
        if count > allowed.get(name, 0) * (1 + ALLOWED_GROWTH)
    ]


def uneven(rows: list[Row]) -> list[str]:
    counted = (row.ours for row in rows if row.ours.unit == "instructions")
    return [
        f"{ours.target} {ours.case}: its worst step is {ours.worst / ours.mean:.2f} times the mean"
        for ours in counted
        if "/default-" in ours.case and ours.worst and ours.worst > ALLOWED_PEAK * ours.mean
    ]


def bless(rows: list[Row]) -> None:
    BUDGET.write_text(json.dumps(budget() | counts(rows), indent=2, sort_keys=True) + "\n")
