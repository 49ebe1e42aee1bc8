"""How the classifiers read their tables."""

import numpy as np
from sklearn.base import ClassifierMixin

from statmine._core.columns import Column, Floats, Integers, Table
from statmine._model.estimator import TableEstimator, class_codes
from statmine._model.predictors import learn_columns


class Classifier(ClassifierMixin, TableEstimator):
    """Columns become rows of numbers, in which levels count from 1 and NaN is missing."""

    def predict(self, X: Table) -> np.ndarray:
        """The most probable class of each row; of several, the first."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _learn(self, X: Table, y: Column) -> tuple[Floats, Integers]:
        table = self._table(X, reset=True)
        self.classes_, labels = class_codes(y, X, len(table))
        self._predictors, values = learn_columns(table)
        return values, labels

    def _encode(self, X: Table) -> Floats:
        table = self._table(X, reset=False)
        return np.array([item.encode(table[item.name]) for item in self._predictors])


def cross_counts(groups: Integers, n_groups: int, labels: Integers, n_classes: int) -> Integers:
    """A row for each group, and a column for each class."""
    cells = np.bincount(groups * n_classes + labels, minlength=n_groups * n_classes)
    return cells.reshape(n_groups, n_classes)


def level_codes(values: Floats) -> Integers:
    """A factor's numbers as positions, with 0 for a missing value."""
    return np.fmax(values, 0).astype(np.intp)
