"""Prints the table of docs/controller.md, and fails if a median misses its mark.

Arguments pick some of the cells, such as `default:CartPole-v1`. `marked` picks those with a mark.
"""

import itertools
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import gymnasium as gym
import numpy as np

import tinytd

SEEDS, EPISODES, ROWS = 10, 20, 50_000
#: The least median return of each cell that has a mark.
MARKS = {
    "default:CartPole-v1": 475,
    "default:MountainCar-v0": -110,
    "default:Acrobot-v1": -110,
    "q:CartPole-v1": 475,
    "log:Acrobot-v1": -100,
}

Act = Callable[[Any], int]


def from_log(name: str, seed: int) -> Act:
    """The controller that is learned from a log of random actions."""
    env, rng, rows = gym.make(name), np.random.default_rng(seed), []
    space: Any = env.action_space
    observation, _ = env.reset(seed=seed)
    for action in rng.integers(space.n, size=ROWS):
        after, reward, terminated, truncated, _ = env.step(action)
        rows.append([*observation, action, reward, terminated, truncated])
        observation = env.reset()[0] if terminated or truncated else after
    inputs = [f"x{at}" for at in range(len(observation))]
    log = dict(zip([*inputs, "a", "r", "end", "cut"], np.array(rows, float).T))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", tinytd.Doubt)
        model = tinytd.fit(
            log, action="a", reward="r", gamma=0.99, choose=True, terminal="end", truncated="cut"
        )
    return lambda observation: int(model.observe(dict(zip(inputs, observation.tolist())))["action"])


LEARNERS: dict[str, Callable[[str, int], Act]] = {
    "default": lambda name, seed: tinytd.control(name, steps=200_000, ram="8KiB", seed=seed),
    "q": lambda name, seed: tinytd.control(name, steps=500_000, algorithm="q", seed=seed),
    "log": from_log,
}


def mean_return(name: str, act: Act) -> float:
    env, total = gym.make(name), 0.0
    for episode in range(EPISODES):
        observation, is_over = env.reset(seed=1000 + episode)[0], False
        while not is_over:
            observation, reward, terminated, truncated, _ = env.step(act(observation))
            total, is_over = total + float(reward), terminated or truncated
    return total / EPISODES


def trial(cell: str, seed: int) -> float:
    learner, name = cell.split(":")
    return mean_return(name, LEARNERS[learner](name, seed))


def main() -> int:
    cells = itertools.product(LEARNERS, ["CartPole-v1", "MountainCar-v0", "Acrobot-v1"])
    picked = list(MARKS) if sys.argv[1:] == ["marked"] else sys.argv[1:]
    missed = 0
    for cell in picked or map(":".join, cells):
        with ProcessPoolExecutor() as pool:
            returns = list(pool.map(trial, [cell] * SEEDS, range(SEEDS)))
        median = float(np.median(returns))
        print(f"{cell:24} median {median:.1f}, of {np.sort(returns).round().tolist()}", flush=True)
        missed += median < MARKS.get(cell, -np.inf)
    return missed


if __name__ == "__main__":
    sys.exit(main())
