"""`control`, and controllers from frames."""

import pickle
import re
import subprocess
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import tinytd


def earned(env: Any, policy: tinytd.Policy, seed: int) -> float:
    (observation, info), total, is_over = env.reset(seed=seed), 0.0, False
    while not is_over:
        action = policy(observation, info.get("action_mask"))
        observation, reward, terminated, truncated, info = env.step(action)
        total, is_over = total + reward, terminated or truncated
    return total


def test_the_manual_balances_a_pole_and_exports_c() -> None:
    manual = (Path(__file__).parents[3] / "docs/controller.md").read_text()
    names: dict[str, Any] = {}
    exec("".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names)  # noqa: S102
    policy = names["policy"]
    assert np.mean([earned(gym.make("CartPole-v1"), policy, seed) for seed in range(5)]) >= 475
    assert policy.returns[0] < 100
    Path("main.c").write_text(
        '#include "pole.h"\nstatic pole_state state;\nint main(void) { return pole_self_test(&state); }'
    )
    subprocess.run(["cc", "-std=c99", "-Ipole", "main.c", "pole/pole.c", "-o", "main"], check=True)
    subprocess.run(["./main"], check=True)

    states = np.random.default_rng(0).normal(0, 0.1, (50, 4))
    assert list(policy.model.predict(states)["action"]) == list(policy(states))
    assert list(pickle.loads(pickle.dumps(policy))(states)) == list(policy(states))
    assert set(policy(states)) == {0, 1} and set(policy(states, mask=[0, 1])) == {1}


class Corridor(gym.Env[int, int]):
    """Five cells with the goal on the right. The steps are -1, 0 and 1, but none into the wall."""

    def __init__(self) -> None:
        spaces: Any = gym.spaces
        self.observation_space = spaces.Discrete(5, start=10)
        self.action_space = spaces.Discrete(3, start=-1)

    def reset(self, **_: Any) -> tuple[int, dict[str, Any]]:
        self.cell = 10
        return self.cell, {"action_mask": [0, 1, 1]}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        self.cell += action
        assert self.cell >= 10
        return self.cell, -1.0, self.cell == 14, False, {"action_mask": [self.cell > 10, 1, 1]}


@pytest.mark.parametrize("algorithm", [None, "q"])
def test_it_keeps_to_the_spaces_and_the_masks(algorithm: Any) -> None:
    policy = tinytd.control(Corridor(), gamma=0.9, steps=5000, algorithm=algorithm, seed=3)
    assert earned(gym.wrappers.TimeLimit(Corridor(), 100), policy, 0) == -4
    again = tinytd.control(Corridor(), gamma=0.9, steps=5000, algorithm=algorithm, seed=3)
    assert pickle.dumps(again) == pickle.dumps(policy)
    with pytest.raises(tinytd.Error, match="forbidden"):
        policy(10, mask=[0, 0, 0])


def test_a_controller_from_a_frame_learns_row_by_row() -> None:
    rng = np.random.default_rng(0)
    x, speed = rng.uniform(-1, 1, 3000), rng.choice([0, 1500], 3000)
    frame = pd.DataFrame({"x": x, "speed": speed, "reward": x * (speed > 0)})
    model = tinytd.fit(frame, action="speed", reward="reward", gamma=0, choose=True)
    assert model.summary["outcome"] == "wins"
    assert [model.observe({"x": x})["action"] for x in (-0.5, 0.5)] == [0, 1500]
    for _ in range(2000):
        model.learn_one({"x": 0.5, "speed": 1500, "reward": -1.0})
    assert model.predict_one({"x": 0.5})["action"] == 0


@pytest.mark.parametrize(
    ("name", "keywords", "advice"),
    [
        ("Pendulum-v1", {}, "discrete actions"),
        ("CartPole-v1", {"gamma": 2}, "from 0 to 1"),
        ("CartPole-v1", {"ram": 100}, "ram=100 is too little: this controller needs at least"),
        ("CartPole-v1", {"algorithm": "td"}, "only evaluate"),
        ("CartPole-v1", {"width": 8}, "algorithm="),
    ],
)
def test_bad_input_is_refused(name: str, keywords: dict[str, Any], advice: str) -> None:
    with pytest.raises(tinytd.Error, match=advice):
        tinytd.control(name, **keywords)
