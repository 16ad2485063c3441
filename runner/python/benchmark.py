"""Rows a second of tinytd and of river's linear regression, each predicting and learning.

river is given as many features as tinytd's model has, ready made, while tinytd makes its own from
the readings. It runs bare, and behind the scaler that it needs on real readings, which tinytd has
built in. They take turns, so that a busy spell slows all alike, and each keeps its least CPU time.
"""

import copy
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from river.linear_model import LinearRegression
from river.preprocessing import StandardScaler

import tinytd

ROWS, SOME, ROUNDS = 200_000, 10_000, 15


def rates(*jobs: tuple[Callable[[], object], int]) -> list[float]:
    """The best rate of each job, which is some work and its rows."""

    def rate(work: Callable[[], object], rows: int) -> float:
        start = time.process_time()
        work()
        return rows / (time.process_time() - start)

    rounds = [[rate(*job) for job in jobs] for _ in range(ROUNDS)]
    return [max(results) for results in zip(*rounds)]


def make_log(readings: int) -> pd.DataFrame:
    """Readings that wander, and a signal that lags behind their sum."""
    rng = np.random.default_rng(0)
    causes = pd.DataFrame(rng.normal(size=(ROWS, readings - 1))).ewm(alpha=0.05).mean()
    signal = causes.sum(axis=1).ewm(alpha=0.1).mean() + rng.normal(0, 0.01, ROWS)
    return causes.add_prefix("x").assign(signal=signal)


def compare(readings: int, ram: str) -> None:
    log = make_log(readings)
    model = tinytd.fit(log[:4000], signal="signal", gamma=0.9, ram=ram)
    dated = log.set_axis(pd.date_range("2024-01-01", periods=ROWS, freq="s"))
    timed = tinytd.fit(dated[:4000], signal="signal", horizon="9.5s", ram=ram)
    features = model.inspect()["network"]["inputs"]
    rows = log[:SOME].to_dict("records")
    noise = np.random.default_rng(1).normal(size=(SOME, features))
    made = pd.DataFrame(noise).add_prefix("x").to_dict("records")

    def with_river(regression: Any) -> None:
        for row in made:
            regression.predict_one(row)
            regression.learn_one(row, 1.0)

    def by_row() -> None:
        learner = copy.copy(model)
        for row in rows:
            learner.observe(row, learn=True)

    bare, scaled, *ours = rates(
        (lambda: with_river(LinearRegression()), SOME),
        (lambda: with_river(StandardScaler() | LinearRegression()), SOME),
        (lambda: model.predict(log, learn=True), ROWS),
        (lambda: timed.predict(dated, learn=True), ROWS),
        (lambda: model.predict(log), ROWS),
        (lambda: timed.predict(dated), ROWS),
        (by_row, SOME),
    )
    cells = [str(readings), ram, str(features), f"{bare:,.0f}", f"{scaled:,.0f}"]
    cells += [f"{one:,.0f} ({one / bare:.1f}×, {one / scaled:.0f}×)" for one in ours]
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    print(
        "| Readings | `ram` | Features | river | Scaled | A frame | Dated | Frozen | Dated | Row by row |"
    )
    print("|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
    for size in (3, "2KiB"), (4, "8KiB"), (12, "8KiB"):
        compare(*size)
