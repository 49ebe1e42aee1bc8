"""A tree that weighs what a test tells against what it costs."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from statmine._core.columns import (
    Column,
    Factor,
    Flags,
    Floats,
    Integers,
    Table,
    as_factor,
    as_frame,
    as_matrix,
    as_series,
    check_same_rows,
    refuse_missing_rows,
    rows_of,
)
from statmine._core.options import check_choice, check_integer, check_number
from statmine._core.shapes import has_columns
from statmine._model.classes import read_loss
from statmine._model.encoding import match_levels
from statmine._model.estimator import target
from statmine._trees.methods.classes import ClassMethod
from statmine.classify._base import Classifier
from statmine.classify._grow import Limits, Nodes, grow
from statmine.classify._multiway import MultiwayTree
from statmine.classify._prices import Prices, named_columns


class CostSensitiveTree(Classifier):
    """A multiway tree that tests the column with the highest gain / (cost × risk)^`omega`.

    This is Freitas' criterion; with `omega=0`, or no costs, the tree is ID3 with numeric cuts. A
    missing value takes the largest branch. The fitted `MultiwayTree` is `tree_`.

    Parameters
    ----------
    costs, risks
        1 or more, by column. A column without a cost is free.
    groups
        Maps a tuple of columns to the part of their costs that is paid only once.
    omega
        How much costs matter.
    loss
        A row for each true class and a column for each prediction. It weights the classes, and a
        leaf predicts the class of least loss. It needs labels if `classes_` is not in the order of
        the levels.
    prune, confidence
        None, "error" for C4.5's pessimistic estimate at `confidence`, or "cost" to keep only the
        tests that save more loss than they cost.
    minbucket, min_gain, maxdepth
        Limits on a branch's rows, a test's gain and the tree's depth.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> iris = load("iris")
    >>> X, y = iris.drop(columns="Species"), iris["Species"]
    >>> model = CostSensitiveTree(costs={"Petal.Length": 50, "Petal.Width": 1.5}, maxdepth=2)
    >>> model.fit(X, y).tree_.rules()["rule"].tolist()
    ['Petal.Width < 0.8', '0.8 <= Petal.Width < 1.75', 'Petal.Width >= 1.75']
    >>> round(model.average_cost(X, y), 2)
    1.54
    """

    def __init__(
        self,
        *,
        costs: Mapping[str, float] | Column | None = None,
        risks: Mapping[str, float] | Column | None = None,
        groups: Mapping[tuple[str, ...], float] | None = None,
        omega: float = 1.0,
        loss: Table | None = None,
        prune: str | None = None,
        confidence: float = 0.25,
        minbucket: int = 1,
        min_gain: float = 0.0,
        maxdepth: int | None = None,
    ) -> None:
        self.costs, self.risks, self.groups, self.omega = costs, risks, groups, omega
        self.loss, self.prune, self.confidence = loss, prune, confidence
        self.minbucket, self.min_gain, self.maxdepth = minbucket, min_gain, maxdepth

    def fit(self, X: Table, y: Column) -> Self:
        omega = check_number(self.omega, "omega", 0)
        check_choice(self.prune, "prune", (None, "error", "cost"))
        check_number(self.confidence, "confidence", 0, 1, strict=True)
        values, labels = self._learn(X, y)
        limits = Limits(
            check_integer(self.minbucket, "minbucket", 1, 2**31),
            check_number(self.min_gain, "min_gain", 0),
            check_integer(len(labels) if self.maxdepth is None else self.maxdepth, "maxdepth", 0),
        )
        self._prices = prices = Prices.read(self._names(), self.costs, self.risks, self.groups)
        method = self._class_method(y, X, labels)
        loss = np.array(method.loss)
        by_level = np.array([item.levels is not None for item in self._predictors])

        def log_costs(made: Flags) -> Floats:
            return omega * np.log(prices.next_costs(made))

        nodes = grow(values, by_level, labels, loss.sum(axis=1), log_costs, limits)
        self.tree_ = MultiwayTree(self._pruned(nodes, loss), self._predictors, method)
        return self

    def apply(self, X: Table) -> Integers:
        """The node at which each row ends: an inner one if no training row there had its level."""
        values = self._encode(X)
        return self.tree_._nodes.follow(values)

    def predict(self, X: Table) -> np.ndarray:
        """The class of least expected loss."""
        reached = self.apply(X)
        return self.classes_[self.tree_._predictions()[reached]]

    def predict_proba(self, X: Table) -> Floats:
        """The shares of the classes among the training rows of the same node, without weights."""
        reached = self.apply(X)
        counts = self.tree_._nodes.counts[:, : len(self.classes_)]
        return (counts / counts.sum(axis=1, keepdims=True))[reached]

    def case_costs(self, X: Table, y: Column, *, done: Any = ()) -> pd.DataFrame:
        """What each row's `tests` and `errors` cost, and their `total`.

        A row pays once for each test on its path, and once for each group's shared part. `done`
        names the tests already made, or is a logical table that says so row by row.
        """
        index, reached = self._table(X, reset=False).index, self.apply(X)
        paid = self._already_made(done, X, len(index))
        made = self.tree_._nodes.tests_made(self.n_features_in_)[reached] | paid
        tests = self._prices.bill(made) - self._prices.bill(paid)
        column = as_series(y, "`y`")
        check_same_rows(y, "`y`", rows_of(X, len(index)), "`X`")
        refuse_missing_rows(column.isna(), column.index, "`y`", "Drop those rows.")
        actual = match_levels(column, self.classes_, "`y`")
        errors = np.array(self.tree_._method.loss)[actual, self.tree_._predictions()[reached]]
        return pd.DataFrame({"tests": tests, "errors": errors, "total": tests + errors}, index)

    def average_cost(self, X: Table, y: Column, *, done: Any = ()) -> float:
        """The mean total of `case_costs`."""
        return float(self.case_costs(X, y, done=done)["total"].mean())

    def _class_method(self, y: Column, X: Table, labels: Integers) -> ClassMethod:
        """The classes and their losses, in the order of `classes_`."""
        classes, loss = pd.Index(self.classes_), self.loss
        if loss is not None:
            levels = as_factor(target(y, X, len(labels)), "`y`").without_unused().levels
            loss = read_loss(loss, classes, at_least=max(len(classes), 2), rivals=[levels])
        return ClassMethod.of(Factor(labels, classes, ordered=False), np.empty(0), "`y`", loss=loss)

    def _already_made(self, done: Any, X: Table, n_rows: int) -> Flags:
        if not has_columns(done):
            return named_columns(done, "done", self._names())[None]
        table = as_frame(done, "`done`")
        named_columns(table.columns, "done", self._names())
        check_same_rows(rows_of(done, len(table)), "`done`", rows_of(X, n_rows), "`X`")
        return as_matrix(table.reindex(columns=self._names(), fill_value=False)) != 0

    def _pruned(self, nodes: Nodes, loss: Floats) -> Nodes:
        if self.prune is None:
            return nodes
        sizes, losses = nodes.counts.sum(axis=1), nodes.counts @ loss
        if self.prune == "error":
            return nodes.pruned(_pessimistic(nodes.counts, loss, self.confidence), 0 * sizes)
        bills = self._prices.bill(nodes.tests_made(self.n_features_in_))
        earlier = np.append(0, bills[nodes.parents[1:]])
        return nodes.pruned(losses.min(axis=1), sizes * (bills - earlier))


def _pessimistic(counts: Floats, loss: Floats, confidence: float) -> Floats:
    """Each node's loss as a leaf, if its error rate were at the binomial's upper limit.

    The errors beyond those seen cost the mean loss of wrongly making that prediction.
    """
    losses, sizes = counts @ loss, counts.sum(axis=1)
    predicted = losses.argmin(axis=1)
    right = counts[np.arange(len(counts)), predicted]
    rates = np.where(right > 0, betaincinv(sizes - right + 1, right, 1 - confidence), 1)
    unseen = sizes * rates - (sizes - right)
    return losses.min(axis=1) + unseen * (loss.sum(axis=0) / (len(loss) - 1))[predicted]
