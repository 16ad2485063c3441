"""Policy evaluation and forecasting for microcontrollers.

`fit` learns a `Model` from a table, which can be exported as C. `evaluate` values a policy in a
Gymnasium environment, and `control` learns one. `Learner` is the papers' neural TD, Q-learning and
GTD on your own features.
"""

from . import _native
from ._calls import Doubt
from ._control import Policy, control
from ._evaluate import Value, evaluate
from ._fit import fit
from ._learner import Learner
from ._model import Model, load
from ._native import Error
from ._new import new

__all__ = [
    "Doubt",
    "Error",
    "Learner",
    "Model",
    "Policy",
    "Value",
    "control",
    "evaluate",
    "fit",
    "load",
    "new",
]
__version__ = _native.VERSION
