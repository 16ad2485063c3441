"""`fit` and `Model` against the command, on each kind of table."""

import copy
import json
import os
import pickle
import re
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import command, make_room, predicted
from numpy.testing import assert_array_equal

import tinytd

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
    for log in (flat, flat.convert_dtypes(), arrays, lists, pl.DataFrame(arrays)):
        assert fit(log, time="when") == expected
    assert fit(room) == expected
    # The clocks go forward in this log.
    assert fit(room.tz_localize("UTC").tz_convert("Europe/London")) == expected

    model = tinytd.load("model")
    values = model.predict(room)["value"]
    polars = model.predict(pl.DataFrame(arrays))
    assert isinstance(polars, pl.DataFrame)
    assert_array_equal(polars["value"], values)
    assert_array_equal(
        model.predict(room.rename_axis(None)[["door", "heater", "room"]])["value"], values
    )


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


def test_errors_have_the_commands_messages(fitted: tinytd.Model, room: pd.DataFrame) -> None:
    question: dict[str, Any] = {"signal": "room", "gamma": 0.9}
    room.to_csv("room.csv")
    cases: list[tuple[Any, dict[str, Any], type[Exception], str]] = [
        (room, {"signal": "rom", "gamma": 0.9}, tinytd.Error, "`room`"),
        (room, {"signal": "room", "gamma": 2}, tinytd.Error, "from 0 to 1"),
        (room, {"signal": "room"}, tinytd.Error, "--gamma"),
        (room, {**question, "gama": 1}, tinytd.Error, "--gama"),
        (room, {**question, "ram": 10}, tinytd.Error, "--ram"),
        (room, {**question, "output": "room.csv"}, tinytd.Error, "not a model"),
        (room[:0], question, tinytd.Error, "rows"),
        ({}, question, tinytd.Error, "no columns"),
        ([], question, tinytd.Error, "no log"),
        ({"room": [1, 2], "b": [1]}, question, tinytd.Error, "`b` has 1 rows"),
        ({"room": np.eye(3)}, question, tinytd.Error, "shape"),
        (np.eye(3), question, TypeError, "DataFrame"),
        ("absent.csv", question, FileNotFoundError, "absent.csv"),
    ]
    for log, keywords, kind, hint in cases:
        with pytest.raises(kind, match=hint):
            tinytd.fit(log, **keywords)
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
    with pytest.warns(tinytd.Doubt, match="next_room"):
        tinytd.fit(room[:300].assign(next_room=room["heater"][:300]), signal="room", gamma=0.5)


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
