"""`evaluate` against exact values and rollouts of Gymnasium's own environments."""

import pickle
import runpy
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from numpy.testing import assert_allclose
from numpy.typing import NDArray

import tinytd

Array = NDArray[np.float64]


def exact_values(env: Any, policy: Array, gamma: float) -> Array:
    table = env.unwrapped.P
    moves, rewards = np.zeros((len(table), len(table))), np.zeros(len(table))
    for state, actions in table.items():
        for action, outcomes in actions.items():
            for chance, following, reward, terminated in outcomes:
                rewards[state] += policy[state, action] * chance * reward
                moves[state, following] += policy[state, action] * chance * (not terminated)
    return np.asarray(np.linalg.solve(np.eye(len(table)) - gamma * moves, rewards), np.float64)


def nrmse(values: Array, truth: Array) -> float:
    return float(np.sqrt(np.mean((values - truth) ** 2)) / truth.std())


def test_frozen_lake_from_sampled_actions() -> None:
    env = gym.make("FrozenLake-v1")
    value = tinytd.evaluate(
        env, lambda _: env.action_space.sample(), gamma=0.95, steps=200_000, seed=3
    )
    exact = exact_values(env, np.full((16, 4), 0.25), 0.95)
    print("largest error", np.abs(value(np.arange(16)) - exact).max())
    assert_allclose(value(np.arange(16)), exact, atol=0.03)
    assert isinstance(value(14), float)


@pytest.mark.parametrize(("algorithm", "limit"), [(None, 0.05), ("td", 0.15), ("gtd", 0.15)])
def test_frozen_lake_off_policy(algorithm: Any, limit: float) -> None:
    env, policy = (
        gym.make("FrozenLake-v1", is_slippery=False),
        np.tile([0.05, 0.45, 0.45, 0.05], (16, 1)),
    )
    behavior = np.tile([0.15, 0.35, 0.35, 0.15], (16, 1))
    value = tinytd.evaluate(
        env, policy, behavior=behavior, gamma=0.95, steps=40_000, algorithm=algorithm
    )
    acting = [state for state in range(16) if state not in (5, 7, 11, 12, 15)]
    exact, theirs = (exact_values(env, table, 0.95)[acting] for table in (policy, behavior))
    assert nrmse(value(acting), exact) < limit < nrmse(theirs, exact)


class Corridor(gym.Env[Any, Any]):
    """Pays 1 a step, and ends in one way or the other after three. It reuses its observation."""

    observation_space = spaces.Box(0, 3, (1, 1), np.float64)
    action_space = spaces.Box(-1, 1)

    def __init__(self, terminates: bool) -> None:
        self.terminates, self.place = terminates, np.zeros((1, 1))

    def reset(self, **_: Any) -> tuple[Any, dict[str, Any]]:
        self.place[:] = 0
        return self.place, {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        ends = bool(self.place[0, 0] == 2)
        self.place[:] = (self.place + 1) % 3
        return self.place, 1.0, ends and self.terminates, ends and not self.terminates, {}


@pytest.mark.parametrize("algorithm", [None, "td"])
def test_termination_ends_a_return_and_truncation_does_not(algorithm: Any) -> None:
    for terminates, exact in (True, [1.75, 1.5, 1]), (False, [2, 2, 2]):
        value = tinytd.evaluate(
            Corridor(terminates), lambda _: [0.0], gamma=0.5, steps=3000, algorithm=algorithm
        )
        assert_allclose(value(np.arange(3).reshape(3, 1, 1)), exact, atol=0.01)


class Recorded(gym.Wrapper[Any, Any, Any, Any]):
    """Keeps its transitions."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.transitions: list[tuple[Any, Any, bool]] = []

    def step(self, action: Any) -> Any:
        before = np.array(self.get_wrapper_attr("state"))
        result = self.env.step(action)
        self.transitions.append((before, result[0], result[2]))
        return result


def test_cart_pole_beats_least_squares_on_quadratics() -> None:
    rng, gamma = np.random.default_rng(0), 0.95

    def push(angle: Any) -> Any:
        return (angle > 0) ^ (rng.random(np.shape(angle)) < 0.2)

    env = Recorded(gym.make("CartPole-v1"))
    value = tinytd.evaluate(env, lambda x: int(push(x[2])), gamma=gamma, steps=50_000)
    before, after, ends = map(np.array, zip(*env.transitions))
    states, repeats = before[rng.choice(len(before), 200)], 200

    carts: Any = gym.make_vec("CartPole-v1", len(states) * repeats, "vector_entry_point").unwrapped
    carts.reset(seed=0)
    carts.state = np.repeat(states, repeats, axis=0).T
    returns, weight = np.zeros(carts.num_envs), np.ones(carts.num_envs)
    for _ in range(150):
        _, reward, terminated, _, _ = carts.step(push(carts.state[2]).astype(int))
        returns += weight * reward
        weight *= gamma * ~terminated
    truth = returns.reshape(-1, repeats).mean(axis=1)

    def quadratics(x: Array) -> Array:
        x, (first, second) = np.c_[np.ones(len(x)), x], np.triu_indices(5)
        return np.asarray(x[:, first] * x[:, second], np.float64)

    x, y = quadratics(before), quadratics(after) * ~ends[:, None]
    weights = np.linalg.solve(x.T @ (x - gamma * y), x.sum(axis=0))
    ours, theirs = nrmse(value(states), truth), nrmse(quadratics(states) @ weights, truth)
    print("nrmse", ours, "against", theirs)
    assert ours < 0.9 * theirs
    table = {f"x{index}": column for index, column in enumerate(states.T.astype(np.float32))}
    assert_allclose(value.model.predict(table)["value"], value(states), rtol=1e-5)


class Drift(gym.Env[Any, Any]):
    """Thirty readings that each halve, plus noise. The reward is the first."""

    observation_space = spaces.Box(-np.inf, np.inf, (30,), np.float64)
    action_space = spaces.Discrete(1)

    def reset(self, **keywords: Any) -> tuple[Any, dict[str, Any]]:
        super().reset(**keywords)
        self.x = np.zeros(30)
        return self.x, {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward, self.x = self.x[0], 0.5 * self.x + self.np_random.normal(size=30)
        return self.x, reward, False, False, {}


def test_a_wide_box_is_learned_by_a_network() -> None:
    value = tinytd.evaluate(Drift(), lambda _: 0, gamma=0.8, steps=30_000)
    states = np.random.default_rng(1).normal(size=(200, 30))
    assert nrmse(value(states), states[:, 0] / (1 - 0.8 * 0.5)) < 0.2


def test_a_tuple_of_discrete_observations_is_a_table() -> None:
    value = tinytd.evaluate("Blackjack-v1", lambda hand: int(hand[0] < 20), gamma=1, steps=10_000)
    # Standing on 20 wins far more often than not, and drawing to 18 mostly busts.
    assert value([(20, card, 0) for card in range(2, 10)]).mean() > 0.5
    assert value([(18, card, 0) for card in range(2, 10)]).mean() < -0.5


def test_a_table_policy_takes_an_observation_of_several_parts() -> None:
    class Dice(gym.Env[Any, Any]):
        """Pays its action, and ends."""

        observation_space = gym.spaces.MultiDiscrete([2, 3], seed=0)
        action_space = gym.spaces.Discrete(4)

        def reset(self, **_: Any) -> Any:
            return self.observation_space.sample(), {}

        def step(self, action: Any) -> Any:
            return self.observation_space.sample(), float(action), True, False, {}

    table = np.array([[0, 1, 2], [3, 2, 1]])
    states = list(np.ndindex(2, 3))
    for policy in (table, table.tolist(), {at: table[at] for at in states}, np.eye(4)[table]):
        value = tinytd.evaluate(Dice(), policy, gamma=0.9, steps=600)
        assert np.abs(value(states) - table.ravel()).max() < 0.01
    with pytest.raises(tinytd.Error, match="no entry for"):
        tinytd.evaluate(Dice(), table[:1], gamma=0.9, steps=600)


@pytest.mark.parametrize("behavior", [None, [[0.25] * 4] * 16])
def test_the_mean_has_an_interval_and_the_result_pickles(behavior: Any) -> None:
    env, policy = gym.make("FrozenLake-v1"), np.tile([0.15, 0.35, 0.35, 0.15], (16, 1))
    seen: list[int] = []

    def watched(state: int) -> Any:
        seen.append(state)
        return policy[state]

    value = tinytd.evaluate(env, watched, behavior=behavior, gamma=0.95, steps=30_000)
    truth = exact_values(env, policy, 0.95)[seen].mean()
    assert value.interval is not None
    low, high = value.interval
    assert low < truth < high and low < value.mean < high and high - low < truth
    twin = pickle.loads(pickle.dumps(value))
    assert (twin.mean, twin.interval, twin.status) == (value.mean, value.interval, "healthy")
    assert list(twin(range(16))) == list(value(range(16)))


def test_a_seed_fixes_the_result() -> None:
    def run(seed: int) -> list[float]:
        value = tinytd.evaluate(
            "FrozenLake-v1", lambda _: [0.25] * 4, gamma=0.9, steps=3000, seed=seed
        )
        return list(value(range(16)))

    assert run(1) == run(1) != run(2)


def test_mistakes_are_named() -> None:
    cases: list[tuple[dict[str, Any], str]] = [
        ({"policy": lambda _: 4}, "from 0 to 3"),
        ({"policy": lambda _: [0.5, 0.5]}, "4 probabilities"),
        ({"policy": lambda _: [0.5, np.nan, 0.5, 0]}, "sum to 1"),
        ({"behavior": lambda _: 1}, "probability of each action"),
        ({"behaviour": lambda _: [1, 0, 0, 0]}, "never does"),
        ({"gamma": 1.1}, "from 0 to 1"),
        ({"steps": 0}, "whole number"),
        ({"width": 8}, "algorithm"),
        ({"algorithm": "q"}, "td or gtd"),
        ({"algorithm": "td", "width": 10**5, "depth": 3}, "limit"),
    ]
    usual: dict[str, Any] = {"env": "FrozenLake-v1", "policy": [1] * 16, "gamma": 0.9, "steps": 100}
    for change, hint in cases:
        with pytest.raises(tinytd.Error, match=hint):
            tinytd.evaluate(**{**usual, **change})
    for observation in (16, -1, 0.5, np.nan):
        with pytest.raises(tinytd.Error, match="not in the space"):
            tinytd.evaluate(**usual)(observation)
    with pytest.warns(tinytd.Doubt, match="no episode terminated"):
        tinytd.evaluate(Corridor(False), lambda _: [0.0], gamma=1, steps=100)


def test_the_example_draws_its_plot() -> None:
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples/mountain_car.py"))
    example["main"](steps=5000, path="plot.png")
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
