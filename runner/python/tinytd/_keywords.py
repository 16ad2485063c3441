"""Keywords: their types, their form for the native module, and their names in messages."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

from . import _frames

Path: TypeAlias = str | os.PathLike[str]
#: A column's name, or a test of it such as "door=open" or "volts<3.3".
Name: TypeAlias = str | int
Names: TypeAlias = Name | Iterable[Name]
#: Such as "10min".
Duration: TypeAlias = str | timedelta | np.timedelta64
Durations: TypeAlias = Duration | Sequence[Duration]
#: A whole number counts rows.
Lengths: TypeAlias = Duration | int | Sequence[Duration | int]
Code: TypeAlias = str | float
Codes: TypeAlias = Code | Sequence[Code] | Mapping[str, Code | Sequence[Code]]
Words: TypeAlias = str | Sequence[str] | Mapping[str, float]
TimeUnit: TypeAlias = Literal["ns", "us", "ms", "s", "min", "h", "d"]
DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]


class Format(TypedDict, total=False):
    """How to read a log. `fit` describes each."""

    missing: Codes
    word: Words
    time_unit: TimeUnit
    date_order: DateOrder
    names: Iterable[str]
    pivot: Names
    values: Name
    separator: str
    decimal: str
    pattern: str
    sheet: str
    header: int
    encoding: str


_TEXTS = {"reward", "series", "terminal", "truncated", "target_prob", "behavior_prob", "values"}
_LISTS = {"signal", "until", "action", "angle", "as_is", "inputs", "names", "missing", "word"}
_BUDGETS = {"ram", "flash", "instructions"}
_RESERVED = {"if": "what_if", "from": "from_"}
_JOINED = {"time", "pivot"}
_LENGTHS = {"horizon", "ahead", "within", "lasting", "period", "step"}


def native(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords that were given, with a list for each that may be repeated."""

    def form(name: str, value: Any) -> Any:
        if name in _LISTS and isinstance(value, Mapping):
            return [f"{key}={_text(one)}" for key, many in value.items() for one in _each(many)]
        if name in _LISTS:
            return [_text(one) for one in _each(value)]
        if name in _JOINED:
            return ",".join(map(_text, _each(value)))
        if name in _LENGTHS:
            return [_frames.cell(one) for one in _each(value)]
        if name in _TEXTS and isinstance(value, Iterable) and not isinstance(value, str):
            raise TypeError(f"{name} takes one column, not {value!r}")
        if name in _TEXTS or name in _BUDGETS:
            return _text(value)
        return _each(value) if name == "gamma" else value

    return {name: form(name, value) for name, value in keywords.items() if value is not None}


def _each(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _text(value: object) -> str:
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return f"{value:.0f}" if is_whole else str(value)


_CHOICES = "ns|us|ms|min|s|h|d|dmy|mdy|ymd|comma|point|gtd|td|q|end"
_SWITCHES = {"hold", "learn", "surprise", "frozen", "mirrored", "choose"}
# Backticks hold the user's own text, or a command.
_FLAG = re.compile(
    rf"""`[^`\n]*`|(?<![\w/.-])--(?P<name>[a-z][a-z0-9]*(?:-[a-z]+)*)\b(?P<colon>:)?
    (?:[ ](?:(?P<plain>'[^'\n]*'|-?\d+(?:\.\d+)?(?![\w=])|[A-Z]+\b(?![:=]))
    |(?P<text>(?:{_CHOICES})\b(?!')|\d\w*\b|[^\s,;`]+=[^\s,;`]*\w)))?""",
    re.VERBOSE,
)


def spoken(message: str) -> str:
    """`message`, with keywords in place of the command's flags."""

    def keyword(found: re.Match[str]) -> str:
        if found["name"] is None:
            return found[0]
        name = _RESERVED.get(found["name"], found["name"].replace("-", "_"))
        rest = found[0][len(found["name"]) + 2 :]
        if found["colon"]:
            return name + rest
        if name in _SWITCHES:
            return f"{name}=True{rest}"
        return f"{name}={found['plain'] or (repr(found['text']) if found['text'] else '')}"

    return _FLAG.sub(keyword, message)
