"""Naive Bayes on numbers and factors."""

from typing import Self

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from statmine._core.columns import Column, Floats, Integers, Table, column_label
from statmine._core.errors import InputError
from statmine._core.observed import check_squarable
from statmine._core.options import check_number
from statmine.classify._base import Classifier, cross_counts, level_codes

_LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2


class NaiveBayes(Classifier):
    """R's ``e1071::naiveBayes``: normal densities for numbers, and proportions for other columns.

    Missing values are left out, in fitting and in predicting. A class with too few values of a
    column for an estimate takes that of all classes together.

    `apriori_` has the classes' counts, and `tables_` a table for each column.

    Parameters
    ----------
    laplace
        What is added to each count.
    threshold, eps
        A probability, density or standard deviation of at most `eps` is replaced by `threshold`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> people = load("ptitanic")
    >>> model = NaiveBayes().fit(people[["sex", "age"]], people["survived"])
    >>> model.predict({"sex": ["female", "male"], "age": [None, 30]}).tolist()
    ['survived', 'died']
    """

    def __init__(self, *, laplace: float = 0.0, threshold: float = 0.001, eps: float = 0.0) -> None:
        self.laplace, self.threshold, self.eps = laplace, threshold, eps

    def fit(self, X: Table, y: Column) -> Self:
        check_number(self.laplace, "laplace", 0)
        check_number(self.threshold, "threshold", 0, strict=True)
        check_number(self.eps, "eps", 0)
        values, labels = self._learn(X, y)
        self.apriori_ = pd.Series(np.bincount(labels), self.classes_)
        self._tables = [
            _moments(column, labels, len(self.classes_), item.name)
            if item.levels is None
            else self._proportions(column, labels, len(item.levels))
            for item, column in zip(self._predictors, values, strict=True)
        ]
        return self

    @property
    def tables_(self) -> dict[str, pd.DataFrame]:
        """For each column, its levels' probabilities, or its mean and deviation, in each class."""
        return {
            item.name: pd.DataFrame(
                table, self.classes_, list(("mean", "sd") if item.levels is None else item.levels)
            )
            for item, table in zip(self._predictors, self._tables, strict=True)
        }

    def predict_joint_log_proba(self, X: Table) -> Floats:
        """The logarithm of each class's prior times the row's likelihood in it."""
        values = self._encode(X)
        prior = self.apriori_.to_numpy() / self.apriori_.sum()
        joint = np.repeat(np.log(prior)[:, None], values.shape[1], axis=1)
        for item, table, column in zip(self._predictors, self._tables, values, strict=True):
            if item.levels is None:
                joint += self._log_densities(column, table[:, :1], table[:, 1:])
            else:
                logs = np.log(np.where(table <= self.eps, self.threshold, table))
                joint += np.insert(logs, 0, 0.0, axis=1).take(level_codes(column), axis=1)
        return joint.T

    def predict_log_proba(self, X: Table) -> Floats:
        return log_softmax(self.predict_joint_log_proba(X), axis=1)

    def predict_proba(self, X: Table) -> Floats:
        return np.exp(self.predict_log_proba(X))

    def _proportions(self, column: Floats, labels: Integers, n_levels: int) -> Floats:
        table = cross_counts(level_codes(column), n_levels + 1, labels, len(self.classes_))
        counts = table[1:].T + float(self.laplace)
        counts[~counts.any(axis=1)] = counts.sum(axis=0) if counts.any() else 1
        return counts / counts.sum(axis=1, keepdims=True)

    def _log_densities(self, column: Floats, means: Floats, spreads: Floats) -> Floats:
        spreads = np.where(spreads <= self.eps, self.threshold, spreads)
        with np.errstate(over="ignore", divide="ignore"):
            logs = np.square((column - means) / spreads)
            logs *= -0.5
            logs -= np.log(spreads) + _LOG_ROOT_TWO_PI
            logs[logs <= np.log(self.eps)] = np.log(self.threshold)
        logs[np.isnan(logs)] = 0
        return logs


def _moments(column: Floats, labels: Integers, n_classes: int, name: str) -> Floats:
    """Each class's mean and standard deviation."""
    if np.isinf(column).any():
        raise InputError(f"{column_label(name)} has infinite values. Correct or drop them.")
    check_squarable(column, [name])
    known = ~np.isnan(column)
    column, labels, origins = column[known], labels[known], np.zeros(n_classes)
    origins[labels] = column  # measured from one of their own, equal values deviate by exactly 0
    shifted, sizes = column - origins[labels], np.bincount(labels, minlength=n_classes)
    with np.errstate(divide="ignore", invalid="ignore"):
        means = np.bincount(labels, shifted, n_classes) / sizes
        squares = np.bincount(labels, (shifted - means[labels]) ** 2, n_classes)
        table = np.column_stack([origins + means, np.sqrt(squares / np.maximum(sizes - 1, 0))])
    if n_classes > 1 and (sizes < 2).any():
        return np.where(np.isnan(table), _moments(column, 0 * labels, 1, name), table)
    return table
