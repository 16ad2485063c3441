"""From logs to a model."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any, Literal

from . import _calls, _frames, _keywords, _native
from ._calls import Progress
from ._keywords import Codes, DateOrder, Durations, Lengths, Name, Names, Path, TimeUnit, Words
from ._model import Model, _Findings, load


def fit(
    log: Any,
    *more: Any,
    signal: Names | None = None,
    reward: Name | None = None,
    gamma: float | Iterable[float] | None = None,
    horizon: Durations | None = None,
    until: Names | None = None,
    within: Lengths | None = None,
    lasting: Lengths | None = None,
    ahead: Lengths | None = None,
    period: Lengths | None = None,
    interval: float | None = None,
    action: Names | None = None,
    choose: bool = False,
    time: Names | None = None,
    series: Name | None = None,
    inputs: Names | None = None,
    angle: Names | None = None,
    as_is: Names | None = None,
    hold: bool = False,
    terminal: Name | None = None,
    truncated: Name | None = None,
    target_prob: Name | None = None,
    behavior_prob: Name | None = None,
    behaviour_prob: Name | None = None,
    ram: float | str | None = None,
    flash: float | str | None = None,
    instructions: float | str | None = None,
    from_: Model | Path | None = None,
    seed: int = 0,
    algorithm: Literal["td", "gtd", "q"] | None = None,
    width: int | None = None,
    depth: int | None = None,
    activation: str | None = None,
    missing: Codes | None = None,
    word: Words | None = None,
    time_unit: TimeUnit | None = None,
    date_order: DateOrder | None = None,
    names: Iterable[str] | None = None,
    pivot: Names | None = None,
    values: Name | None = None,
    separator: str | None = None,
    decimal: Literal["point", "comma", ".", ","] | None = None,
    pattern: str | None = None,
    sheet: str | None = None,
    header: int | None = None,
    encoding: str | None = None,
    output: Path | None = None,
    report: Path | None = None,
    progress: Progress = None,
) -> Model:
    """Learns a prediction from logs, and says whether it beats the simple alternatives.

        fit(frame, signal="voltage", gamma=0.95)
        fit("cell.csv", signal="V", horizon=["10s", "60s"], time="t", interval=0.9, ram="8KiB")
        fit(frame, until="voltage<3.3", within=timedelta(minutes=10), missing={"temp": 85})
        fit(array, names=["x", "r", "done"], reward="r", gamma=0.99, terminal="done")

    Args:
        log: A path, a pandas or Polars frame, an Arrow table, a dict of arrays, a list of dicts, or
            a 2-D array, whose columns are "x0", "x1" and so on. Give several oldest first.
        signal: Predict the weighted future average of these columns, or the share of the time that
            a test such as "door=open" or "volts<3.3" holds.
        reward: Predict the discounted sum of this column, the reward that followed each row.
        gamma: The discount for each row. With several, there is an answer for each.
        horizon: Discount by elapsed time instead, over "10min" or a timedelta, or several.
        until: Predict the chance of these events and the time until them: tests, or "end".
        within: How far ahead `until` looks: a duration, or a number of rows.
        lasting: For how long the test of `until` must hold without a break.
        ahead: Predict each signal's value at this distance: a duration, or a number of rows.
        period: The world repeats after this duration or number of rows.
        interval: Also give a range that holds this share of the outcomes, such as 0.9.
        action: The columns that the device sets: the action that followed each row's readings.
        choose: Learn a controller: which `action` to take, so as to earn the most `reward`.
        time: The column of times, or its parts. By default, a frame's index of times or dates.
        series: The column that tells devices or episodes apart.
        inputs: The columns to predict from. By default, the numeric ones with no other role.
        angle: Columns of directions, which wrap.
        as_is: Columns that are plain readings, though they look like something else.
        hold: A value stands until the next row, as in a log that is written on change.
        terminal: The flag or test that holds where an episode ended after its row, or "end".
        truncated: The flag that is set where an episode went on, but the log does not.
        target_prob: The probability that the policy to evaluate gives to the logged action.
        behavior_prob: The probability with which it was taken. `behaviour_prob` is the same.
        ram: The most bytes that the model may take on a device while it learns, or "8KiB".
        flash: The most bytes that its C may take on a Cortex-M0.
        instructions: The most that a Cortex-M0 may take for its worst step.
        from_: A model or its file, to be trained further with its own question and design. Firmware
            with the result keeps what devices have learned.
        seed: That of the network's training and of the bootstrap.
        algorithm: Learn with the papers' network and steps. Only they take the next three.
        width: The units in each hidden layer. By default 32, or as many as `ram` allows.
        depth: The hidden layers. By default 1.
        activation: The units' nonlinearity, such as "tanh". By default "relu", but "elu" for
            rewards and off-policy.
        missing: Values that stand for no reading: -999 in any column, or {"temp": 85} in one.
        word: The numbers that words stand for: {"Low": 39}, or {"dose:empty": 0} in one column.
        time_unit: That of a column of times that are plain numbers.
        date_order: How to read a date such as 01/02/2024.
        names: Names for the columns, in place of the log's own.
        pivot: In a long table, the column that names each row's reading.
        values: In a long table, the column that holds the reading.
        separator: What stands between a file's cells. It is found if left out, as are the next two.
        decimal: The decimal mark.
        header: The line of a file that holds the names, from 1, or 0 for none.
        pattern: A regular expression for a console's lines, with a named group for each reading.
        sheet: The sheet to read, in a workbook that has several.
        encoding: That of a file, if it is not UTF-8 or marked UTF-16.
        output: Also save the model here.
        report: Also save the findings here, as a page of HTML.
        progress: True, False, or a function that is given the share that is done. By default it
            shows on a terminal and in a notebook.

    Raises:
        Error: If a log or a keyword is refused. What is only doubtful gives a `Doubt`.
    """
    keywords = dict(locals())
    for name in ("log", "more", "progress", "behaviour_prob"):
        del keywords[name]
    if behavior_prob is None:
        keywords["behavior_prob"] = behaviour_prob
    clock_name = "time"
    if from_ is not None:
        ancestor = from_ if isinstance(from_, Model) else load(from_)
        keywords["from_"] = ancestor._present().to_bytes()
        clock_name = ancestor._time

    logs: list[str | list[_frames.Column]] = []
    is_many = isinstance(log, list | tuple) and not _frames.is_rows(log)
    for data in [*log, *more] if is_many else [log, *more]:
        if _frames.is_path(data):
            logs.append(os.fsdecode(data))
            continue
        named, clock = _frames.columns(data, time if isinstance(time, str) else clock_name)
        is_array = not any(name for name, _ in named)
        labels = [f"x{at}" if is_array else name for at, (name, _) in enumerate(named)]
        logs.append([_frames.encode(name, it) for name, (_, it) in zip(labels, named)])
        if keywords["time"] is None and from_ is None:
            keywords["time"] = clock
    with _calls.showing("fitting", progress) as show:
        native, (text, summary), page = _native.fit(logs, _keywords.native(keywords), show)
    model = Model(native, _Findings(text, summary, page))
    _calls.warn(model.summary["warnings"])
    return model
