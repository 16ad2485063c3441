"""What the calls share: warnings and progress."""

from __future__ import annotations

import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np

from ._keywords import spoken

Progress: TypeAlias = bool | Callable[[float], object] | None

#: A call that is over in fewer seconds shows no progress.
PATIENCE = 0.5


class Doubt(UserWarning):
    """Something that may make a result wrong, which the command prints as a warning."""


def warn(messages: Iterable[str], depth: int = 1) -> None:
    """Warns from the line that is `depth` calls above the caller."""
    for message in messages:
        warnings.warn(spoken(message), Doubt, stacklevel=depth + 2)


@contextmanager
def showing(label: str, progress: Progress) -> Iterator[Callable[[float], object]]:
    """Gives a function to call with the share that is done, which is NaN if that is unknown."""
    if callable(progress):
        yield progress
        return
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    start, line = time.monotonic(), ""

    def show(done: float) -> None:
        nonlocal line
        seconds = time.monotonic() - start
        text = f"{label} {seconds:.0f} s" if np.isnan(done) else f"{label} {done:.0%}"
        if progress and seconds > PATIENCE and text != line:
            line = text
            print(f"\r{line} ", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if line:
            print(f"\r{' ' * len(line)} \r", end="", file=sys.stderr, flush=True)
