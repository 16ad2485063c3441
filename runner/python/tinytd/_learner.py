"""The papers' learners, stepped from arrays."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._keywords import Path
from ._native import Error

#: For each algorithm, the axes that `following` has beyond those of `features`.
_ACTION_AXES = {"td": 0, "gtd": 0, "q": 1, "minimax": 2, "maximin": 2}
#: About how many multiplications a native call makes, so that Ctrl-C is soon heard.
_BLOCK_WORK = 20_000_000


class Learner:
    """Projected neural TD, Q-learning or minimax Q, or neural GTD, as the papers give them.

    It takes `inputs` features of about unit length. `algorithm` is "td", "gtd", "q", "minimax" or
    "maximin". The other keywords are the flags of `tinytd simulate`, but nothing is tuned.
    """

    def __init__(
        self,
        inputs: int,
        algorithm: str = "td",
        *,
        width: int = 64,
        depth: int = 1,
        activation: str = "relu",
        step_size: float = 0.1,
        schedule: str = "constant",
        decay_steps: int | None = None,
        radius: float = 100.0,
        upsilon: float = 0.0,
        initial_variance: float | None = None,
        mirrored: bool = False,
        averaged: bool = False,
        seed: int = 0,
    ) -> None:
        if algorithm not in _ACTION_AXES:
            raise Error(f"the algorithm must be one of {', '.join(_ACTION_AXES)}")
        if upsilon and algorithm != "gtd":
            raise Error("upsilon is for algorithm='gtd'")
        if (decay_steps is None) != (schedule == "constant"):
            raise Error("every schedule but 'constant' takes decay_steps")
        for name, size, most in (
            ("inputs", inputs, 2**16),
            ("width", width, 2**26),
            ("depth", depth, 64),
        ):
            if not 1 <= operator.index(size) <= most:
                raise Error(f"{name} must be from 1 to {most}, not {size}")
        self.inputs, self.algorithm = inputs, algorithm
        self._weights = width * (inputs + width * (depth - 1))
        self._native = _native.Learner(
            {
                "gtd": algorithm == "gtd",
                "inputs": inputs,
                "width": width,
                "depth": depth,
                "activation": activation,
                "step_size": step_size,
                "schedule": schedule,
                "decay_steps": decay_steps or 0,
                "radius": radius,
                "upsilon": upsilon,
                "initial_variance": initial_variance,
                "mirrored": mirrored,
                "averaged": averaged,
                "seed": seed,
            }
        )

    def step(
        self,
        features: ArrayLike,
        reward: ArrayLike,
        following: ArrayLike | None,
        *,
        gamma: ArrayLike,
        terminated: ArrayLike = False,
        ratio: ArrayLike = 1.0,
    ) -> Any:
        """Learns from a transition, or from each row of arrays in turn, and gives the TD errors.

        `following` holds the next state's features, or is None at the end of an episode. For "q" it
        has a row for each next action, and for a game it is `[action][reply][feature]`. `ratio` is
        the importance ratio. A transition that is refused changes nothing, but those before it stay.
        """
        x = self._features(features)
        if x.ndim > 2:
            raise Error(f"features must be one row or a table of rows, not of shape {x.shape}")
        many, axes = x.shape[:-1], _ACTION_AXES[self.algorithm]
        if following is None:
            following, terminated = np.zeros((*many, *[1] * axes, self.inputs)), True
        after = self._features(following)
        if after.ndim != x.ndim + axes or after.shape[: len(many)] != many:
            wanted = (*many, *["actions", "replies"][:axes], self.inputs)
            raise Error(f"following must have the shape {wanted}, not {after.shape}")
        events = np.empty((*many, 4), np.float32)
        for at, part in enumerate((reward, gamma, ratio, terminated)):
            events[..., at] = part
        replies = after.shape[-2] if axes == 2 else 1
        if not many:
            x, events, after = x[None], events[None], after[None]
        errors = b"".join(
            self._native.step(
                x[rows].tobytes(),
                events[rows].tobytes(),
                after[rows].tobytes(),
                self.algorithm,
                replies,
            )
            for rows in self._blocks(len(x))
        )
        return _shaped(errors, many)

    def value(self, features: ArrayLike) -> Any:
        """The network's output: a float for one row of features, and an array for many."""
        x = self._features(features)
        table = x.reshape(-1, self.inputs)
        values = (self._native.values(table[rows].tobytes()) for rows in self._blocks(len(table)))
        return _shaped(b"".join(values), x.shape[:-1])

    @property
    def weights(self) -> NDArray[np.float32]:
        """A copy of the weights, in the order `[layer][unit][input]`."""
        return np.frombuffer(self._native.weights(), np.float32).copy()

    @property
    def positive_units(self) -> int:
        """How many units of the last layer, from the first, have the output weight +1 and not -1."""
        return self._native.state()[2]

    @property
    def steps(self) -> int:
        """The steps that it has taken."""
        return self._native.state()[0]

    @property
    def status(self) -> str:
        """`healthy`, `projection_binding` or `diverged`."""
        return self._native.state()[1]

    def save(self, path: Path) -> None:
        """Writes it as a model that `tinytd.load` and the command open, to predict or to export."""
        _native.Model(self._native.to_bytes()).save(path)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_native": self._native.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _native=_native.Learner.from_bytes(state["_native"]))

    def _features(self, features: ArrayLike) -> NDArray[np.float32]:
        array = np.asarray(features, np.float32)
        if array.shape[-1:] != (self.inputs,):
            raise Error(f"the learner takes {self.inputs} features, not the shape {array.shape}")
        return array

    def _blocks(self, rows: int) -> list[slice]:
        size = max(1, _BLOCK_WORK // self._weights)
        return [slice(start, start + size) for start in range(0, rows, size)]


def _shaped(values: bytes, shape: tuple[int, ...]) -> Any:
    array = np.frombuffer(values, np.float32).reshape(shape)
    return array.copy() if shape else float(array)
