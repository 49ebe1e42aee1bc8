"""What the engine asks of a criterion: seven kernels, and the `Response` that they work on.

evaluate(response, rows, value) -> weight, risk
    Describes a node, and writes its value.
error(response, row, value) -> error
    A held-out row's error at the node that was evaluated last.
prepare_cuts(response, levels, lists, spans)
    Optional: work that all the variables share, done before a node is searched.
best_cut(response, rows, variable, minbucket, to_beat) -> gain, rows below, whether those go left
    A gain of `to_beat` or less is of no use, and need not be found.
best_levels(response, levels, rows, codes, minbucket, to_beat, sides) -> gain
    Fills `levels` with the sums of a factor's levels, and hands them to `group_levels`.
group_levels(response, levels, minbucket, to_beat, sides) -> gain
    One of the searches in `levels.py`. It writes each level's side.
pair_score(scoring, low, high) -> score, whether `low` goes left
    How good two groups of levels are, from their sums. An empty group scores 0.
"""

from abc import ABC, abstractmethod
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import typeof, types

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.compiled import read_only
from statmine._trees.engine.linking import Slot

# A cheap bound rules out a candidate only by this margin, so that rounding never decides.
MARGIN = 1e-9
# The rows of `Levels.sums`.
TOTAL, LOW, HIGH = 0, 1, 2
_NO_NUMBERS, _NO_LABELS = read_only(np.empty((0, 0))), read_only([], np.int16)


class Scoring(NamedTuple):
    """All that `pair_score` needs. It is called so often that a `Response` is too much to pass."""

    parameters: Floats  # two-dimensional, and laid out as the criterion likes
    pair_score: int = 0


class Response(NamedTuple):
    """One tree's criterion. Its type is the same for all, and so is the engine's machine code."""

    y: Floats  # two-dimensional
    labels: Integers  # classes, from 0
    weights: Floats  # empty if every row weighs 1
    scratch: Floats  # two-dimensional
    stop: Flags  # a long loop gives up once `stop[0]` is set
    scoring: Scoring
    # The kernels' addresses, or 0 for any that the fit does not need.
    evaluate: int = 0
    error: int = 0
    prepare_cuts: int = 0
    best_cut: int = 0
    best_levels: int = 0
    group_levels: int = 0


class Levels(NamedTuple):
    """Room to search a factor in. A group's sums end with its number of rows."""

    table: Floats  # (level, sums)
    sums: Floats  # (TOTAL, LOW or HIGH, sums)
    keys: Floats  # what `best_prefix` ranks each level by
    order: Integers

    @staticmethod
    def empty(levels: int, sums: int) -> "Levels":
        table, order = np.zeros((levels, sums)), np.zeros(levels, np.int64)
        return Levels(table, np.zeros((3, sums)), np.zeros(levels), order)


class Kernels(NamedTuple):
    evaluate: Any
    best_cut: Any
    best_levels: Any
    group_levels: Any
    pair_score: Any
    error: Any = None
    prepare_cuts: Any = None


class Arrays(NamedTuple):
    """The parts of a `Response` that differ between criteria."""

    scratch: Floats
    weights: Floats
    y: Floats = _NO_NUMBERS
    labels: Integers = _NO_LABELS
    parameters: Floats = _NO_NUMBERS


class Criterion(ABC):
    @property
    @abstractmethod
    def width(self) -> int:
        """How many numbers describe a node."""

    @property
    def group_width(self) -> int:
        """How many sums describe a group of levels."""
        return self.width + 2

    @abstractmethod
    def kernels(self, most_levels: int) -> Kernels:
        """The kernels for data whose largest unordered factor has so many levels."""

    @abstractmethod
    def arrays(self, rows: int, variables: int) -> Arrays:
        """The arrays for one thread, with scratch space of its own."""

    def for_rows(self, response: Response, training: Flags) -> Response:
        """The response for a tree on some of the rows."""
        return response

    def for_thread(self, rows: int, levels: Integers, stop: Flags) -> tuple[Response, Levels]:
        """Compiles the kernels that predictors with these numbers of `levels` need."""
        most_levels = int(levels.max())
        own = self.arrays(rows, len(levels))
        *addresses, scorer = _addresses(self.kernels(most_levels), has_factors=most_levels > 0)
        scoring = Scoring(own.parameters, scorer)
        response = Response(own.y, own.labels, own.weights, own.scratch, stop, scoring, *addresses)
        return response, Levels.empty(most_levels, self.group_width)


@cache
def _addresses(kernels: Kernels, *, has_factors: bool) -> list[int]:
    """In the order of `_SLOTS`."""
    if not has_factors:
        kernels = kernels._replace(best_levels=None, group_levels=None, pair_score=None)
    return [slot.address_of(getattr(kernels, name)) for name, slot in _SLOTS.items()]


def _slots() -> dict[str, Slot]:
    """In the order of the fields of `Response`, and then that of `Scoring`."""
    number, count, flag = types.float64, types.int64, types.boolean
    numbers, rows, sides = number[::1], types.uint32[::1], types.uint8[::1]
    example = Scoring(_NO_NUMBERS)
    scoring, levels = typeof(example), typeof(Levels.empty(0, 0))
    response = typeof(
        Response(
            _NO_NUMBERS, _NO_LABELS, read_only([]), np.empty((0, 0)), np.empty(0, bool), example
        )
    )
    signatures = {
        "evaluate": types.UniTuple(number, 2)(response, rows, numbers),
        "error": number(response, count, numbers),
        "prepare_cuts": types.none(response, count[::1], rows, count[:, ::1]),
        "best_cut": types.Tuple((number, count, flag))(response, rows, count, count, number),
        "best_levels": number(response, levels, rows, numbers, count, number, sides),
        "group_levels": number(response, levels, count, number, sides),
        "pair_score": types.Tuple((number, flag))(scoring, numbers, numbers),
    }
    return {name: Slot(name, signature) for name, signature in signatures.items()}


_SLOTS = _slots()
evaluate = _SLOTS["evaluate"].call
error = _SLOTS["error"].call
prepare_cuts = _SLOTS["prepare_cuts"].call
best_cut = _SLOTS["best_cut"].call
best_levels = _SLOTS["best_levels"].call
group_levels = _SLOTS["group_levels"].call
pair_score = _SLOTS["pair_score"].call
