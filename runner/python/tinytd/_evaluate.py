"""The value of a policy in a Gymnasium environment."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _calls, _native
from ._environments import Space, environment
from ._model import Model
from ._native import Error

#: Transitions handed over at once, few enough that Ctrl-C is soon heard.
_BLOCK = 1000
#: Least squares learns a table while its steps times its states squared are under this, which
#: takes some tens of seconds, and in any case one as large as `tinytd simulate` would.
_MOST_WORK = 6.5e10
_TABLES = (256, 1024)
#: How far from 1 a policy's probabilities may sum.
_SLACK = 1e-4
_CONTINUES, _TERMINATED, _TRUNCATED = 0, 1, 2


class Value:
    """A learned value function. Call it with an observation, or with an array of them."""

    #: The value averaged over the states that were visited, or NaN if it is not finite.
    mean: float
    #: Its 95% interval, if the run was long enough for one. Where the run cannot support the mean,
    #: this is all that the rewards allow.
    interval: tuple[float, float] | None
    #: "healthy", "projection_binding" or "diverged".
    status: str

    def __init__(
        self,
        native: _native.Evaluator | _native.Model,
        space: Space,
        status: str,
        mean: float,
        interval: tuple[float, float] | None,
    ) -> None:
        self._native, self._space = native, space
        self.status, self.mean, self.interval = status, mean, interval

    def __call__(self, observation: ArrayLike) -> Any:
        """A float for one observation, and an array for many."""
        rows = self._space.encode(observation)
        with np.errstate(over="ignore"):
            values = self._native.values(rows.astype(np.float32).tobytes())
        array = np.frombuffer(values, np.float32).reshape(rows.shape[:-1])
        return array.copy() if array.ndim else float(array)

    @property
    def model(self) -> Model:
        """What was learned, as a model to save or export. It reads `state`, or `x0`, `x1`, ..."""
        return Model(self._file())

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (
            self._file().to_bytes(),
            self._space,
            self.status,
            self.mean,
            self.interval,
        )

    def __repr__(self) -> str:
        ends = "" if self.interval is None else " ({:.4g} to {:.4g})".format(*self.interval)
        return f"<tinytd.Value with a mean of {self.mean:.4g}{ends}>"

    def _file(self) -> _native.Model:
        native = self._native
        return native if isinstance(native, _native.Model) else native.to_model()


def _unpickle(data: bytes, *rest: Any) -> Value:
    return Value(_native.Model(data), *rest)


def evaluate(
    env: Any,
    policy: Any,
    *,
    gamma: float,
    steps: float = 100_000,
    seed: int = 0,
    behavior: Any = None,
    behaviour: Any = None,
    algorithm: Literal["td", "gtd"] | None = None,
    width: int | None = None,
    depth: int | None = None,
    activation: str | None = None,
    step_size: float | None = None,
    schedule: str | None = None,
    decay_steps: float | None = None,
    radius: float | None = None,
    upsilon: float | None = None,
    features: str | None = None,
    grid: int | None = None,
    output_scale: Literal["once", "twice"] | None = None,
    initial_variance: float | None = None,
    mirrored: bool = False,
    progress: _calls.Progress = None,
) -> Value:
    """Learns the discounted value of `policy` from so many `steps` of `env`, or of that name.

        value = evaluate("CartPole-v1", lambda x: int(x[2] > 0), gamma=0.95)
        print(value([0.0, 0.0, 0.05, 0.0]), value.mean, value.interval)

    Args:
        policy: A function of an observation, or a table indexed by it. It gives an action or, where
            actions are discrete, the probability of each.
        gamma: The discount for each step.
        seed: That of the environment, the actions and the learner.
        behavior: A policy that acts in its place, so that `policy` is evaluated off-policy. It must
            give probabilities. `behaviour` is the same.
        algorithm: None for the default learner, or one of the papers'. Only those take the keywords
            from `width` to `mirrored`, and they choose any that is left out.
        width: Hidden units in a layer.
        depth: Hidden layers.
        activation: Such as "relu" or "elu".
        step_size: The first step size.
        schedule: How it falls, such as "constant", "linear" or "harmonic".
        decay_steps: The steps over which it does.
        radius: That of the ball around the first weights.
        upsilon: GTD's regulariser.
        features: "own" for the scaled readings in place of a grid.
        grid: Knots along each reading.
        output_scale: Whether the last layer is scaled by 1/sqrt(width) once or twice.
        initial_variance: That of the first layer's first weights.
        mirrored: Start from pairs of units that cancel.
        progress: As in `fit`.
    """
    given = {
        "width": width, "depth": depth, "activation": activation, "step_size": step_size,
        "schedule": schedule, "decay_steps": decay_steps, "radius": radius, "upsilon": upsilon,
        "features": features, "grid": grid, "output_scale": output_scale,
        "initial_variance": initial_variance, "mirrored": mirrored or None,
    }  # fmt: skip
    settings = {name: value for name, value in given.items() if value is not None}
    if settings and algorithm is None:
        raise Error(f"{next(iter(settings))} is for algorithm='td' or 'gtd'")
    env = environment(env, gamma, steps, seed)
    behavior = behaviour if behavior is None else behavior
    steps, space = int(steps), Space.of(env.observation_space)
    if space.size >= 2**16 - 1:
        raise Error(f"the limit is 65,534 states or readings, and this has {space.size:,}")

    path = itertools.islice(_walk(env, policy, behavior, int(seed)), steps)
    first = min(steps, _native.SURVEYED)
    early, ended = _block(path, first, space)
    table = min(max(_TABLES[0], math.isqrt(int(_MOST_WORK / steps))), _TABLES[1])
    chosen = {"algorithm": algorithm, **settings} if algorithm else {}
    flags = [
        f"--{name.replace('_', '-')}{'' if value is True else f'={value}'}"
        for name, value in chosen.items()
    ]
    native = _native.Evaluator(
        bool(space.ranges),
        space.size,
        gamma,
        steps,
        behavior is not None,
        seed,
        table,
        flags,
        early,
    )
    native.learn(early)
    with _calls.showing("evaluating", progress) as show:
        for done in range(first, steps, _BLOCK):
            show(done / steps)
            block, ends = _block(path, _BLOCK, space)
            native.learn(block)
            ended |= ends
    mean, interval, doubts = native.mean() or (math.nan, None, [])
    _calls.warn(_doubts(native, gamma == 1 and not ended))
    _calls.warn(doubts if behavior is not None else [])
    return Value(native, space, native.health()[0], mean, interval)


def _doubts(native: _native.Evaluator, is_endless: bool) -> Iterator[str]:
    status, large_ratios = native.health()
    if is_endless:
        yield "no episode terminated, so with gamma 1 the values mean nothing"
    if status == "diverged":
        yield "the values diverged; lower step_size or, off-policy, use algorithm='gtd'"
    if status == "projection_binding":
        yield "the projection keeps binding, so the values may be too small; raise radius"
    if large_ratios:
        yield (
            f"{large_ratios} importance ratios were cut down, which biases the values; "
            "use a behaviour that is nearer to the policy"
        )


def _block(path: Iterator[tuple[Any, ...]], count: int, space: Space) -> tuple[bytes, bool]:
    """The next transitions as the native module reads them, and whether any terminates."""
    before, after, events = zip(*itertools.islice(path, count))
    rows = np.hstack([space.encode(before), space.encode(after), np.array(events, np.float64)])
    return rows.tobytes(), bool((rows[:, -3] == _TERMINATED).any())


def _walk(env: Any, policy: Any, behavior: Any, seed: int) -> Iterator[tuple[Any, ...]]:
    """Endless transitions: an observation, the next, and the numbers of `_block`."""
    # Generators with one seed would make the actions follow the environment's own draws.
    ours, theirs = np.random.SeedSequence(seed).spawn(2)
    env.action_space.seed(int(theirs.generate_state(1)[0]))
    act = _actor(env.action_space, policy, behavior, np.random.default_rng(ours))
    observation, _ = env.reset(seed=seed)
    while True:
        # An environment may write each observation into the same array.
        before = np.array(observation)
        action, ratio, number, probability = act(observation)
        observation, reward, terminated, truncated, _ = env.step(action)
        ending = _TERMINATED if terminated else _TRUNCATED if truncated else _CONTINUES
        after = before if terminated else np.array(observation)
        yield before, after, (float(reward), ratio, ending, number, probability)
        if ending != _CONTINUES:
            observation, _ = env.reset()


def _function(policy: Any) -> Callable[[Any], Any]:
    """A policy as a function. A table has a key, or an index, for each part of an observation."""

    def look_up(observation: Any) -> Any:
        parts = tuple(np.ravel(observation).tolist()) if np.ndim(observation) else None
        try:
            if parts is None:
                return policy[observation.item() if hasattr(observation, "item") else observation]
            if isinstance(policy, list | tuple):
                return functools.reduce(operator.getitem, parts, policy)
            return policy[parts]
        except (IndexError, KeyError, TypeError):
            raise Error(f"the policy's table has no entry for {parts or observation}") from None

    function: Callable[[Any], Any] = policy if callable(policy) else look_up
    return function


def _actor(
    actions: Any, policy: Any, behavior: Any, rng: np.random.Generator
) -> Callable[[Any], tuple[Any, float, float, float]]:
    """Gives an action, its importance ratio, and its number and probability if those are known."""
    target = _function(policy)
    if not hasattr(actions, "n") or actions.shape:
        if behavior is not None:
            raise Error(f"off-policy evaluation needs discrete actions, not {actions}")
        return lambda observation: (target(observation), 1.0, math.nan, math.nan)
    count, start = int(actions.n), int(actions.start)
    other = None if behavior is None else _function(behavior)

    def read(given: Any, who: str) -> int | list[float]:
        """The number of an action from 0, or the probability of each."""
        given = given.tolist() if hasattr(given, "tolist") else given
        if isinstance(given, int | float) and given - start in range(count):
            return int(given) - start
        if not isinstance(given, list | tuple) or len(given) != count:
            raise Error(
                f"the {who} must give an action from {start} to {start + count - 1}, "
                f"or {count} probabilities, not {given!r}"
            )
        if not (min(given) >= 0 and abs(sum(given) - 1) <= _SLACK):
            raise Error(f"the {who}'s probabilities must be at least 0 and sum to 1, not {given}")
        total = sum(given)
        return [chance / total for chance in given]

    def draw(chances: list[float]) -> int:
        left = rng.random()
        for number, chance in enumerate(chances):
            left -= chance
            if left < 0:
                return number
        return chances.index(max(chances))

    def act(observation: Any) -> tuple[Any, float, float, float]:
        wanted = read(target(observation), "policy")
        taken = wanted if other is None else read(other(observation), "behaviour")
        if isinstance(taken, int):
            if other is not None:
                raise Error("the behaviour must give the probability of each action, not an action")
            return taken + start, 1.0, math.nan, math.nan
        number = draw(taken)
        # The policy's own draw stands for its probabilities, without bias.
        chances = (
            [float(one == wanted) for one in range(count)] if isinstance(wanted, int) else wanted
        )
        if 0 in taken and any(chance > 0 and never == 0 for chance, never in zip(chances, taken)):
            raise Error(
                f"at {observation!r} the policy takes an action that the behaviour never does"
            )
        known = math.nan if isinstance(wanted, int) else chances[number]
        return number + start, chances[number] / taken[number], number, known

    return act
