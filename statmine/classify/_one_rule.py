"""Holte's 1R: the best rules on a single column."""

from typing import Any, Self

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Integers, Table
from statmine._core.compiled import kernel
from statmine._core.options import check_integer
from statmine._core.threads import map_threads
from statmine._model.predictors import Predictor
from statmine._trees.conditions import Condition, Cut
from statmine._trees.engine.layout import cut_between
from statmine.classify._base import Classifier, cross_counts, level_codes

_DIGITS = 7


class OneR(Classifier):
    """Predict each value's commonest class, in the column where that makes the fewest errors.

    A missing value is a value of its own, and one that no training row had gets the commonest class
    of all. Ties go to the first column and the first class.

    `attribute_` is the chosen column, `rules_` its rules, and `errors_` each column's errors.

    Parameters
    ----------
    minbucket
        Numbers are cut into intervals, each but the last with this many rows of its commonest
        class.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> iris = load("iris")
    >>> OneR().fit(iris.drop(columns="Species"), iris["Species"]).rules_
                              rule  prediction   n  errors
    0          Petal.Length < 2.45      setosa  50       0
    1  2.45 <= Petal.Length < 4.75  versicolor  45       1
    2         Petal.Length >= 4.75   virginica  55       6
    """

    def __init__(self, *, minbucket: int = 6) -> None:
        self.minbucket = minbucket

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # one column cannot always separate three classes
        return tags

    def fit(self, X: Table, y: Column) -> Self:
        minbucket = check_integer(self.minbucket, "minbucket", 1)
        values, labels = self._learn(X, y)
        n_classes = len(self.classes_)

        def tabulate(at: int) -> tuple[Floats | None, Integers]:
            if (levels := self._predictors[at].levels) is not None:
                cuts, size = None, len(levels) + 1
            else:
                order = np.argsort(values[at])[: np.count_nonzero(~np.isnan(values[at]))]
                cuts = _holte_cuts(values[at][order], labels[order], n_classes, minbucket)
                size = cuts.shape[1] + 2
            return cuts, cross_counts(_groups(values[at], cuts), size, labels, n_classes)

        tables = map_threads(tabulate, range(len(values)))
        errors = [len(labels) - counts.max(axis=1).sum() for _, counts in tables]
        self.errors_ = pd.Series(errors, self._names(), name="errors")
        best = int(np.argmin(errors))
        self._chosen, (self._cuts, self._counts) = self._predictors[best], tables[best]
        self.attribute_ = self._chosen.name
        self.rules_ = self._rule_table()
        return self

    def predict_proba(self, X: Table) -> Floats:
        """The shares of the classes among the training rows that the same rule covers."""
        column = self._table(X, reset=False)[self.attribute_]
        counts = self._counts
        counts = np.where(counts.any(axis=1, keepdims=True), counts, counts.sum(axis=0))
        shares = counts / counts.sum(axis=1, keepdims=True)
        return shares[_groups(self._chosen.encode(column), self._cuts)]

    def _rule_table(self) -> pd.DataFrame:
        counts = np.roll(self._counts, -1, axis=0)
        columns = {
            "rule": [*_conditions(self._chosen, self._cuts), f"{self.attribute_} is missing"],
            "prediction": self.classes_[counts.argmax(axis=1)],
            "n": counts.sum(axis=1),
            "errors": counts.sum(axis=1) - counts.max(axis=1),
        }
        return pd.DataFrame(columns)[counts.any(axis=1)].reset_index(drop=True)


def _groups(values: Floats, cuts: Floats | None) -> Integers:
    """Each value's level or interval, from 1, and 0 if it is missing."""
    if cuts is None:
        return level_codes(values)
    return np.where(np.isnan(values), 0, 1 + np.searchsorted(cuts[0], values, side="right"))


def _conditions(predictor: Predictor, cuts: Any) -> list[str]:
    name = predictor.name
    if predictor.levels is not None:
        return [Condition(name, (level,)).text(_DIGITS) for level in predictor.levels]
    cuts = [Cut(value, margin, predictor.time) for value, margin in cuts.T.tolist()]
    if not cuts:
        return [f"{name} is known"]
    limits = zip([None, *cuts], [*cuts, None], strict=True)
    return [Condition(name, low=low, high=high).text(_DIGITS) for low, high in limits]


@kernel
def _holte_cuts(values: Floats, labels: Integers, n_classes: int, minbucket: int) -> Floats:
    """An interval of the sorted values ends once it is full and the next has another class.

    Neighbours with the same commonest class are then joined. Returns a row of cuts, and a row of
    their margins.
    """
    cuts, counts = np.empty((2, len(values))), np.zeros(n_classes, np.int64)
    made, start, previous, leader = 0, 0, -1, 0
    for i in range(len(values)):
        counts[labels[i]] += 1
        if (counts[labels[i]], -labels[i]) > (counts[leader], -leader):
            leader = labels[i]
        if i + 1 < len(values) and (
            counts[leader] < minbucket or _continues(values, labels, i, leader)
        ):
            continue
        if start and leader != previous:
            cuts[0, made], cuts[1, made] = cut_between(values[start - 1], values[start])
            made += 1
        start, previous = i + 1, leader
        counts[:] = 0
    return cuts[:, :made].copy()


@kernel(inline="always")
def _continues(values: Floats, labels: Integers, i: int, leader: int) -> bool:
    """Whether the next value equals this one, or has only rows of the leading class."""
    following = i + 1
    if values[following] == values[i]:
        return True
    while following < len(values) and values[following] == values[i + 1]:
        if labels[following] != leader:
            return False
        following += 1
    return True
