"""What a formula's functions remember of a fit, and how they read their options.

What one learns from a column goes through its `Recall`, so that new data meet the fit's knots,
centre or levels. R keeps these only for a few functions, and only where they are a whole term.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd

from statmine._core.columns import Floats, as_floats
from statmine._core.errors import InputError
from statmine._core.options import check_flags, check_integer
from statmine._model.row_wise import Constants
from statmine._model.syntax import Call

Memory: TypeAlias = dict[Call, Any]
MOST_VALUES = 1_000_000


@dataclass(frozen=True)
class Recall:
    """One call's place in a fit's memory."""

    call: Call
    memory: Memory
    fitting: bool

    @property
    def known(self) -> Any:
        return self.memory.get(self.call)

    def __call__(self, learn: Callable[[], Any]) -> Any:
        if self.call not in self.memory:
            if not self.fitting:
                raise InputError(
                    "the result depends on all the rows, and the model has no record of it. Give "
                    "the column the type that it had in the fit, or compute the term first."
                )
            self.memory[self.call] = learn()
        return self.memory[self.call]


def single_option(value: Any, name: str) -> Any:
    """An option's value, whether it was written in the formula or is the default."""
    if isinstance(value, pd.Series | pd.DataFrame | Constants):
        if not isinstance(value, Constants) or len(value) != 1:
            raise InputError(f"`{name}` must be a single constant.")
        return value[0]
    return value


def flag_option(value: Any, name: str) -> bool:
    check_flags(**{name: (value := single_option(value, name)) == 1 or (value != 0 and value)})
    return bool(value)


def whole_option(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> int:
    return check_integer(single_option(value, name), name, low, high)


def vector_option(value: Any, name: str, *, allow_infinite: bool = False) -> Floats:
    if not isinstance(value, Constants):
        raise InputError(f"`{name}` must be constants, such as c(1, 2) or 1:3.")
    return as_floats(pd.Series(value), f"`{name}`", allow_infinite=allow_infinite)
