"""Rows as points, in coordinates where the chosen distance is Euclidean."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Floats, Table, as_frame, as_matrix
from statmine._core.errors import InputError, listing
from statmine._core.memory import check_fits
from statmine._core.observed import check_squarable
from statmine._core.options import check_choice
from statmine._distances.reading import refuse_distances, same_columns


@dataclass(frozen=True, eq=False)
class Space:
    """The complete rows of the data, and of the rows to judge, which by default are the same."""

    reference: Floats
    judged: Floats
    index: pd.Index
    complete: Flags  # for each row of `index`
    columns: pd.Index
    centre: Floats
    back: Floats  # takes coordinates to the data's units

    @classmethod
    def of(cls, data: Table, newdata: Table | None, metric: str) -> Self:
        check_choice(metric, "metric", ("euclidean", "standardised", "mahalanobis"))
        table = as_frame(data)
        refuse_distances(data, table)
        values, complete = _complete_rows(table)
        if len(values) < 2 or not values.size:
            raise InputError("`data` needs a column, and 2 or more rows with no missing value.")
        centre = np.median(values, axis=0)
        forward, back = _axes(values, metric, table.columns)
        judged = reference = (values - centre) @ forward
        if newdata is not None:
            table = same_columns(as_frame(newdata, "`newdata`"), table.columns)
            values, complete = _complete_rows(table)
            if not len(values):
                raise InputError("`newdata` has no row without a missing value.")
            judged = (values - centre) @ forward
        return cls(reference, judged, table.index, complete, table.columns, centre, back)

    def by_row(self, scores: Floats) -> Floats:
        """The judged points' scores, with NaN for the incomplete rows."""
        spread = np.full(len(self.index), np.nan)
        spread[self.complete] = scores
        return spread

    def described(self, points: Floats) -> pd.DataFrame:
        return pd.DataFrame(points @ self.back + self.centre, columns=self.columns)


def _complete_rows(table: pd.DataFrame) -> tuple[Floats, Flags]:
    values = as_matrix(table, allow_missing=True).reshape(table.shape)
    check_squarable(values, table.columns)
    complete = ~np.isnan(values).any(axis=1)
    return values[complete], complete


def _axes(values: Floats, metric: str, columns: pd.Index) -> tuple[Floats, Floats]:
    """The matrix that takes centred rows to coordinates, and its inverse."""
    check_fits(32 * len(columns) ** 2, f"The axes of {len(columns):,} columns", "Give fewer.")
    if metric == "euclidean":
        return np.eye(len(columns)), np.eye(len(columns))
    if (constant := np.ptp(values, axis=0) == 0).any():
        raise InputError(f"{listing(columns[constant])} cannot be scaled, being constant. Drop it.")
    spreads = values.std(axis=0, ddof=1)
    if metric == "standardised":
        return np.diag(1 / spreads), np.diag(spreads)
    variances, vectors = np.linalg.eigh(np.atleast_2d(np.corrcoef(values.T)))
    if variances[0] < 1e-12:
        raise InputError("The columns are collinear, so 'mahalanobis' is undefined. Drop one.")
    roots = np.sqrt(variances)
    return vectors / roots / spreads[:, None], (vectors * roots).T * spreads
