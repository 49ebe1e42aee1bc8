"""R's ``dist`` object."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Integers, Table
from statmine._core.options import check_number
from statmine._core.printing import format_numbers, matrix_text
from statmine._core.result import Result, frozen
from statmine._distances.matrices import read_matrix
from statmine._distances.triangle import check_memory, empty_triangle, pairs_before

_MOST_SHOWN = 12


@frozen
class Dissimilarity(Result):
    """`condensed` holds each pair once, in the order of R's ``dist`` and SciPy's ``pdist``.

    NumPy and SciPy see that vector, so ``scipy.cluster.hierarchy.linkage(d)`` works.
    """

    condensed: Floats
    index: pd.Index
    metric: str = "unspecified"
    types: pd.Series | None = None

    @classmethod
    def from_matrix(cls, matrix: Table) -> Self:
        """Your own dissimilarities, square, triangular or condensed: R's ``as.dist``.

        >>> Dissimilarity.from_matrix([[0, 2], [2, 0]]).condensed
        array([2.])
        """
        return cls(*read_matrix(matrix, "`matrix`"))

    def __len__(self) -> int:
        return len(self.index)

    @property
    def n_obs(self) -> int:
        return len(self.index)

    def __pow__(self, power: float) -> Self:
        """``d ** 2`` and ``d ** 0.5`` keep the labels, as do ``d * 2`` and ``d / 2``."""
        return replace(
            self, condensed=self.condensed ** check_number(power, "power", 0, strict=True)
        )

    def __mul__(self, factor: float) -> Self:
        return replace(self, condensed=self.condensed * check_number(factor, "factor", 0))

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Self:
        return replace(
            self, condensed=self.condensed / check_number(divisor, "divisor", 0, strict=True)
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.condensed, dtype, copy=copy)

    def take(self, rows: Integers) -> Self:
        """The dissimilarities among the rows at these positions."""
        rows = np.arange(len(self))[rows]
        n = len(rows)
        pairs = empty_triangle(n)
        for i in range(n - 1):
            pairs[pairs_before(i, n) : pairs_before(i + 1, n)] = self.between(
                rows[i], rows[i + 1 :]
            )
        return replace(self, condensed=pairs, index=self.index[rows])

    def between(self, rows: Any, others: Any) -> Floats:
        """The dissimilarities of two arrays of positions, which are broadcast together."""
        low, high = np.minimum(rows, others), np.maximum(rows, others)
        values = self.condensed[pairs_before(low, len(self)) + high - low - 1]
        return np.where(low == high, 0, values)

    def onward(self, start: int, stop: int) -> Floats:
        """Rows `start` to `stop` against every row from `start` on."""
        return self.between(np.arange(start, stop)[:, None], np.arange(start, len(self)))

    def square(self) -> Floats:
        from scipy.spatial.distance import squareform

        check_memory(len(self) ** 2, len(self))
        return squareform(self.condensed, checks=False)

    def to_frame(self) -> pd.DataFrame:
        """The square matrix: R's ``as.matrix``."""
        return pd.DataFrame(self.square(), self.index, self.index, copy=False)

    def _corner(self) -> pd.DataFrame:
        return self.take(np.arange(min(len(self), _MOST_SHOWN))).to_frame()

    def _about(self) -> str:
        types = "" if self.types is None else f" ;  Types = {', '.join(self.types)}"
        shown = f" (the first {_MOST_SHOWN} are shown)" if len(self) > _MOST_SHOWN else ""
        return f"Metric :  {self.metric}{types}\nNumber of objects : {len(self)}{shown}"

    def _display(self) -> list[str | pd.DataFrame]:
        return [self._corner(), *self._about().splitlines()]

    def _text(self) -> str:
        corner = self._corner()
        cells = np.full(corner.shape, "", object)
        below = np.tril_indices(len(corner), -1)
        cells[below] = format_numbers(corner.to_numpy()[below])
        table = matrix_text(cells[1:, :-1].T.tolist(), corner.index[1:], corner.index[:-1])
        return f"Dissimilarities :\n{table}\n\n{self._about()}"
