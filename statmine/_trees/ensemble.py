"""All that a fitted ensemble of trees holds, and how its trees' answers are combined."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Floats, Integers
from statmine._core.progress import progress
from statmine._core.threads import map_threads, spans
from statmine._model.predictors import Predictor
from statmine._trees.engine.layout import Sides
from statmine._trees.methods.base import Method
from statmine._trees.methods.classes import ClassMethod

_ROWS_PER_TASK = 2**11  # a multiple of 8, as `in_bag` is packed


class Trees(Protocol):
    """One or a few trees. A classification tree's value is its class, from 1."""

    @property
    def values(self) -> Floats: ...

    def __len__(self) -> int: ...

    def leaves(self, x: Floats, trees: Integers, rows: Integers) -> Integers:
        """For each pair of a tree and a row of the data, the position of its value."""

    def split_variables(self, tree: int) -> Integers:
        """The variable of each split that a row might follow in a tree."""


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that an ensemble was grown on."""

    index: pd.Index
    kept: Flags  # for each row of the data, whether it was used
    y: Floats  # a class is its code, from 0
    x: Floats | None  # (variables, rows); a file does not hold it


@dataclass(frozen=True, eq=False)
class Ensemble:
    formula: str
    method: Method
    settings: dict[str, Any]  # for printing
    predictors: tuple[Predictor, ...]
    sample: Sample
    groups: Sequence[Trees]
    in_bag: Sides  # (trees, rows), as packed bits
    gains: Floats  # each variable's fall in impurity, per tree
    out_of_bag: Floats  # what `combined` gives for the training rows, from trees without them
    out_of_bag_classes: (
        Integers  # the class chosen for each of those rows, or -1; empty for numbers
    )

    @property
    def classes(self) -> int:
        """How many classes the trees vote on, or 0 if their values are averaged."""
        return len(self.method.classes) if isinstance(self.method, ClassMethod) else 0

    @property
    def names(self) -> list[str]:
        return [predictor.name for predictor in self.predictors]

    def with_out_of_bag(self, x: Floats) -> Self:
        combined = self.combined(x, out_of_bag=True)
        chosen = winners(combined) if self.classes else np.empty(0, np.int64)
        return replace(self, out_of_bag=combined, out_of_bag_classes=chosen)

    def combined(
        self, x: Floats, *, out_of_bag: bool = False, tables: Sequence[Floats] = ()
    ) -> Floats:
        """Each row's mean value, or its share of the votes for each class. NaN if no tree answers.

        `tables`, one for each group of trees, are averaged in place of their values.
        """
        votes, values = bool(self.classes and not tables), tables or [g.values for g in self.groups]
        width = self.classes if votes else values[0].shape[1]
        means = np.zeros((x.shape[1], width))

        def combine(span: tuple[int, int]) -> None:
            totals, size = means[slice(*span)], span[1] - span[0]
            counts = np.zeros(size)
            for (group, first), table in zip(self.numbered(), values, strict=True):
                if out_of_bag:
                    trees, rows = np.nonzero(self.left_out(first, first + len(group), span))
                else:
                    trees, rows = np.indices((len(group), size)).reshape(2, -1)
                add_answers(totals, rows, table[group.leaves(x, trees, rows + span[0])], votes)
                counts += np.bincount(rows, minlength=size)
            totals /= np.where(counts, counts, np.nan)[:, None]
            advance(size)

        with progress(len(means), "Predicting") as advance:
            map_threads(combine, spans(len(means), _ROWS_PER_TASK))
        return means

    def numbered(self) -> Iterator[tuple[Trees, int]]:
        """Each group, with the number of its first tree."""
        first = 0
        for group in self.groups:
            yield group, first
            first += len(group)

    def left_out(self, first: int, stop: int, span: tuple[int, int] | None = None) -> Flags:
        """Whether each of a range of trees was grown without each training row of `span`."""
        start, end = span or (0, len(self.sample.y))
        bits = self.in_bag[first:stop, start // 8 : (end + 7) // 8]
        return np.unpackbits(~bits, axis=1, count=end - start).view(bool)

    def losses(self, y: Floats, answers: Floats) -> Floats:
        """Each row's squared error; or whether its class, from 1, is the wrong one."""
        if self.classes:
            return (answers[:, 0] != y[:, 0] + 1).astype(float)
        return np.square(answers - y).sum(axis=1)


def add_answers(totals: Floats, rows: Integers, answers: Floats, votes: bool) -> None:
    """Add each answer to its row's totals, in order, so that threads never change the rounding."""
    if votes:
        cells = rows * totals.shape[1] + answers[:, 0].astype(np.intp) - 1
        np.add.at(totals.reshape(-1), cells, 1.0)
    else:
        for column in range(totals.shape[1]):
            totals[:, column] += np.bincount(rows, answers[:, column], len(totals))


def winners(shares: Floats) -> Integers:
    """Each row's most voted class, the first on a tie, or -1 if there are no votes."""
    return np.where(np.isnan(shares[:, 0]), -1, shares.argmax(axis=1))
