"""A log to learn from, and the command to compare with."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tinytd


def command(*arguments: object) -> str:
    words = [sys.executable, "-m", "tinytd", *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def predicted(*arguments: object) -> pd.DataFrame:
    """The answers that `tinytd predict` prints."""
    table = pd.read_csv(io.StringIO(command("predict", *arguments)))
    return table.drop(columns=["row", "seconds"], errors="ignore").astype(np.float32)


def make_room(rows: int = 800) -> pd.DataFrame:
    """A room whose heater is on for long stretches, read every minute."""
    rng = np.random.default_rng(0)
    heater = np.cumsum(rng.random(rows) < 0.03) % 2
    room = np.full(rows, 18.0)
    for row in range(1, rows):
        room[row] = room[row - 1] + 0.05 * (15 + 8 * heater[row - 1] - room[row - 1])
    return pd.DataFrame(
        {
            "room": room + rng.normal(0, 0.02, rows),
            "heater": heater,
            "door": np.where(rng.random(rows) < 0.1, "open", "shut"),
        },
        index=pd.date_range("2024-03-30", periods=rows, freq="min", name="when"),
    )


@pytest.fixture
def room() -> pd.DataFrame:
    return make_room()


@pytest.fixture(scope="session")
def fitted() -> tinytd.Model:
    return tinytd.fit(make_room().reset_index(drop=True), signal="room", gamma=0.9, ram="4KiB")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
