"""A controller that learns by trying, in a Gymnasium environment."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _calls, _keywords, _native
from ._environments import Space, environment
from ._model import Model
from ._native import Error

#: The steps between two reports of progress.
_BLOCK = 1000
_MOST_ACTIONS = 32


class Policy:
    """A learned controller. Call it with an observation, or with an array of them."""

    #: The sum of the rewards of each episode that ended while it learned, exploring.
    returns: list[float]

    def __init__(
        self, native: _native.Model, space: Space, actions: range, returns: list[float]
    ) -> None:
        self._native, self._space, self._actions, self.returns = native, space, actions, returns

    def __call__(self, observation: ArrayLike, mask: ArrayLike | None = None) -> Any:
        """The best action: an int for one observation, and an array for many.

        A `mask` has a number for each action, which is 0 if that one is forbidden.
        """
        rows = self._space.encode(observation)
        with np.errstate(over="ignore"):
            readings = rows.astype(np.float32).tobytes()
        numbers = self._native.actions(readings, _forbidden(mask, len(self._actions)))
        array = np.array(numbers, np.int64).reshape(rows.shape[:-1]) + self._actions.start
        return array if array.ndim else int(array)

    @property
    def model(self) -> Model:
        """What was learned, as a model to save or export. It reads `state`, or `x0`, `x1`, ..."""
        return Model(self._native)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._native.to_bytes(), self._space, self._actions, self.returns)

    def __repr__(self) -> str:
        return f"<tinytd.Policy of {len(self._actions)} actions>"


def _unpickle(data: bytes, *rest: Any) -> Policy:
    return Policy(_native.Model(data), *rest)


def control(
    env: Any,
    *,
    gamma: float = 0.99,
    steps: float = 200_000,
    ram: str | int | None = None,
    seed: int = 0,
    algorithm: Literal["q"] | None = None,
    width: int | None = None,
    depth: int | None = None,
    activation: str | None = None,
    progress: _calls.Progress = None,
) -> Policy:
    """Learns which action to take, from so many `steps` of `env`, or of that name.

        policy = control("CartPole-v1", gamma=0.99, steps=200_000, ram="8KiB")
        action = policy([0.0, 0.0, 0.05, 0.0])
        policy.model.export("pole")

    The actions must be discrete. Those that an `action_mask` in a step's info forbids are not taken.

    Args:
        gamma: The discount for each step.
        ram: The most RAM that the model may take on a device while it learns. By default 8 KiB.
        seed: That of the environment and of the controller.
        algorithm: None for the default learner, or "q" for the TD paper's neural Q-learning. Only
            that takes `width`, `depth` and `activation`.
        width: Hidden units in a layer.
        depth: Hidden layers.
        activation: Such as "relu" or "elu".
        progress: As in `fit`.
    """
    env = environment(env, gamma, steps, seed)
    space, choices = Space.of(env.observation_space), env.action_space
    if not hasattr(choices, "n") or choices.shape or choices.n > _MOST_ACTIONS:
        raise Error(f"control needs up to {_MOST_ACTIONS} discrete actions, not {choices}")
    if space.size >= 2**16 - 1:
        raise Error(f"the limit is 65,534 states, and this has {space.size:,}")
    actions = range(int(choices.start), int(choices.start + choices.n))
    given = {
        "ram": ram, "seed": int(seed), "algorithm": algorithm, "width": width, "depth": depth,
        "activation": activation,
    }  # fmt: skip
    names, steps = list(map(str, actions)), int(steps)
    trainer = _native.Trainer(
        bool(space.ranges), space.size, names, gamma, steps, _keywords.native(given)
    )

    returns, total = [], 0.0
    observation, info = env.reset(seed=int(seed))
    with _calls.showing("learning", progress) as show:
        for done in range(steps):
            if done % _BLOCK == 0:
                show(done / steps)
            forbidden = _forbidden(info.get("action_mask"), len(actions))
            number = trainer.act(space.encode(observation).tolist(), forbidden)
            observation, reward, terminated, truncated, info = env.step(actions[number])
            trainer.reward(float(reward))
            total += float(reward)
            if terminated:
                trainer.terminate()
            elif truncated:
                trainer.truncate(space.encode(observation).tolist())
            if terminated or truncated:
                returns.append(total)
                (observation, info), total = env.reset(), 0.0
    name = getattr(getattr(env, "spec", None), "id", "an environment")
    return Policy(trainer.to_model(name), space, actions, returns)


def _forbidden(mask: ArrayLike | None, count: int) -> int:
    """A bit for each action that `mask` rules out."""
    if mask is None:
        return 0
    allowed = np.asarray(mask)
    if allowed.shape != (count,):
        raise Error(f"a mask has one number for each of {count} actions, not {mask!r}")
    return sum(1 << action for action, is_open in enumerate(allowed.tolist()) if not is_open)
