"""The result of `fa` and `principal`."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from statmine._core.columns import Floats, Table, as_frame, select_columns
from statmine._core.errors import InputError
from statmine._core.heat_map import heat_map
from statmine._core.printing import format_number, matrix_text
from statmine._core.result import Convergence, Result, frozen
from statmine.factor._input import pearson
from statmine.factor._rotate import explained_variances
from statmine.factor._scaling import Scaling
from statmine.factor._scores import regression_weights

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class FactorAnalysis(Result):
    """`loadings` is the pattern, `phi` the factors' correlations, and `weights` give the scores."""

    loadings: pd.DataFrame
    phi: pd.DataFrame
    weights: pd.DataFrame
    correlations: pd.DataFrame
    eigenvalues: Floats
    method: str
    rotation: str
    n_obs: float | None
    chisq: float
    convergence: Convergence
    notes: tuple[str, ...]
    _source: str
    _scaling: Scaling | None
    _scores: pd.DataFrame | None
    _searched: Floats | None = None  # the uniquenesses that gave the loadings
    _is_factanal: bool = False
    _scoring: str = "regression"

    @property
    def structure(self) -> pd.DataFrame:
        """The correlation of each variable with each factor."""
        return self.loadings @ self.phi

    @property
    def communalities(self) -> pd.Series:
        return (self.structure * self.loadings).sum(axis=1)

    @property
    def uniquenesses(self) -> pd.Series:
        if self._is_factanal:
            return pd.Series(self._searched, self.loadings.index)
        return 1 - self.communalities

    @property
    def values(self) -> Floats:
        """psych's ``$values``: for factors, the eigenvalues with communalities on the diagonal."""
        if self.method == "principal":
            return self.eigenvalues
        unique = self._searched if self.method == "pa" else 1 - self.communalities
        reduced = self.correlations.to_numpy() - np.diag(np.asarray(unique))
        return np.linalg.eigvalsh(reduced)[::-1].astype(float)

    @property
    def variance(self) -> pd.DataFrame:
        """The variance that each factor accounts for."""
        sums = explained_variances(self.loadings.to_numpy(), self.phi.to_numpy())
        shares = sums / len(self.loadings)
        rows = ["SS loadings", "Proportion Var", "Cumulative Var"]
        return pd.DataFrame([sums, shares, shares.cumsum()], rows, self.phi.columns)

    @property
    def df(self) -> int:
        n_variables, size = self.loadings.shape
        return ((n_variables - size) ** 2 - n_variables - size) // 2

    @property
    def p_value(self) -> float:
        """Of the test that this many factors suffice, whose statistic is `chisq`."""
        return float(chdtrc(self.df, self.chisq)) if self.df > 0 else math.nan

    @property
    def scores(self) -> pd.DataFrame:
        """The scores of the data; NaN for a row with a missing value."""
        if self._scores is None:
            raise InputError("This fit saw only correlations. For scores, call `.predict(data)`.")
        return self._scores

    def predict(self, newdata: Table) -> pd.DataFrame:
        """Scores of any rows, standardised as the fitted data were, or else by themselves."""
        frame = select_columns(as_frame(newdata, "`newdata`"), self.loadings.index, "`newdata`")
        standard = (self._scaling or Scaling.of(frame)).apply(frame)
        weights = self.weights.to_numpy()
        is_latent = self._source in {"polychoric", "mixed"}
        is_regression = self._scoring == "regression" and self.method != "principal"
        if self._scaling is None and is_latent and is_regression:
            # The fit has not seen the Pearson correlations of the values that it is to score.
            observed = pearson(pd.DataFrame(standard))
            weights = regression_weights(self.loadings.to_numpy(), self.phi.to_numpy(), observed)[0]
        return pd.DataFrame(standard @ weights, frame.index, self.phi.columns)

    def to_frame(self) -> pd.DataFrame:
        """A row per variable: its loadings, communality `h2` and uniqueness `u2`."""
        return self.loadings.assign(h2=self.communalities, u2=self.uniquenesses)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """A heat map of the loadings."""
        return heat_map(self.loadings, "Loading", ax)

    def _sections(self) -> list[str | pd.DataFrame]:
        title = f"Factor Analysis using method = {self.method}"
        title = "Principal Components Analysis" if self.method == "principal" else title
        sections = [
            f"{title} ({self._source} correlations, rotation {self.rotation})",
            "Standardized loadings (pattern matrix)",
            self.to_frame(),
            self.variance,
        ]
        if self.rotation in {"promax", "oblimin"}:
            sections += ["With factor correlations of", self.phi]
        if not np.isnan(self.p_value):
            sections.append(
                f"Likelihood Chi Square = {self.chisq:.2f} with {self.df} df, "
                f"p = {format_number(self.p_value, 2)}, n = {self.n_obs:.10g}"
            )
        return [*sections, *self.notes]

    def _display(self) -> list[str | pd.DataFrame]:
        return [part if isinstance(part, str) else part.round(2) for part in self._sections()]

    def _text(self) -> str:
        parts = [x if isinstance(x, str) else f"{two_decimals(x)}\n" for x in self._sections()]
        return "\n".join(parts).rstrip()


def two_decimals(frame: pd.DataFrame) -> str:
    """A table as psych prints it."""
    columns = [[f"{value:z.2f}" for value in column] for column in frame.to_numpy().T]
    return matrix_text(columns, frame.index, frame.columns)
