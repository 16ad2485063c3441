"""Fitting a model, and putting it to work."""

from __future__ import annotations

import html
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _calls, _frames, _native
from ._calls import Path, Progress
from ._native import Error

#: Leads the columns of a table, so that no row is taken for a comment or a line of totals.
_ROW_NUMBER = "tinytd row number"
#: The observations between two looks for warnings.
_CHECK_EVERY = 10_000


@dataclass(frozen=True)
class _Findings:
    text: str
    json: str
    report: str


@dataclass(slots=True)
class _Feed:
    """The rows that `observe` has been given."""

    stream: _native.Stream
    options: tuple[bool, bool]
    keys: tuple[Any, ...]
    rows: int = 0
    warned: bool = False


def fit(log: Any, *more: Any, progress: Progress = None, **flags: Any) -> Model:
    """Learns a prediction from logs, and says whether it beats the simple alternatives.

    A log is a path, a pandas or Polars DataFrame, or a dict of arrays. An index of times is the
    log's `time`. Keywords are the flags of `tinytd fit`, which `tinytd fit --help` lists:

        fit(frame, signal="voltage", gamma=0.95)
        fit("cell.csv", signal="V", horizon=["10s", "60s"], time="t", interval=0.9, ram="8KiB")
        fit(frame, until="voltage<3.3", within=timedelta(minutes=10), missing={"temp": 85})
        fit(frame, reward="r", gamma=0.99, terminal="done", inputs=["x", "y"], seed=1)

    `progress` is True, False, or a function that is given the share that is done. By default it
    shows on a terminal and in a notebook.
    """
    logs: list[str | list[_frames.Column]] = []
    given = flags.get("time")
    for data in [*log, *more] if isinstance(log, list | tuple) else [log, *more]:
        if _frames.is_path(data):
            logs.append(os.fsdecode(data))
            continue
        named, clock = _frames.columns(data, given if isinstance(given, str) else "time")
        logs.append([_frames.encode(name, values) for name, values in named])
        if flags.get("time") is None:
            flags["time"] = clock
    with _calls.showing("fitting", progress) as show:
        native, (text, summary), report = _native.fit(logs, _calls.flags(flags), show)
    model = Model(native, _Findings(text, summary, report))
    _calls.warn(model.summary["warnings"])
    return model


def load(path: Path) -> Model:
    """Opens a model that Python or the command saved, or a dump of a device's checkpoints."""
    return Model(_native.Model.open(path))


def _unpickle(data: bytes, findings: _Findings | None) -> Model:
    return Model(_native.Model(data), findings)


def _names(columns: object) -> Iterator[str]:
    """The name of each column that a model's labels mention."""
    if isinstance(columns, dict):
        if "name" in columns and "number" in columns:
            yield columns["name"]
        columns = list(columns.values())
    if isinstance(columns, list):
        for part in columns:
            yield from _names(part)


class Model:
    """A model from `fit`, `load` or `Value.model`."""

    def __init__(self, native: _native.Model, findings: _Findings | None = None) -> None:
        self._native = native
        self._findings = findings
        self._feed: _Feed | None = None
        self._columns = json.loads(native.columns())
        # Without a header in its log, a table must have the same columns in the same order.
        self._by_place: bool = self._columns["headerless"]
        self._time: str = self._columns.get("time", {}).get("name", "time")

    @property
    def columns(self) -> list[str]:
        """The columns that it reads, its inputs first. Some, such as a reward, are for learning."""
        return list(dict.fromkeys(_names(self._columns)))

    @property
    def summary(self) -> dict[str, Any]:
        """What `tinytd fit --json` prints: the errors, the verdicts and the memory."""
        summary: dict[str, Any] = json.loads(self._found().json)
        return summary

    @property
    def verdict(self) -> dict[str, Any]:
        """The `verdict` of the summary, which is about the first answer."""
        verdict: dict[str, Any] = self.summary["verdict"]
        return verdict

    @property
    def report(self) -> str:
        """The page of `tinytd fit --report`, as HTML. A notebook shows it for the model."""
        return self._found().report

    def predict(
        self,
        log: Any,
        *,
        learn: bool = False,
        surprise: bool = False,
        output: Path | None = None,
        progress: Progress = None,
        **flags: Any,
    ) -> Any:
        """The answers for each row of a log, each from that row and those before it alone.

        A frame gives a frame of its own kind, and anything else a dict of arrays. A row with no
        answer has NaN, or null in Polars. With `learn`, a copy of the model learns as it goes, and
        is saved to `output` if that is given. Other keywords say how to read a file.
        """
        if output is not None and not learn:
            raise Error("output saves what was learned, so it needs learn=True")
        answers, learned = self._run(log, learn, surprise, progress, flags)
        if output is not None and learned is not None:
            learned.save(output)
        return answers

    def learn(
        self, log: Any, *, surprise: bool = False, progress: Progress = None, **flags: Any
    ) -> Any:
        """As `predict` with `learn=True`, but this model keeps what it learns."""
        answers, learned = self._run(log, True, surprise, progress, flags)
        self._native, self._feed = learned or self._native, None
        return answers

    def observe(self, row: Any, *, learn: bool = False, surprise: bool = False) -> dict[str, float]:
        """The answers for the next row, as a device would give them.

        A row is a dict, a named tuple or a row of a pandas frame. None and NaN are missing
        readings. The model remembers the rows before it, until `restart` or a change of keywords.
        With `learn`, it keeps what it learns.
        """
        if type(row) is not dict:
            row = self._as_dict(row)
        feed = self._feed
        if feed is None or feed.options != (learn, surprise):
            feed = self._begin(row, learn, surprise)
        number = None if self._by_place else feed.rows
        try:
            try:
                answers = feed.stream.observe(row, feed.keys, number)
            except TypeError:
                cells = {key: _frames.cell(row[key]) for key in feed.keys}
                answers = feed.stream.observe(cells, feed.keys, number)
        except KeyError as error:
            raise Error(f"the row lacks the column {error}; None is a missing reading") from None
        except Error as error:
            raise _without_row_number(error) from None
        self._feed = feed
        feed.rows += 1
        if feed.rows % _CHECK_EVERY == 0 and not feed.warned:
            messages = feed.stream.warnings()
            feed.warned = bool(messages)
            _calls.warn(messages)
        return answers

    def restart(self) -> None:
        """Says that the next row of `observe` begins another log. What was learned stays."""
        self._native, self._feed = self._present(), None

    def save(self, path: Path) -> None:
        """Writes the model, whole or not at all. A file that is no whole model is not overwritten."""
        self._present().save(path)

    def export(
        self,
        c99: Path | None = None,
        *,
        rust: Path | None = None,
        name: str | None = None,
        frozen: bool = False,
    ) -> dict[str, Any]:
        """Writes the model as source for firmware, and gives what `tinytd export --json` prints.

        `c99` is a folder for plain C. `rust` is the file of a Rust module.
        """
        flags = _calls.flags({"c99": c99, "rust": rust, "name": name, "frozen": frozen})
        needs: dict[str, Any] = json.loads(self._present().export(flags)[1])
        return needs

    def inspect(self) -> dict[str, Any]:
        """What `tinytd inspect --json` prints: what the model holds, and its health."""
        contents: dict[str, Any] = json.loads(self._present().inspect()[1])
        return contents

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._present().to_bytes(), self._findings)

    def __str__(self) -> str:
        return (self._findings.text if self._findings else self._present().inspect()[0]).rstrip()

    def __repr__(self) -> str:
        return f"<tinytd.Model of {', '.join(self.columns)}>"

    def _repr_html_(self) -> str:
        if self._findings is None:
            return f"<pre>{html.escape(str(self))}</pre>"
        # The frame keeps the page's styles out of the notebook.
        return (
            f'<iframe sandbox title="tinytd report" srcdoc="{html.escape(self.report)}" '
            'style="width: 100%; height: 48em; border: 0"></iframe>'
        )

    def _found(self) -> _Findings:
        if self._findings is None:
            raise AttributeError("a model's file does not hold the findings of its fit")
        return self._findings

    def _present(self) -> _native.Model:
        """The model with what `observe` has learned."""
        feed = self._feed
        return feed.stream.to_model() if feed and feed.options[0] else self._native

    def _needed(self, names: list[str]) -> list[bool]:
        """Which columns to hand over. Where any is not found by its name, the reader gets all."""
        ours = set(self.columns)
        exact = ours <= set(names) and not self._by_place and "pivot" not in self._columns["format"]
        return [not exact or name in ours for name in names]

    def _run(
        self, log: Any, learn: bool, surprise: bool, progress: Progress, flags: dict[str, Any]
    ) -> tuple[Any, _native.Model | None]:
        rows: str | list[_frames.Column]
        if _frames.is_path(log):
            rows = os.fsdecode(log)
        else:
            named, _ = _frames.columns(log, self._time)
            needed = self._needed([name for name, _ in named])
            rows = [_frames.encode(*one) for one, keep in zip(named, needed) if keep or flags]
            if rows and not self._by_place and "names" not in flags:
                rows.insert(0, _frames.encode(_ROW_NUMBER, np.arange(_frames.length(rows))))
        with _calls.showing("predicting", progress) as show:
            try:
                found = self._present().predict(rows, learn, surprise, _calls.flags(flags), show)
            except Error as error:
                raise _without_row_number(error) from None
        names, values, seconds, messages, learned = found
        table = np.frombuffer(values, np.float32).reshape(-1, len(names))
        answers: dict[str, Any] = {name: table[:, at].copy() for at, name in enumerate(names)}
        if seconds is not None:
            answers = {"seconds": np.frombuffer(seconds, np.float64).copy(), **answers}
        _calls.warn(messages, depth=2)
        return _frames.like(log, answers), learned

    def _as_dict(self, row: Any) -> dict[Any, Any]:
        if _frames.is_a(row, "pandas", "Series"):
            return (
                {self._time: row.name, **row.to_dict()}
                if _is_time(row.name)
                else dict(row.to_dict())
            )
        if hasattr(row, "_asdict"):
            row = row._asdict()
            return {self._time: row["Index"], **row} if _is_time(row.get("Index")) else dict(row)
        if isinstance(row, Mapping):
            return dict(row)
        raise TypeError(f"a row is a dict of {', '.join(self.columns)}, not {type(row).__name__}")

    def _begin(self, row: dict[Any, Any], learn: bool, surprise: bool) -> _Feed:
        self.restart()
        keys = tuple(key for key, keep in zip(row, self._needed(list(map(str, row)))) if keep)
        names = [_ROW_NUMBER, *map(str, keys)][self._by_place :]
        return _Feed(_native.Stream(self._native, names, learn, surprise), (learn, surprise), keys)


def _without_row_number(error: Error) -> Error:
    return Error(str(error).replace(f"`{_ROW_NUMBER}`, ", ""))


def _is_time(label: object) -> bool:
    kinds = "Timestamp", "Timedelta", "Period"
    return type(label).__name__ == "NaTType" or any(_frames.is_a(label, "pandas", k) for k in kinds)
