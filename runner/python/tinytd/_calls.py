"""What the calls share: keywords as flags, warnings, and progress."""

from __future__ import annotations

import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeAlias

import numpy as np

Path: TypeAlias = str | os.PathLike[str]
Progress: TypeAlias = bool | Callable[[float], object] | None

#: A call that is over in fewer seconds shows no progress.
PATIENCE = 0.5


class Doubt(UserWarning):
    """Something that may make a result wrong, which the command prints as a warning."""


def warn(messages: Iterable[str], depth: int = 1) -> None:
    """Warns from the line that is `depth` calls above the caller."""
    for message in messages:
        warnings.warn(message, Doubt, stacklevel=depth + 2)


def flags(keywords: Mapping[str, object]) -> list[str]:
    """`time_unit="ms"` is `--time-unit=ms`. A list repeats its flag, and a dict gives COL=VALUE."""
    words = []
    for keyword, value in keywords.items():
        flag = "--" + keyword.replace("_", "-")
        if isinstance(value, bool | np.bool_):
            words += [flag] if value else []
        elif isinstance(value, Mapping):
            words += [f"{flag}={key}={one}" for key, many in value.items() for one in _words(many)]
        elif keyword in ("time", "names") and value is not None:
            words.append(f"{flag}={','.join(_words(value))}")
        elif value is not None:
            words += [f"{flag}={word}" for word in _words(value)]
    return words


def _words(value: object) -> list[str]:
    if isinstance(value, os.PathLike):
        return [os.fsdecode(value)]
    if isinstance(value, timedelta):
        return [f"{value.total_seconds():f}s"]
    if isinstance(value, np.timedelta64):
        return [f"{value / np.timedelta64(1, 's'):.9f}s"]
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return [str(int(value))]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [word for one in value for word in _words(one)]
    return [str(value)]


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
