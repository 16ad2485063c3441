"""A model, and putting it to work."""

from __future__ import annotations

import html
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _calls, _frames, _keywords, _native
from ._calls import Progress
from ._keywords import Format, Path
from ._native import Error

if TYPE_CHECKING:
    from typing_extensions import Unpack

#: A value for each of some actions, by their columns.
Actions = Mapping[str, "float | str"]

#: The observations between two looks for warnings.
_CHECK_EVERY = 10_000
#: The most sets of keys for which the places of the model's columns are remembered.
_MOST_SHAPES = 64


@dataclass(frozen=True)
class _Findings:
    text: str
    json: str
    report: str


def load(path: Path) -> Model:
    """Opens a model that Python or the command saved, or a dump of a device's checkpoints."""
    return Model(_native.Model.open(path))


def _held(actions: Actions | None) -> list[str]:
    return [f"{name}={value}" for name, value in (actions or {}).items()]


def _unpickle(data: bytes, findings: _Findings | None) -> Model:
    return Model(_native.Model(data), findings)


class Model:
    """A model from `fit`, `load` or `Value.model`."""

    def __init__(self, native: _native.Model, findings: _Findings | None = None) -> None:
        self._findings = findings
        self._start(native)

    def _start(self, native: _native.Model) -> None:
        """Stands before the first row of a log."""
        self._native, self._stream = native, _native.Stream(native, _frames.cell)
        self._keys: dict[tuple[Any, ...], tuple[Any, ...]] = {}
        self._time = self._stream.time() or "time"
        self._rows, self._learned, self._warned = 0, False, False

    @property
    def columns(self) -> list[str]:
        """The columns that it reads, its inputs first. Some, such as a reward, are for learning."""
        return self._stream.columns()

    @property
    def summary(self) -> dict[str, Any]:
        """What `tinytd fit --json` prints: the errors, the verdicts and the memory."""
        summary: dict[str, Any] = json.loads(self._found().json)
        return summary

    @property
    def verdict(self) -> str:
        """The `verdict` of the summary, which is about the first answer."""
        verdict: str = self.summary["verdict"]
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
        what_if: Actions | None = None,
        output: Path | None = None,
        progress: Progress = None,
        **format: Unpack[Format],
    ) -> Any:
        """The answers for each row of a log, each from that row and those before it alone.

        A frame or an Arrow table gives one of its own kind, and anything else a dict of arrays.
        A row with no answer has NaN, or null in Polars and Arrow. With `learn`, a copy of the model
        learns as it goes, and is saved to `output` if that is given.
        `what_if` holds some actions of the fit at these values, from each row on.
        Other keywords say how to read the log, as in `fit`.

            model.predict(frame)["value"]
            model.predict(frame, what_if={"heater": 1})
            model.predict("today.csv", learn=True, output="learned.tinytd")
        """
        if output is not None and not learn:
            raise Error("output saves what was learned, so it needs learn=True")
        answers, learned = self._run(log, (learn, surprise, _held(what_if)), progress, format)
        if output is not None and learned is not None:
            learned.save(output)
        return answers

    def learn(
        self,
        log: Any,
        *,
        surprise: bool = False,
        progress: Progress = None,
        **format: Unpack[Format],
    ) -> Any:
        """As `predict` with `learn=True`, but this model keeps what it learns."""
        answers, learned = self._run(log, (True, surprise, []), progress, format)
        self._start(learned or self._native)
        return answers

    def observe(self, row: Any, *, learn: bool = False, surprise: bool = False) -> dict[str, float]:
        """The answers for the next row, as a device would give them.

        A row is a dict, a named tuple, a row of a pandas frame, or a row of the array that was
        fitted. None and NaN are missing readings. The model remembers the rows before it, until
        `restart`. With `learn`, it keeps what it learns.

        A row that is observed without `learn`, and at once again with it, counts as one row:

            answers = model.observe({"x": 0.3})
            model.observe({"x": 0.3, "reward": 1.0}, learn=True)
        """
        if type(row) is not dict:
            row = self._as_dict(row)
        keys = self._keys.get(tuple(row)) or self._find_keys(row)
        answers = self._stream.observe(row, keys, learn, surprise)
        self._learned |= learn
        self._rows += 1
        if self._rows % _CHECK_EVERY == 0 and not self._warned:
            messages = self._stream.warnings()
            self._warned = bool(messages)
            _calls.warn(messages)
        return answers

    def predict_one(self, row: Any, *, what_if: Actions | None = None) -> dict[str, float]:
        """The answers that `row` would get if it came next. Nothing changes.

        `what_if` holds some actions at these values, and the row need not have those yet.

            for row in rows:
                print(model.predict_one(row)["value"])
                model.learn_one(row)
        """
        if type(row) is not dict:
            row = self._as_dict(row)
        keys = self._keys.get(tuple(row)) or self._find_keys(row)
        return self._stream.peek(row, keys, _held(what_if))

    def learn_one(self, row: Any) -> None:
        """Takes the next row and learns from it. It needs no label: the later rows are its label."""
        self.observe(row, learn=True)

    def restart(self) -> None:
        """Says that the next row begins another log. What was learned stays."""
        self._start(self._present())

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

        `c99` is a folder for plain C. `rust` is the file of a Rust module. `name` starts the names
        of the C files and symbols, and a `frozen` export only predicts.
        """
        needs: dict[str, Any] = json.loads(self._present().export(c99, rust, name, frozen))
        return needs

    def inspect(self) -> dict[str, Any]:
        """What `tinytd inspect --json` prints: what the model holds, and its health."""
        contents: dict[str, Any] = json.loads(self._present().inspect()[1])
        return contents

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._present().to_bytes(), self._findings)

    def __str__(self) -> str:
        text = self._findings.text if self._findings else self._present().inspect()[0]
        return _keywords.spoken(text).rstrip()

    def __repr__(self) -> str:
        return f"<tinytd.Model of {', '.join(self.columns)}>"

    def _repr_html_(self) -> str:
        if self._findings is None or not self._findings.report:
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
        return self._stream.to_model() if self._learned else self._native

    def _labels(self, count: int) -> list[str]:
        """The names of an array's columns. Empty ones stand for those of the model's log, in order."""
        names = [f"x{place}" for place in range(count)]
        return names if self.columns[0] in names else [""] * count

    def _table(self, log: Any, is_plain: bool) -> list[_frames.Column]:
        named, clock = _frames.columns(log, self._time)
        names, ours = [name for name, _ in named], set(self.columns)
        if not any(names):
            names = self._labels(len(names))
        elif self._time in ours and self._time not in names:
            names = [self._time if name == clock else name for name in names]
        # Where any column is not found by its very name, the reader gets all.
        is_exact = is_plain and ours <= set(names) and not self.columns[0].startswith("column ")
        pairs = zip(names, (values for _, values in named))
        return [_frames.encode(*pair) for pair in pairs if pair[0] in ours or not is_exact]

    def _run(
        self, log: Any, asked: tuple[bool, bool, list[str]], progress: Progress, format: Format
    ) -> tuple[Any, _native.Model | None]:
        for name in format.keys() - Format.__annotations__.keys():
            raise TypeError(f"got an unexpected keyword argument {name!r}")
        rows = os.fsdecode(log) if _frames.is_path(log) else self._table(log, not format)
        with _calls.showing("predicting", progress) as show:
            found = self._present().predict(rows, *asked, _keywords.native(format), show)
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
        if isinstance(row, Sequence | np.ndarray) and not isinstance(row, str | bytes):
            return {_Place(place): value for place, value in enumerate(row)}
        raise TypeError(f"a row is a dict of {', '.join(self.columns)}, not {type(row).__name__}")

    def _find_keys(self, row: dict[Any, Any]) -> tuple[Any, ...]:
        """The key of each of the model's columns, or None where the row has none."""
        keys = tuple(row)
        is_array = all(isinstance(key, _Place) for key in keys)
        places = self._stream.places(self._labels(len(keys)) if is_array else list(map(str, keys)))
        if len(self._keys) >= _MOST_SHAPES:
            self._keys.clear()
        self._keys[keys] = tuple(None if place is None else keys[place] for place in places)
        return self._keys[keys]


@dataclass(frozen=True)
class _Place:
    """The key of a value in a row that has no names."""

    number: int


def _is_time(label: object) -> bool:
    return type(label).__name__ == "NaTType" or isinstance(_frames.cell(label), tuple)
