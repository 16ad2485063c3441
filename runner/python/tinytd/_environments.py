"""What `evaluate` and `control` need of a Gymnasium environment."""

from __future__ import annotations

import importlib
import math
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import Error


@dataclass(frozen=True)
class Space:
    """Observations as the learner takes them: the number of a state, or a row of readings."""

    shape: tuple[int, ...]
    #: For each part of a discrete observation, its first value and how many it has.
    ranges: tuple[tuple[int, int], ...] = ()

    @staticmethod
    def of(space: Any) -> Space:
        kinds = {kind.__name__ for kind in type(space).__mro__}
        if "Discrete" in kinds:
            return Space((), ((int(space.start), int(space.n)),))
        if "MultiDiscrete" in kinds:
            ranges = zip(space.start.ravel().tolist(), space.nvec.ravel().tolist())
            return Space(space.shape, tuple(ranges))
        if "Tuple" in kinds and all(hasattr(part, "n") and not part.shape for part in space):
            return Space((len(space),), tuple((int(part.start), int(part.n)) for part in space))
        if kinds & {"Box", "MultiBinary"}:
            return Space(space.shape)
        raise Error(
            f"observations must be discrete or a box, not {space}; "
            "gymnasium.wrappers.FlattenObservation makes a box of most others"
        )

    @property
    def size(self) -> int:
        """How many states or readings there are."""
        return math.prod([count for _, count in self.ranges] or self.shape)

    def encode(self, observations: ArrayLike) -> NDArray[np.float64]:
        """The numbers of each observation, along a last axis that takes the place of `shape`."""
        array = np.asarray(observations, np.float64)
        many = array.shape[: array.ndim - len(self.shape)]
        if array.shape != many + self.shape:
            raise Error(f"an observation has the shape {self.shape}, not {array.shape}")
        array = array.reshape(*many, math.prod(self.shape))
        if not self.ranges:
            return array
        starts, counts = np.array(self.ranges).T
        wrong = (array != np.floor(array)) | (array < starts) | (array >= starts + counts)
        if wrong.any():
            raise Error(f"{array[wrong][0]:g} is not in the space of observations")
        strides = np.cumprod([1, *counts[:0:-1]])[::-1]
        states: NDArray[np.float64] = ((array - starts) * strides).sum(-1, keepdims=True)
        return states


def environment(env: Any, gamma: float, steps: float, seed: int) -> Any:
    """`env`, or the one of that name, if it and the settings of a run in it are sound."""
    if not 0 <= gamma <= 1:
        raise Error(f"gamma must be from 0 to 1, not {gamma}")
    if not (1 <= steps <= 1e12 and steps == int(steps)):
        raise Error(f"steps must be a whole number from 1 to 1e12, not {steps}")
    if not 0 <= operator.index(seed) < 2**64:
        raise Error(f"the seed must be from 0 to 2**64 - 1, not {seed}")
    if isinstance(env, str):
        env = importlib.import_module("gymnasium").make(env)
    if hasattr(env, "num_envs"):
        raise Error("give one environment, not a vector of them")
    return env
