"""The base of scikit-learn transformers that change numeric columns and pass the others on."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from statmine._core.columns import Floats, Table, as_frame, as_matrix, kind_of
from statmine._core.shapes import has_columns
from statmine._core.threads import map_threads
from statmine._model.estimator import TableEstimator

_MOST_UNTHREADED = 100_000  # values


class ByColumn(OneToOneFeatureMixin, TransformerMixin, TableEstimator):
    """A table comes back as a DataFrame with its labels, and a matrix as a matrix."""

    def _learn(self, table: pd.DataFrame, learn: Callable[[Floats], Any]) -> dict[str, Any]:
        names = [
            name
            for name, dtype in zip(self._names(), table.dtypes.tolist(), strict=True)
            if dtype.kind in "iuf" or kind_of(table[name]) == "numeric"
        ]
        columns = self._numbers(table, names)
        each = map_threads if columns.size > _MOST_UNTHREADED else map
        return dict(zip(names, each(learn, columns), strict=True))

    def _change(self, X: Table, fitted: str, change: Callable[[Floats, Any], Any]) -> Any:
        """`change` takes a column's numbers and what was learnt of them, and gives a new array."""
        table = self._table(X, reset=False)
        learnt = getattr(self, fitted)
        numbers = zip(learnt, self._numbers(table, list(learnt)), strict=True)
        new = {name: change(values, learnt[name]) for name, values in numbers}
        columns = [new[name] if name in new else table[name].array.copy() for name in self._names()]
        if not has_columns(X):
            return np.array(columns, float).T
        labels = (table if hasattr(self, "feature_names_in_") else as_frame(X)).columns.view()
        if all(isinstance(column, np.ndarray) for column in columns):  # one block is built faster
            return pd.DataFrame(np.array(columns).T, table.index, labels, copy=False)
        changed = pd.DataFrame(dict(enumerate(columns)), table.index, copy=False)
        changed.columns = labels
        return changed

    def _numbers(self, table: pd.DataFrame, names: list[str]) -> Floats:
        """A contiguous row for each of the named columns."""
        chosen = table if len(names) == self.n_features_in_ else table[names]
        return np.ascontiguousarray(as_matrix(chosen, allow_missing=True).T)
