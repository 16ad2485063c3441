"""`fit` and `Model` against the command, on each kind of table."""

import copy
import inspect
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import command, make_room, predicted
from numpy.testing import assert_array_equal

import tinytd
from tinytd._keywords import spoken

QUESTIONS: list[tuple[dict[str, Any], str]] = [
    ({"signal": "room", "gamma": 0.9, "seed": 3}, "--signal room --gamma 0.9 --seed 3"),
    (
        {"signal": ["room", "door=open"], "horizon": timedelta(minutes=10), "interval": 0.9},
        "--signal room --signal door=open --horizon 10min --interval 0.9",
    ),
    ({"until": "room<17", "within": 30}, "--until room<17 --within 30"),
    (
        {"reward": "heater", "gamma": 0.8, "terminal": "door=open"},
        "--reward heater --gamma 0.8 --terminal door=open",
    ),
]


def answers(table: Any) -> pd.DataFrame:
    return pd.DataFrame(table).drop(columns="seconds", errors="ignore")


@pytest.mark.filterwarnings("ignore::tinytd.Doubt")
@pytest.mark.parametrize(("keywords", "flags"), QUESTIONS)
def test_python_and_the_command_agree(
    room: pd.DataFrame, keywords: dict[str, Any], flags: str
) -> None:
    room.loc[room.index[[200, 201, 700]], "room"] = np.nan
    room.to_csv("room.csv")
    line = f"fit room.csv {flags} --time when --ram 4KiB -o theirs --json"
    summary = json.loads(command(*line.split()))
    ours = tinytd.fit(room, ram=4096, **keywords)
    assert (ours.verdict, ours.summary["answers"]) == (summary["verdict"], summary["answers"])
    ours.save("ours")
    assert Path("ours").read_bytes() == Path("theirs").read_bytes()

    for learn in (False, True):
        expected = predicted("ours", "room.csv", *["--learn"] * learn)
        model = tinytd.load("theirs")
        frame = model.predict(room, learn=learn)
        assert frame.index.equals(room.index) and list(answers(frame)) == list(expected)
        assert_array_equal(answers(frame), expected)
        assert_array_equal(answers(model.predict("room.csv", learn=learn)), expected)
        assert_array_equal(
            answers([model.observe(row, learn=learn) for row in room.itertuples()]), expected
        )


def test_every_kind_of_table_gives_the_same_model(room: pd.DataFrame) -> None:
    def fit(log: Any, **keywords: Any) -> bytes:
        tinytd.fit(log, signal="room", horizon="10min", ram="2KiB", output="model", **keywords)
        return Path("model").read_bytes()

    room = room[:600]
    room.to_csv("room.csv")
    flat = room.reset_index()
    arrays = {str(name): column.to_numpy() for name, column in flat.items()}
    lists = {name: column.tolist() for name, column in flat.items()}
    expected = fit(Path("room.csv"), time="when")
    arrow = pa.Table.from_pandas(flat.astype({"door": "category"}))
    tables = flat.convert_dtypes(), flat.to_dict("records"), pl.DataFrame(arrays), arrow
    for log in (flat, arrays, lists, *tables):
        assert fit(log, time="when") == expected
    fit(flat.to_numpy(), names=flat.columns, time="when")
    named = tinytd.load("model").predict(room)["value"]
    assert fit(room) == expected
    # The clocks go forward in this log.
    assert fit(room.tz_localize("UTC").tz_convert("Europe/London")) == expected

    model = tinytd.load("model")
    values = model.predict(room)["value"]
    polars = model.predict(pl.DataFrame(arrays))
    assert isinstance(polars, pl.DataFrame)
    assert_array_equal(named, values)
    assert_array_equal(polars["value"], values)
    assert_array_equal(model.predict(room[::-1])["value"], values[::-1])
    assert_array_equal(model.predict(arrow).column("value"), values)
    assert_array_equal(model.predict(flat.to_dict("records"))["value"], values)
    assert_array_equal(
        model.predict(room.rename_axis(None)[["door", "heater", "room"]])["value"], values
    )


def test_an_array_has_numbered_columns(fitted: tinytd.Model, room: pd.DataFrame) -> None:
    array = room[["room", "heater"]].to_numpy()
    model = tinytd.fit(array, signal="x0", gamma=0.9, ram="4KiB")
    expected = fitted.predict(room)["value"]
    assert_array_equal(model.predict(array)["value"], expected)
    assert_array_equal(model.predict(array.tolist())["value"], expected)
    assert_array_equal([model.observe(row)["value"] for row in array], expected)
    # For a model with names, an array has the columns of its log.
    assert_array_equal(fitted.predict(room.to_numpy())["value"], expected)
    with pytest.raises(tinytd.Error, match="names="):
        fitted.predict(array)


def test_dates_of_any_unit_are_the_same_times(room: pd.DataFrame) -> None:
    weeks = np.datetime64("1500-01-04", "W") + np.arange(400)
    log = {"room": room["room"].to_numpy()[:400], "heater": room["heater"].to_numpy()[:400]}
    frame = pd.DataFrame(log, index=weeks.astype("M8[D]").tolist())
    model = tinytd.fit(frame, signal="room", horizon=timedelta(days=70), ram="2KiB")
    expected = model.predict(frame)
    assert_array_equal(expected["seconds"], np.arange(400) * 7 * 86_400)
    for unit in ("W", "D", "12h", "m", "s", "us"):
        times = weeks.astype(f"M8[{unit}]")
        assert_array_equal(model.predict({**log, "time": times})["value"], expected["value"])
        row = {"time": times[0], "room": log["room"][0], "heater": log["heater"][0]}
        assert model.predict_one(row)["value"] == expected["value"].iloc[0]
    for unit, step in ("Y", 365 * 86_400), ("M", 31 * 86_400), ("1000ps", 1e-9):
        times = np.array([0, 1], f"M8[{unit}]")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", tinytd.Doubt)
            table = model.predict({"time": times, "room": [18, 18], "heater": [0, 0]})
        assert table["seconds"][1] == step


@pytest.mark.filterwarnings("ignore::tinytd.Doubt")
@pytest.mark.parametrize("keywords", [keywords for keywords, _ in QUESTIONS])
def test_asking_before_learning_changes_nothing(
    room: pd.DataFrame, keywords: dict[str, Any]
) -> None:
    def file(model: tinytd.Model) -> bytes:
        model.save("model")
        return Path("model").read_bytes()

    model = tinytd.fit(room[:600], ram="2KiB", **keywords)
    expected = answers(model.predict(room, learn=True, output="learned"))
    river, habit, rows = copy.copy(model), copy.copy(model), room.reset_index().to_dict("records")
    said = []
    for row in rows:
        # The reward is not yet known, and nor is a far later row.
        readings = {key: value for key, value in row.items() if key != keywords.get("reward")}
        river.predict_one({**rows[-1], "room": 1e3})
        said.append(river.predict_one(readings))
        river.learn_one(row)
        habit.observe(readings)
        habit.observe(row, learn=True)
    assert_array_equal(answers(said)[1:], expected[1:])
    assert file(river) == file(habit) == Path("learned").read_bytes()


def test_changing_learn_keeps_the_history(fitted: tinytd.Model, room: pd.DataFrame) -> None:
    model, rows = copy.copy(fitted), room[:200].to_dict("records")
    said = [model.observe(row, learn=at % 10 < 5)["value"] for at, row in enumerate(rows)]
    alone = [fitted.predict_one(row)["value"] for row in rows]
    followed = fitted.predict(room[:200])["value"]
    assert np.abs(said - followed).mean() < 0.3 * np.abs(alone - followed).mean()


def test_mypy_catches_a_misspelt_keyword() -> None:
    lines = [
        "import tinytd",
        'model = tinytd.fit("log.csv", signal="room", gamma=0.9)',
        'tinytd.fit("log.csv", signal="room", gama=0.9)',
        'model.predict("log.csv", time_units="s")',
        'tinytd.evaluate("CartPole-v1", len, gamma=0.9, widht=8)',
    ]
    Path("script.py").write_text("\n".join(lines))
    words = [sys.executable, "-m", "mypy", "script.py"]
    said = subprocess.run(words, capture_output=True, text=True, check=False).stdout
    assert re.findall(r"script.py:(\d): error: Unexpected keyword", said) == ["3", "4", "5"], said


def test_every_flag_is_a_described_keyword() -> None:
    flags = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", command("fit", "--help"), re.MULTILINE))
    keywords = set(inspect.signature(tinytd.fit).parameters)
    for name in {flag.replace("-", "_") for flag in flags} - {"help", "json"}:
        name += "_" if name == "from" else ""
        assert name in keywords and f"{name}: " in str(tinytd.fit.__doc__), name


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("--inputs: column `--a` holds text", "inputs: column `--a` holds text"),
        ("add --time 'Date,Time', or --gamma", "add time='Date,Time', or gamma="),
        ("pass --hold, or --time-unit s for it", "pass hold=True, or time_unit='s' for it"),
        ("--gamma 1 gives a finite answer", "gamma=1 gives a finite answer"),
        ("with --missing temp=85.", "with missing='temp=85'."),
        ("--time-unit says otherwise", "time_unit= says otherwise"),
        ("cannot open logs/--a.csv", "cannot open logs/--a.csv"),
    ],
)
def test_advice_names_keywords(message: str, expected: str) -> None:
    assert spoken(message) == expected


def test_an_index_of_durations_is_the_time(room: pd.DataFrame) -> None:
    room = room[:600].set_axis(pd.to_timedelta(np.arange(600) * 250, unit="ms"))
    model = tinytd.fit(room, signal="room", horizon="2s", ram="2KiB")
    table = model.predict(room)
    assert_array_equal(table["seconds"], np.arange(600) / 4)
    assert_array_equal([model.observe(row)["value"] for _, row in room.iterrows()], table["value"])


def test_rows_of_an_index_of_periods_have_their_times(room: pd.DataFrame) -> None:
    room = room[:600].set_axis(pd.period_range("2024-01-01", periods=600, freq="min"))
    model = tinytd.fit(room, signal="room", horizon="10min", ram=2048.0)
    answers = [model.observe(row)["value"] for _, row in room.iterrows()]
    assert_array_equal(answers, model.predict(room)["value"])


def test_plain_numbers_give_what_their_log_does(fitted: tinytd.Model, room: pd.DataFrame) -> None:
    room.to_csv("room.csv")
    fitted.save("model")
    expected = predicted("model", "room.csv", "--learn", "--surprise")
    assert_array_equal(fitted.predict(room, learn=True, surprise=True), expected)


def test_no_row_of_a_frame_is_skipped(fitted: tinytd.Model, room: pd.DataFrame) -> None:
    room = room[:50].assign(heater=room["heater"][:50].astype(float))
    room.insert(0, "note", ["total", "# off", 'a "b",\nc', "", "sum"] * 10)
    room.loc[room.index[[0, 20, 21, 22, 49]], ["room", "heater"]] = np.nan
    values = fitted.predict(room.rename(columns={"room": "Room"}))["value"]
    assert values.index.equals(room.index) and values.iloc[1:20].notna().all()
    assert np.isnan(values.iloc[0])
    model = copy.copy(fitted)
    assert_array_equal([model.observe(row)["value"] for row in room.to_dict("records")], values)
    assert fitted.predict(room[:0]).shape == (0, 1)


def test_plain_rows_and_others_can_follow_one_another(
    fitted: tinytd.Model, room: pd.DataFrame
) -> None:
    room = room[:50].astype({"heater": float})
    room.loc[room.index[[20, 30]], "heater"] = np.nan
    model = copy.copy(fitted)
    values = [model.observe(row, learn=True)["value"] for row in room.to_dict("records")]
    assert_array_equal(values, fitted.predict(room, learn=True)["value"])


def test_only_learn_and_observe_change_a_model(fitted: tinytd.Model, room: pd.DataFrame) -> None:
    def file(model: tinytd.Model) -> bytes:
        model.save("model")
        return Path("model").read_bytes()

    model, before = copy.copy(fitted), file(fitted)
    model.predict(room, learn=True, output="learned")
    assert file(model) == before != Path("learned").read_bytes()
    model.learn(room)
    assert file(model) == Path("learned").read_bytes()

    model = copy.copy(fitted)
    rows = room.to_dict("records")
    model.observe(rows[0], learn=True)
    with ThreadPoolExecutor(1) as pool:
        list(pool.map(lambda row: model.observe(row, learn=True), rows[1:]))
    twin = pickle.loads(pickle.dumps(model))
    assert file(twin) == Path("learned").read_bytes() and twin.verdict == fitted.verdict


def test_the_findings_are_data_and_a_page(fitted: tinytd.Model) -> None:
    assert fitted.summary["inputs"] == fitted.columns == ["heater", "room"]
    assert "persistence" in str(fitted).lower() and "<svg" in fitted.report
    page = fitted._repr_html_()
    assert page.startswith("<iframe sandbox") and page.count("<") == 2
    fitted.save("model")
    assert fitted.inspect().keys() == json.loads(command("inspect", "model", "--json")).keys()
    assert "room" in tinytd.load("model")._repr_html_()
    assert not hasattr(tinytd.load("model"), "verdict")


def test_the_manual_goes_from_a_frame_to_c_that_runs() -> None:
    manual = (Path(__file__).parents[3] / "docs/python.md").read_text()
    names: dict[str, Any] = {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, names)  # noqa: S102
    Path("main.c").write_text(
        '#include "room.h"\nstatic room_state state;\nint main(void) { return room_self_test(&state); }'
    )
    subprocess.run(["cc", "-std=c99", "-Iroom", "main.c", "room/room.c", "-o", "main"], check=True)
    subprocess.run(["./main"], check=True)


def test_errors_name_keywords(fitted: tinytd.Model, room: pd.DataFrame) -> None:
    question: dict[str, Any] = {"signal": "room", "gamma": 0.9}
    room.to_csv("room.csv")
    cases: list[tuple[Any, dict[str, Any], type[Exception], str]] = [
        (room, {"signal": "rom", "gamma": 0.9}, tinytd.Error, "`room`"),
        (room, {"signal": "room", "gamma": 2}, tinytd.Error, "from 0 to 1"),
        (room, {"signal": "room"}, tinytd.Error, "gamma="),
        (room, {**question, "gama": 1}, TypeError, "gama"),
        (room, {**question, "seed": "one"}, TypeError, "seed"),
        (room, {**question, "time_unit": "weeks"}, tinytd.Error, "time_unit: give one of"),
        (room, {**question, "target_prob": "heater"}, tinytd.Error, "behavior_prob="),
        (room, {"signal": "room", "horizon": 10}, tinytd.Error, "horizon: .* its unit"),
        (room, {"until": "room<17", "within": -1}, tinytd.Error, "within: "),
        (room, {**question, "ram": 10}, tinytd.Error, "ram"),
        (room, {**question, "output": "room.csv"}, tinytd.Error, "not a model"),
        (room[:0], question, tinytd.Error, "rows"),
        ({}, question, tinytd.Error, "no columns"),
        ([], question, tinytd.Error, "no log"),
        ({"room": [1, 2], "b": [1]}, question, tinytd.Error, "`b` has a length of 1"),
        ({"room": np.eye(3)}, question, tinytd.Error, "shape"),
        (np.zeros((2, 2, 2)), question, TypeError, "DataFrame"),
        ("absent.csv", question, FileNotFoundError, "absent.csv"),
    ]
    for log, keywords, kind, hint in cases:
        with pytest.raises(kind, match=hint) as caught:
            tinytd.fit(log, **keywords)
        assert "--" not in str(caught.value)
    with pytest.raises(tinytd.Error, match="lacks the column `heater`.*are `when`, `room`$"):
        fitted.predict(room[["room"]])
    with pytest.raises(tinytd.Error, match="not a tinytd model"):
        tinytd.load("room.csv")
    with pytest.raises(tinytd.Error, match="not a model"):
        fitted.save("room.csv")
    model = copy.copy(fitted)
    for _ in range(2):
        with pytest.raises(tinytd.Error, match="heater"):
            model.observe({"room": 18})
        assert np.isfinite(model.observe({"room": np.float32(18), "heater": True})["value"])


@pytest.mark.filterwarnings("ignore::tinytd.Doubt")
def test_odd_values_get_an_answer_or_none(fitted: tinytd.Model) -> None:
    odd = [None, np.inf, 1e300, 10**30, "x", "", b"\xff", 1j, pd.NA, pd.NaT, (), "\0", object(), 18]
    model = copy.copy(fitted)
    rows = [model.observe({"room": value, "heater": 1}, learn=True)["value"] for value in odd]
    assert 15 < rows[-1] < 23
    assert len(fitted.predict({"room": pd.Series(odd), "heater": [1] * len(odd)})["value"]) == len(
        odd
    )


def test_warnings_are_pythons(fitted: tinytd.Model, room: pd.DataFrame) -> None:
    with pytest.warns(tinytd.Doubt, match="room") as caught:
        fitted.predict(room.assign(room=room["room"] + 30))
    assert caught[0].filename == __file__
    with pytest.warns(tinytd.Doubt, match="never happens"):
        tinytd.fit(room[["room"]][:300], until="room<0", within=10, ram="2KiB")


def test_a_long_fit_frees_the_gil_shows_progress_and_stops_on_ctrl_c() -> None:
    log, shares, begun = make_room(100_000), [], threading.Event()

    def show(share: float) -> None:
        shares.append(share)
        begun.set()

    def interrupt() -> None:
        begun.wait()
        time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGINT)

    # A shell starts its background jobs with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        tinytd.fit(log, signal="room", gamma=0.99, output="model", progress=show)
    assert 0 <= max(shares) < 1 and not Path("model").exists()
