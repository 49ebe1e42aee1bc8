"""What statmine's scikit-learn estimators share. Importing this imports scikit-learn."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from statmine._core.columns import (
    Column,
    Factor,
    Integers,
    Table,
    as_factor,
    as_frame,
    as_series,
    check_same_rows,
    check_size,
    plain_array,
    refuse_missing_rows,
    rows_of,
    select_columns,
)
from statmine._core.errors import InputError
from statmine._core.shapes import has_columns

_MOST_CLASSES = 10_000


class TableEstimator(BaseEstimator):
    """An estimator that takes tables with factors and missing values."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _names(self) -> list[str]:
        unnamed = (f"x{i}" for i in range(self.n_features_in_))
        return list(getattr(self, "feature_names_in_", unnamed))

    def _table(self, X: Table, *, reset: bool) -> pd.DataFrame:
        """`X` under the fitted names. As in R, new data may have other columns, in any order."""
        if not reset:
            check_is_fitted(self)
        if has_columns(X):
            X = as_frame(X, "`X`")
            if reset:
                check_size(X, label="`X`")
            names = X.columns.tolist()
            named = all(isinstance(name, str) for name in names)
            if named and reset:
                self.feature_names_in_ = np.array(names, object)
                self.n_features_in_ = X.shape[1]
                return X
            if named and hasattr(self, "feature_names_in_"):
                remedy = "If it is unknown, add it as missing."
                return select_columns(X, self._names(), "`X`", remedy)
            X = X if named else X.set_axis(range(X.shape[1]), axis=1)
        elif isinstance(X, np.ma.MaskedArray):
            X = plain_array(X)
        with _as_input_error():
            X = validate_data(
                self, X, reset=reset, skip_check_array=has_columns(X), ensure_all_finite=False
            )
        return as_frame(X, "`X`").set_axis(self._names(), axis=1)


def target(y: Column, X: Table, n_rows: int) -> pd.Series:
    """`y` as a column with a value for each row of `X`."""
    if y is None:
        raise InputError("This method requires y to be passed, but the target y is None.")
    if isinstance(y, np.ndarray):
        y = plain_array(y)
    with _as_input_error():
        # scikit-learn's reader would drop the order of a categorical's levels.
        typed = isinstance(y, pd.Series | pd.DataFrame | pd.Categorical | pd.Index)
        typed = typed or hasattr(type(y), "to_pandas")
        column = as_series(y if typed else column_or_1d(y, warn=True), "`y`")
    check_same_rows(rows_of(y, len(column)), "`y`", rows_of(X, n_rows), "`X`")
    refuse_missing_rows(column.isna(), column.index, "`y`", "Drop those rows.")
    return column


def class_codes(y: Column, X: Table, n_rows: int) -> tuple[Any, Integers]:
    """The classes that occur, in scikit-learn's order, and each row's position among them."""
    return sorted_classes(as_factor(target(y, X, n_rows), "`y`"))


def sorted_classes(factor: Factor) -> tuple[Any, Integers]:
    """`class_codes` of a response that is already a factor."""
    factor = factor.without_unused()
    classes, places = np.unique(np.asarray(factor.levels), return_inverse=True)
    if (
        classes.dtype.kind == "f"
        and not (np.isfinite(classes) & (classes == classes.round())).all()
    ):
        raise InputError("Unknown label type: `y` is continuous. Cut it into classes first.")
    if len(classes) > _MOST_CLASSES:
        raise InputError(f"`y` has more than {_MOST_CLASSES:,} classes. Group them first.")
    return classes, places[factor.codes]


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error
