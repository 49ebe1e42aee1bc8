"""Confidence and prediction regions of a compositional regression."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table, check_same_rows
from statmine._core.printing import frame_text
from statmine._core.result import Result, frozen
from statmine._model.simplex import helmert_coordinates
from statmine.compositions._mcd import Scatter
from statmine.compositions._moments import centred_covariance
from statmine.compositions._overlays import draw_ellipses
from statmine.compositions._parts import Rows, log_parts

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class Regions(Result):
    """For each row, the compositions within a Mahalanobis distance `radii` of its `centers`."""

    centers: pd.DataFrame
    radii: pd.Series
    interval: str
    level: float
    _logs: Floats
    _covariance: Floats  # in R's isometric coordinates

    @property
    def var(self) -> pd.DataFrame:
        """The residuals' covariance of centred log-ratios, which gives the regions their shape."""
        parts = self.centers.columns
        return pd.DataFrame(centred_covariance(self._covariance), parts, parts)

    def contains(self, x: Table) -> pd.Series:
        """Whether each row of `x`, or the one composition `x`, lies in its row's region."""
        centers, radii = self.centers, self.radii
        logs = log_parts(x).aligned(centers.columns, "the fit")
        if not logs.single:
            check_same_rows(logs.rows, "`x`", centers, "`newdata`")
        gaps = helmert_coordinates(logs.values - self._logs)
        squares = Scatter(np.zeros(gaps.shape[1]), self._covariance).squared_distances(gaps)
        return (radii**2 >= squares).astype("boolean").mask(radii.isna()).rename("inside")

    def plot_ternary(self, ax: Any = None, **style: Any) -> "Axes":
        """The regions' outlines on a diagram from `ternary`, which may show three of many parts."""
        centers = replace(Rows.read(self.centers, "The fit"), values=self._logs)
        covariance = centred_covariance(self._covariance)
        return draw_ellipses(centers, covariance, self.radii.to_numpy(), ax, style)

    def to_frame(self) -> pd.DataFrame:
        """Each region's centre and radius."""
        return pd.concat([self.centers, self.radii], axis="columns", sort=False)

    def _text(self) -> str:
        return f"{100 * self.level:g}% {self.interval} regions\n\n{frame_text(self.to_frame(), 4)}"
