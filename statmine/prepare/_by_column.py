"""The base of scikit-learn transformers that change numeric columns and pass the others on."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from statmine._core.columns import (
    Floats,
    Table,
    as_floats,
    as_frame,
    column_label,
    kind_of,
)
from statmine._core.estimator import TableEstimator
from statmine._core.shapes import has_columns
from statmine._core.threads import map_threads


class ByColumn(OneToOneFeatureMixin, TransformerMixin, TableEstimator):
    """A table comes back as a DataFrame with its labels, and a matrix as a matrix."""

    def _learn(self, table: pd.DataFrame, learn: Callable[[Floats], Any]) -> dict[str, Any]:
        numeric = {name: _numbers(x) for name, x in table.items() if kind_of(x) == "numeric"}
        return dict(zip(numeric, map_threads(learn, numeric.values()), strict=True))

    def _change(self, X: Table, fitted: str, change: Callable[[Floats, Any], Any]) -> Any:
        table = self._table(X, reset=False)
        learnt = getattr(self, fitted)
        columns = {
            name: change(_numbers(x), learnt[name]) if name in learnt else x.array
            for name, x in table.items()
        }
        changed = pd.DataFrame(columns, table.index)
        if not has_columns(X):
            return changed.to_numpy(float, copy=True)
        named = hasattr(self, "feature_names_in_")
        return changed if named else changed.set_axis(as_frame(X).columns, axis=1)


def _numbers(column: pd.Series) -> Floats:
    return as_floats(column, column_label(column.name), allow_missing=True)
