"""What the engine asks of a criterion.

A criterion is a named tuple of arrays whose methods numba can compile. Kernels call a method
through the function of the same name below, and are compiled once for each class of criterion.
"""

from collections.abc import Callable
from typing import Any, Protocol, Self, TypeVar

from numba.extending import overload

from statmine._core.columns import Flags, Floats, Integers
from statmine._trees.engine.layout import Data, Entries, Sides

Function = TypeVar("Function", bound=Callable[..., Any])
# A cheap bound rules out a candidate only by this margin, so that rounding never decides.
MARGIN = 1e-9


class Criterion(Protocol):
    @property
    def width(self) -> int:
        """How many numbers describe a node."""

    def for_tree(self, training: Flags, variables: int, stop: Flags) -> Self:
        """The criterion for a tree on some rows. A long loop gives up once `stop[0]` is set."""


def _method(declared: Function) -> Function:
    def choose(self: Any, *arguments: Any) -> Any:
        return getattr(self.instance_class, declared.__name__, declared)

    options: Any = {"error_model": "numpy", "no_cfunc_wrapper": True}
    overload(declared, jit_options=options, strict=False)(choose)
    return declared


@_method
def evaluate(self: Any, rows: Entries, value: Floats) -> tuple[float, float]:
    """Write the node's value, and return its weight and its risk."""
    raise NotImplementedError


@_method
def error(self: Any, row: int, value: Floats) -> float:
    """A held-out row's error at the node that was evaluated last."""
    raise NotImplementedError


@_method
def survey(self: Any, data: Data, lists: Entries, spans: Integers) -> None:
    """Optional: work that all the variables share, done before a node is searched."""


@_method
def best_cut(
    self: Any, rows: Entries, variable: int, minbucket: int, floor: float
) -> tuple[float, int, bool]:
    """The best gain, the number of rows below its cut, and whether those go left.

    A gain of `floor` or less is of no use, and need not be found.
    """
    raise NotImplementedError


@_method
def best_levels(
    self: Any, rows: Entries, codes: Floats, minbucket: int, floor: float, sides: Sides
) -> float:
    """The best gain from grouping a factor's levels, whose `sides` it writes."""
    raise NotImplementedError


@_method
def pair_score(self: Any, low: Floats, high: Floats) -> tuple[float, bool]:
    """For the searches of `levels`: how good two groups are, and whether `low` goes left.

    Each group is a vector of sums that ends with its number of rows. An empty one scores 0.
    """
    raise NotImplementedError
