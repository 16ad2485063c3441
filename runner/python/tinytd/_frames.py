"""Between tables of any library and the columns that the native module takes.

pandas, Polars and PyArrow are never imported here: whoever has a frame has imported them already.
"""

from __future__ import annotations

import datetime
import numbers
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._native import Error

#: None, a number, a text, or whether a time is an instant and its nanoseconds.
Cell: TypeAlias = float | str | tuple[bool, int] | None
#: A name, NumPy's letter for a type, the unit of times, and the bytes or the cells.
Column: TypeAlias = tuple[str, str, str, bytes | list[Cell]]

#: For each of NumPy's units of time that is not taken to nanoseconds, the unit that it is taken to.
_UNITS = dict.fromkeys("YMWD", "D") | {unit: unit for unit in ("h", "m", "s", "ms", "us")}
_NANOSECONDS = {"D": 86_400 * 10**9, "h": 3600 * 10**9, "m": 60 * 10**9, "s": 10**9}
_NANOSECONDS |= {"ms": 10**6, "us": 10**3, "ns": 1}
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)


def is_a(data: object, library: str, kind: str) -> bool:
    return isinstance(data, getattr(sys.modules.get(library), kind, ()))


def is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def is_rows(data: object) -> bool:
    """Whether `data` is a list of rows, and not of logs."""
    if not (isinstance(data, list | tuple) and data):
        return False
    row = data[0]
    if isinstance(row, Mapping):
        return not all(np.ndim(value) for value in row.values())
    if isinstance(row, np.ndarray):
        return row.ndim == 1 and not row.dtype.names
    return isinstance(row, list | tuple) and not is_rows(row)


def columns(data: Any, time: str) -> tuple[list[tuple[str, Any]], str | None]:
    """The columns of a table, and the name of its time index if it has one.

    The levels of an index that have names come first. One of times with no name is called `time`.
    The columns of an array have empty names.
    """
    if is_rows(data):
        data = _of_rows(data)
    if _is_arrow(data):
        return list(zip(data.schema.names, data.columns)), None
    if is_a(data, "pandas", "Series"):
        data = data.to_frame()
    if is_a(data, "polars", "LazyFrame"):
        data = data.collect()
    if is_a(data, "polars", "DataFrame"):
        return [(column.name, column) for column in data.get_columns()], None
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    if isinstance(data, np.ndarray) and data.ndim in (1, 2):
        return [("", column) for column in (data.T if data.ndim == 2 else [data])], None
    if not (isinstance(data, Mapping) or is_a(data, "pandas", "DataFrame")):
        raise TypeError(
            "a log is a path, a pandas or Polars DataFrame, an Arrow table, a dict of arrays, "
            f"a list of dicts or a 2-D array, not {type(data).__name__}"
        )
    named = [(str(name), values) for name, values in data.items()]
    if isinstance(data, Mapping):
        return named, None

    levels, clock, taken = [], None, {name for name, _ in named}
    for level, name in enumerate(data.index.names):
        values = data.index.get_level_values(level)
        if is_a(values, "pandas", "PeriodIndex"):
            values = values.to_timestamp()
        holds_times = values.inferred_type in ("date", "datetime", "timedelta")
        if (values.dtype.kind in "mM" or holds_times) and clock is None:
            name = clock = str(name) if name is not None else "index" if time in taken else time
        if name is not None and str(name) not in taken:
            levels.append((str(name), values))
    return levels + named, clock


def _is_arrow(data: object) -> bool:
    return is_a(data, "pyarrow", "Table") or is_a(data, "pyarrow", "RecordBatch")


def _of_rows(rows: Sequence[Any]) -> Any:
    if hasattr(rows[0], "_asdict"):
        rows = [row._asdict() for row in rows]
    if not isinstance(rows[0], Mapping):
        if len(set(map(len, rows))) > 1:
            raise Error("the rows are not all of one length")
        return np.array(rows, object)
    if not all(isinstance(row, Mapping) for row in rows):
        raise TypeError("the first row is a dict, so all must be")
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def encode(name: str, values: Any) -> Column:
    array = _array(values)
    if array.ndim != 1:
        raise Error(
            f"column `{name}` has the shape {array.shape}; give each number a column of its own"
        )
    kind = array.dtype.kind
    if kind == "f":
        letter = "f" if array.itemsize <= 4 else "d"
        return name, letter, "", array.astype(letter, copy=False).tobytes()
    if kind in "biu" and np.can_cast(array.dtype, np.int64):
        return name, "q", "", array.astype(np.int64, copy=False).tobytes()
    if kind in "mM":
        unit, counts = _counts(array)
        return name, kind, unit, counts.tobytes()
    return name, "O", "", [cell(value) for value in array.tolist()]


def _counts(times: Any) -> tuple[str, Any]:
    """A unit that the library knows, and the times as counts of it."""
    unit = _UNITS.get(np.datetime_data(times.dtype)[0], "ns")
    return unit, times.astype(f"{times.dtype.kind}8[{unit}]", copy=False).view(np.int64)


def _array(values: Any) -> NDArray[Any]:
    if is_a(values, "polars", "Series"):
        values = values.to_numpy()
    elif is_a(values, "pyarrow", "ChunkedArray") or is_a(values, "pyarrow", "Array"):
        is_labels = hasattr(values.type, "index_type")
        values = (values.cast(values.type.value_type) if is_labels else values).to_numpy(
            zero_copy_only=False
        )
    elif getattr(getattr(values, "dtype", None), "tz", None) is not None:
        values = values.array.tz_convert(None)
    elif isinstance(values, np.ma.MaskedArray):
        values = np.array(values.tolist(), object)
    try:
        return np.asarray(values)
    except ValueError as error:
        raise Error(f"a column is not one value a row: {error}") from None


def cell(value: Any) -> Cell:
    """Any value as the native module takes it."""
    if value is None or isinstance(value, float | str):
        return value
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if is_a(value, "pandas", "Period"):
        value = value.to_timestamp()
    if is_a(value, "pandas", "Timestamp") or is_a(value, "pandas", "Timedelta"):
        value = value.asm8
    if isinstance(value, np.datetime64 | np.timedelta64):
        unit, count = _counts(np.asarray(value))
        is_instant = isinstance(value, np.datetime64)
        return None if np.isnat(value) else (is_instant, int(count) * _NANOSECONDS[unit])
    if isinstance(value, numbers.Integral | np.bool_):
        return int(value)
    if isinstance(value, np.floating):
        return float(value)
    if isinstance(value, datetime.datetime):
        return True, _nanoseconds(value.replace(tzinfo=value.tzinfo or _EPOCH.tzinfo) - _EPOCH)
    if isinstance(value, datetime.date):
        return True, _nanoseconds(value - _EPOCH.date())
    if isinstance(value, datetime.timedelta):
        return False, _nanoseconds(value)
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _nanoseconds(duration: datetime.timedelta) -> int:
    return duration // datetime.timedelta(microseconds=1) * 1000


def like(data: Any, answers: dict[str, NDArray[Any]]) -> Any:
    """`answers` as the kind of table that `data` is, with its index if the rows are the same."""
    if is_a(data, "polars", "DataFrame") or is_a(data, "polars", "LazyFrame"):
        return sys.modules["polars"].DataFrame(answers, nan_to_null=True)
    if is_a(data, "pandas", "DataFrame") or is_a(data, "pandas", "Series"):
        same = all(len(column) == len(data) for column in answers.values())
        return sys.modules["pandas"].DataFrame(answers, index=data.index if same else None)
    if _is_arrow(data):
        arrow = sys.modules["pyarrow"]
        return arrow.table(
            {name: arrow.array(it, from_pandas=True) for name, it in answers.items()}
        )
    return answers
