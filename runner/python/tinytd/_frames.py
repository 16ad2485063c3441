"""Between tables of any library and the columns that the native module takes.

pandas and Polars are never imported here: whoever has a frame has imported them already.
"""

from __future__ import annotations

import datetime
import numbers
import os
import sys
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._native import Error

Column: TypeAlias = tuple[str, str, bytes | list[str]]


def is_a(data: object, library: str, kind: str) -> bool:
    return isinstance(data, getattr(sys.modules.get(library), kind, ()))


def is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def columns(data: Any, time: str) -> tuple[list[tuple[str, Any]], str | None]:
    """The named columns of a table, and the name of its time index if it has one.

    The levels of an index that have names come first. One of times with no name is called `time`.
    """
    if is_a(data, "pandas", "Series"):
        data = data.to_frame()
    if is_a(data, "polars", "LazyFrame"):
        data = data.collect()
    if is_a(data, "polars", "DataFrame"):
        return [(column.name, column) for column in data.get_columns()], None
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    if not (isinstance(data, Mapping) or is_a(data, "pandas", "DataFrame")):
        raise TypeError(
            "a log is a path, a pandas or Polars DataFrame or a dict of arrays, "
            f"not {type(data).__name__}"
        )
    named = [(str(name), values) for name, values in data.items()]
    if isinstance(data, Mapping):
        return named, None

    levels, clock, taken = [], None, {name for name, _ in named}
    for level, name in enumerate(data.index.names):
        values = data.index.get_level_values(level)
        if is_a(values, "pandas", "PeriodIndex"):
            values = values.to_timestamp()
        if values.dtype.kind in "mM" and clock is None:
            name = clock = str(name) if name is not None else "index" if time in taken else time
        if name is not None and str(name) not in taken:
            levels.append((str(name), values))
    return levels + named, clock


def encode(name: str, values: Any) -> Column:
    array = _array(values)
    if array.ndim != 1:
        raise Error(
            f"column `{name}` has the shape {array.shape}; give each number a column of its own"
        )
    kind = array.dtype.kind
    if kind == "f":
        letter = "f" if array.itemsize <= 4 else "d"
        return name, letter, array.astype(letter, copy=False).tobytes()
    if kind in "biu" and np.can_cast(array.dtype, np.int64):
        return name, "q", array.astype(np.int64, copy=False).tobytes()
    if kind == "M":
        return name, "U", np.where(np.isnat(array), "", np.datetime_as_string(array)).tolist()
    return name, "U", [str(cell(value)) for value in (array if kind == "m" else array.tolist())]


def length(table: list[Column]) -> int:
    """The rows of a table, whose columns must agree."""
    counts = [len(cells) // {"d": 8, "q": 8, "f": 4, "U": 1}[kind] for _, kind, cells in table]
    for (name, _, _), count in zip(table, counts):
        if count != counts[0]:
            rows = "1 row" if count == 1 else f"{count} rows"
            raise Error(f"column `{name}` has {rows}, but `{table[0][0]}` has {counts[0]}")
    return counts[0]


def _array(values: Any) -> NDArray[Any]:
    if is_a(values, "polars", "Series"):
        values = values.to_numpy()
    elif getattr(getattr(values, "dtype", None), "tz", None) is not None:
        values = values.array.tz_convert(None)
    elif isinstance(values, np.ma.MaskedArray):
        values = np.array(values.tolist(), object)
    try:
        return np.asarray(values)
    except ValueError as error:
        raise Error(f"a column is not one value a row: {error}") from None


def cell(value: Any) -> float | str:
    """A value as a number or a text, which is empty if it is missing."""
    if isinstance(value, float | str):
        return value
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if is_a(value, "pandas", "Period"):
        value = value.to_timestamp()
    if isinstance(value, datetime.timedelta):
        value = (
            value.to_timedelta64() if hasattr(value, "to_timedelta64") else np.timedelta64(value)
        )
    if isinstance(value, np.timedelta64):
        return "" if np.isnat(value) else _duration(int(value.astype("m8[ns]").astype(np.int64)))
    if isinstance(value, numbers.Integral | np.bool_):
        return int(value)
    if isinstance(value, np.floating):
        return float(str(value))
    if isinstance(value, datetime.datetime):
        if value.tzinfo is not None:
            value = value.astimezone(datetime.timezone.utc).replace(tzinfo=None)
        return str(value.isoformat())
    if isinstance(value, np.datetime64) and np.isnat(value):
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value)


def _duration(nanoseconds: int) -> str:
    seconds, fraction = divmod(abs(nanoseconds), 10**9)
    return f"{'-' if nanoseconds < 0 else ''}{seconds}.{fraction:09} s"


def like(data: Any, answers: dict[str, NDArray[Any]]) -> Any:
    """`answers` as the kind of table that `data` is, with its index if the rows are the same."""
    if is_a(data, "polars", "DataFrame") or is_a(data, "polars", "LazyFrame"):
        return sys.modules["polars"].DataFrame(answers, nan_to_null=True)
    if is_a(data, "pandas", "DataFrame") or is_a(data, "pandas", "Series"):
        same = all(len(column) == len(data) for column in answers.values())
        return sys.modules["pandas"].DataFrame(answers, index=data.index if same else None)
    return answers
