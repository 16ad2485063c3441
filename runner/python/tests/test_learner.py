"""The papers' learners against their equations in NumPy."""

import pickle
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinytd


@pytest.mark.parametrize(("algorithm", "actions"), [("td", ()), ("q", (3,)), ("maximin", (2, 3))])
def test_steps_follow_the_equation(algorithm: str, actions: tuple[int, ...]) -> None:
    rng, width, gamma, radius = np.random.default_rng(0), 8, 0.9, 0.5
    x, following = rng.normal(0, 0.5, (50, 4)), rng.normal(0, 0.5, (50, *actions, 4))
    rewards, ends = rng.normal(size=50), rng.random(50) < 0.2
    learner = tinytd.Learner(4, algorithm, width=width, step_size=0.2, radius=radius, seed=1)
    start = weights = learner.weights.reshape(width, 4).astype(float)
    signs = np.where(np.arange(width) < learner.positive_units, 1, -1) / np.sqrt(width)

    errors = []
    for row in range(50):
        values = np.maximum(following[row] @ weights.T, 0) @ signs
        backup = values.min(axis=1).max() if algorithm == "maximin" else values.max()
        value = np.maximum(weights @ x[row], 0) @ signs
        errors.append(value - rewards[row] - gamma * backup * (not ends[row]))
        weights = weights - 0.2 * errors[-1] * np.outer(signs * (weights @ x[row] > 0), x[row])
        weights = start + (weights - start) * min(
            1.0, radius / float(np.linalg.norm(weights - start))
        )

    first = learner.step(x[0], rewards[0], None if ends[0] else following[0], gamma=gamma)
    rest = learner.step(x[1:], rewards[1:], following[1:], gamma=gamma, terminated=ends[1:])
    assert_allclose([first, *rest], errors, atol=1e-4)
    assert_allclose(learner.weights, weights.ravel(), atol=1e-4)
    assert learner.steps == 50


def test_gtd_learns_a_chain_and_survives_pickling_and_saving() -> None:
    learner, states = tinytd.Learner(2, "gtd", seed=2), np.tile(np.eye(2), (3000, 1))
    learner.step(states, states[:, 1], states[:, ::-1], gamma=0.5)
    assert_allclose(learner.value(np.eye(2)), [2 / 3, 4 / 3], atol=0.01)
    twin = pickle.loads(pickle.dumps(learner))
    assert twin.step([1, 0], 5, None, gamma=0.5) == learner.step([1, 0], 5, None, gamma=0.5)
    learner.save("model")
    values = tinytd.load("model").predict({"a": [1, 0], "b": [0, 1]})["value"]
    assert_array_equal(values, learner.value(np.eye(2)))


def test_a_refused_step_changes_nothing() -> None:
    learner = tinytd.Learner(2)
    before = learner.weights
    usual: dict[str, Any] = {"features": [1, 0], "reward": 1, "following": [0, 1], "gamma": 0.9}
    changes: list[dict[str, Any]] = [
        {"features": [1, np.nan]},
        {"features": [1, 0, 0]},
        {"following": [[0, 1]]},
        {"reward": np.inf},
        {"gamma": 2},
        {"ratio": -1},
    ]
    for change in changes:
        with pytest.raises(tinytd.Error):
            learner.step(**{**usual, **change})
    assert_array_equal(learner.weights, before)
    changes = [{"width": 10**6, "depth": 9}, {"depth": 0}, {"radius": -1}, {"activation": "x"}]
    for change in changes:
        with pytest.raises(tinytd.Error):
            tinytd.Learner(2, **change)
