"""The result that every method gives."""

from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Floats
from statmine._core.plotting import axes_or_new, literal
from statmine._core.printing import format_number, frame_text
from statmine._core.result import Result, frozen

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN, _NAMED = 10, 3


@frozen
class Outliers(Result):
    """A score for each row, and whether it is an outlier. A row with no score is not one.

    `measure` says what the scores are, and `details` holds what is particular to the method.
    """

    method: str
    measure: str
    scores: pd.Series
    is_outlier: pd.Series
    threshold: float
    details: pd.DataFrame

    @classmethod
    def of(
        cls,
        words: tuple[str, str],
        index: pd.Index,
        scores: Floats,
        threshold: float,
        details: pd.DataFrame,
        flags: Flags | None = None,
    ) -> Self:
        """Without `flags`, the outliers are the rows that score above `threshold`."""
        flagged = pd.Series(scores > threshold if flags is None else flags, index, name="outlier")
        return cls(*words, pd.Series(scores, index, name="score"), flagged, threshold, details)

    @property
    def n_obs(self) -> int:
        """The number of rows that have a score."""
        return int(self.scores.count())

    @property
    def rows(self) -> pd.Index:
        """The labels of the outliers, from the highest score down."""
        return self.scores.index[self._ranked()]

    def to_frame(self) -> pd.DataFrame:
        return self.scores.to_frame().assign(outlier=self.is_outlier.to_numpy())

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The scores by position, with the worst outliers named. Infinite ones are at the top."""
        ax, scores, ranked = axes_or_new(ax), self.scores.to_numpy(), self._ranked()
        top = 1.1 * scores[np.isfinite(scores)].max(initial=self.threshold)
        heights = np.minimum(scores, top or 1)
        ax.plot(heights, ".", color="0.55")
        ax.plot(ranked, heights[ranked], "o", color="C3", markersize=5)
        ax.axhline(self.threshold, linestyle=":", color="0.3")
        for at in ranked[:_NAMED]:
            name = literal(self.scores.index[at])
            ax.annotate(name, (at, heights[at]), (-5, 0), textcoords="offset points", ha="right")
        ax.set(xlabel="Row", ylabel=self.measure, title=self.method)
        return ax

    def _ranked(self) -> np.ndarray:
        flagged = np.flatnonzero(self.is_outlier)
        return flagged[np.argsort(-self.scores.to_numpy()[flagged], kind="stable")]

    def _title(self) -> str:
        return (
            f"{self.method}: {self.is_outlier.sum():,} outlier(s) in {self.n_obs:,} rows, "
            f"threshold {format_number(self.threshold, 4)}"
        )

    def _worst(self) -> pd.DataFrame:
        return self.scores.iloc[self._ranked()[:_SHOWN]].to_frame(self.measure)

    def _notes(self) -> list[str]:
        unscored = len(self.scores) - self.n_obs
        return [f"({unscored:,} row(s) have no score)"] if unscored else []

    def _text(self) -> str:
        table = [] if (worst := self._worst()).empty else [frame_text(worst, 4)]
        return "\n".join([self._title(), *table, *self._notes()])

    def _display(self) -> list[str | pd.DataFrame]:
        return [self._title(), self._worst()]
