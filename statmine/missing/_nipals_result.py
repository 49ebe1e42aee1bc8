"""The result of `nipals`."""

from typing import TYPE_CHECKING

import pandas as pd

from statmine._core.heat_map import heat_map
from statmine._core.printing import frame_text
from statmine._core.result import Convergence, Result, frozen

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class Nipals(Result):
    """The standardised data are approximately ``scores @ diag(eig) @ loadings.T``.

    As in R, `eig` holds singular values, each column of `scores` and `loadings` has length 1, and
    `r2` is the share of the observed sum of squares that each component adds. `undetermined` marks
    the rows with too few values for their scores, whose `fitted` gaps can be far off.
    """

    eig: pd.Series
    scores: pd.DataFrame
    loadings: pd.DataFrame
    r2: pd.Series
    center: pd.Series
    scale: pd.Series
    convergence: tuple[Convergence, ...]
    n_missing: int
    undetermined: pd.Series

    @property
    def ncomp(self) -> int:
        return len(self.eig)

    @property
    def iter(self) -> pd.Series:
        return pd.Series([record.iterations for record in self.convergence], self.eig.index)

    @property
    def converged(self) -> pd.Series:
        return pd.Series([record.converged for record in self.convergence], self.eig.index)

    @property
    def fitted(self) -> pd.DataFrame:
        """Every cell, observed or not, rebuilt from the components in the data's own units."""
        standard = (self.scores.to_numpy() * self.eig.to_numpy()) @ self.loadings.to_numpy().T
        values = standard * self.scale.to_numpy() + self.center.to_numpy()
        return pd.DataFrame(values, self.scores.index, self.loadings.index, copy=False)

    def to_frame(self) -> pd.DataFrame:
        """A row per component."""
        columns = {"eig": self.eig, "r2": self.r2, "cumulative_r2": self.r2.cumsum()}
        return pd.DataFrame(columns).assign(iter=self.iter, converged=self.converged)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """A heat map of the loadings."""
        return heat_map(self.loadings, "Loading", ax)

    def _title(self) -> str:
        shape = f"{len(self.scores):,} rows and {len(self.loadings):,} columns"
        return f"NIPALS components of {shape}, with {self.n_missing:,} missing values"

    def _notes(self) -> list[str]:
        notes = []
        if not self.converged.all():
            notes.append(f"Not converged: {' '.join(self.eig.index[~self.converged])}")
        if count := int(self.undetermined.sum()):
            notes.append(f"{count:,} row(s) have too few values for their scores.")
        return notes

    def _display(self) -> list[str | pd.DataFrame]:
        return [self._title(), self.to_frame(), "Loadings", self.loadings]

    def _text(self) -> str:
        table = frame_text(self.to_frame().drop(columns="converged"), 4)
        components, loadings = (
            "\n".join([table, *self._notes()]),
            frame_text(self.loadings.round(4)),
        )
        return f"{self._title()}\n\n{components}\n\nLoadings:\n{loadings}"
