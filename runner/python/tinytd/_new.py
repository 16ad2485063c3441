"""From a question alone to a model."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Mapping
from typing import Any

from . import _keywords, _native
from ._fit import fit
from ._keywords import Duration, Names, Path
from ._model import Model, _Findings

# All that `fit` takes but what needs a log.
_QUESTION = inspect.signature(fit).parameters.keys() - {
    "log",
    "more",
    "from_",
    "report",
    "progress",
}
_QUESTION -= {"algorithm", "width", "depth", "activation", "behaviour_prob"}


def new(
    inputs: Names | None = None,
    *,
    range: Mapping[str, Iterable[float]] | None = None,
    step: Duration | None = None,
    ram: float | str | None = None,
    flash: float | str | None = None,
    instructions: float | str | None = None,
    seed: int = 0,
    output: Path | None = None,
    **question: Any,
) -> Model:
    """Makes a model with no log. It starts as the simple rule, finds its own scales, and earns trust.

        new(["outside", "heater"], signal="room", horizon="1h", step="5min", ram="4KiB")
        new(until="volts<3.3", within=60, range={"volts": (2.5, 4.3)})

    Args:
        inputs: The names of the readings. Those that a question names are added.
        range: The two ends of what some columns can read. A reading well outside is a fault.
        step: The usual time between two readings. By default, a sixteenth of the shortest look ahead.
        ram: The most bytes that the model may take on a device while it learns, or "8KiB".
        flash: The most bytes that its C may take on a Cortex-M0.
        instructions: The most that a Cortex-M0 may take for its worst step.
        seed: That of whatever the model draws at random.
        output: Also save the model here.
        question: What is asked and how rows are read, as for `fit`. Times are in the column "time"
            unless `time` names another.

    Raises:
        Error: If a keyword is refused.
    """
    for name in question.keys() - _QUESTION:
        raise TypeError(f"new() got an unexpected keyword argument {name!r}")
    budgets = {"ram": ram, "flash": flash, "instructions": instructions}
    own = {"inputs": inputs, "step": step, "seed": seed, "output": output}
    keywords = _keywords.native(question | budgets | own)
    keywords["range"] = [(name, list(ends)) for name, ends in (range or {}).items()]
    native, (text, summary) = _native.new(keywords)
    return Model(native, _Findings(text, summary, ""))
