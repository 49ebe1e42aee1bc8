"""What one row of the table is made of."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from r_compat import Tolerance

ROUNDING = Tolerance(rtol=1e-7, atol=1e-9, why="rounding, over many steps")


@dataclass(frozen=True)
class Inputs:
    """Variables for both languages. `r_setup` gives R the forms that its functions take."""

    make: Callable[[int, np.random.Generator], dict[str, Any]]
    label: str
    small: int
    usual: int
    r_setup: str = ""
    python_only: tuple[str, ...] = ()

    @property
    def sizes(self) -> tuple[int, int, int]:
        return self.small, self.usual, 10 * self.usual

    def at(self, size: int) -> dict[str, Any]:
        return {"n": size} | self.make(size, np.random.default_rng([2027, size]))


@dataclass(frozen=True)
class Case:
    """A Python expression, and R code for the same job if there is any.

    `ours` and `theirs` pick the numbers to compare from each side's `answer`; `ours` is None if the
    two do not compute the same thing. `growth` is how much longer R takes on ten times the input.
    """

    inputs: Inputs
    call: str
    r: str | None = None
    ours: str | None = "answer"
    theirs: str = "answer"
    tolerance: Tolerance = ROUNDING
    growth: int = 10
    draws: bool = False

    @property
    def name(self) -> str:
        return re.split(r"\W", self.call)[0]

    @property
    def python_job(self) -> str:
        if not self.draws:
            return self.call
        return (
            f"[(ax := {self.call}).figure.savefig('python.png'),"
            "__import__('matplotlib.pyplot').pyplot.close(ax.figure)]"
        )

    @property
    def r_job(self) -> str | None:
        return f"png('r.png', 640, 480); {self.r}; dev.off()" if self.draws and self.r else self.r

    @property
    def compared(self) -> bool:
        return bool(self.r and self.ours) and not self.draws
