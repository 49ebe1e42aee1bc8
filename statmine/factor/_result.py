"""The result of `fa`, `principal` and `factanal`."""

import math
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table, as_frame, select_columns
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_flags, check_number
from statmine._core.printing import format_number
from statmine._core.result import Convergence, frozen
from statmine.factor import _indices
from statmine.factor._bootstrap import Replicates, intervals
from statmine.factor._input import Correlations
from statmine.factor._path_diagram import path_diagram
from statmine.factor._pearson import pearson
from statmine.factor._report import Report, Sections
from statmine.factor._rotate import explained_variances
from statmine.factor._scaled_test import scaled_statistic
from statmine.factor._scaling import Scaling, as_numbers
from statmine.factor._scores import SCORINGS, component_weights, factor_weights
from statmine.factor._solution import Solution
from statmine.factor._table import LoadingsTable, loadings_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from statmine.stats import HTest


@frozen
class FactorAnalysis(Report):
    """`loadings` is the pattern, `phi` the factors' correlations, and `weights` give the scores.

    `p_value` is that of `test`. `chisq`, `normal_p_value`, `rmsea`, `tli` and `bic` are psych's,
    which assume complete, normal data.
    """

    loadings: pd.DataFrame
    phi: pd.DataFrame
    weights: pd.DataFrame
    method: str
    rotation: str
    n_obs: float | None
    convergence: Convergence
    notes: tuple[str, ...]
    _input: Correlations
    _solution: Solution
    _scoring: str
    _replicates: Replicates | None = None
    _is_factanal: bool = False
    _sort: bool = False
    _cut: float = 0.0

    @property
    def correlations(self) -> pd.DataFrame:
        return self._input.labelled(self._input.matrix)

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
            return pd.Series(self._solution.searched, self._input.variables)
        return self._solution.units**2 - self.communalities

    @property
    def complexity(self) -> pd.Series:
        """Hofmann's index: about how many factors each variable loads on."""
        return pd.Series(_indices.complexity(self.loadings.to_numpy()), self._input.variables)

    @property
    def residuals(self) -> pd.DataFrame:
        """The matrix that was factored, less the model's. The uniquenesses are on its diagonal."""
        loadings = self._solution.loadings
        return self._input.labelled(self._in_units(self._input.matrix - loadings @ loadings.T))

    @property
    def eigenvalues(self) -> Floats:
        """Of the matrix that was factored."""
        return np.linalg.eigvalsh(self._in_units(self._input.matrix))[::-1].astype(float)

    @property
    def values(self) -> Floats:
        """psych's ``$values``: for factors, the eigenvalues with communalities on the diagonal."""
        if self.method == "principal":
            return self.eigenvalues
        solution = self._solution
        unique = solution.searched if self.method == "pa" else 1 - (solution.loadings**2).sum(1)
        reduced = self._in_units(self._input.matrix - np.diag(unique))
        return np.linalg.eigvalsh(reduced)[::-1].astype(float)

    @property
    def variance(self) -> pd.DataFrame:
        """The variance that each factor accounts for."""
        sums = explained_variances(self.loadings.to_numpy(), self.phi.to_numpy())
        shares = sums / (self._solution.units**2).sum()
        rows = ["SS loadings", "Proportion Var", "Cumulative Var"]
        return pd.DataFrame([sums, shares, shares.cumsum()], rows, self.phi.columns)

    def fit_measures(self) -> pd.Series:
        """psych's indices. `rms`, `crms`, `fit` and `fit_off` assume nothing of the data."""
        low, high = self.rmsea_interval()
        return pd.Series(self._indices | {"rmsea_low": low, "rmsea_high": high})

    @property
    def chisq(self) -> float:
        """psych's ``$STATISTIC``: the likelihood ratio, with Bartlett's correction."""
        return self._indices["chisq"]

    @property
    def df(self) -> int:
        return int(self._indices["df"])

    @property
    def normal_p_value(self) -> float:
        """psych's ``$PVAL``, from `chisq`. It is too small with gaps, weights or ordinal items."""
        return self._indices["normal_p_value"]

    @property
    def rmsea(self) -> float:
        return self._indices["rmsea"]

    def rmsea_interval(self, level: float = 0.9) -> tuple[float, float]:
        level = check_number(level, "level", 0, 1, strict=True)
        return _indices.rmsea_interval(self.chisq, self.df, self.n_obs, level)

    @property
    def tli(self) -> float:
        return self._indices["tli"]

    @property
    def bic(self) -> float:
        return self._indices["bic"]

    @property
    def rms(self) -> float:
        """The root mean square of the residual correlations (RMSR)."""
        return self._indices["rms"]

    @property
    def p_value(self) -> float:
        """Of the test that this many factors suffice; NaN where no valid test can be made."""
        return _indices.upper_tail(self._statistic, self.df)

    @property
    def test(self) -> "HTest":
        """The test that this many factors suffice, computed when first wanted.

        From raw data it is a scaled test of the residuals. It is the likelihood ratio for a
        matrix with `n_obs`, and for maximum likelihood on complete, unweighted numbers.
        """
        from statmine.stats import HTest

        return HTest(
            f"{self._test_name} that {len(self.phi)} factor(s) suffice",
            f"{self._input.source} correlations",
            self.p_value,
            n_obs=round(self.n_obs or 0),
            statistics={"X-squared": self._statistic},
            parameters={"df": self.df},
        )

    @property
    def scores(self) -> pd.DataFrame:
        """The scores of the data; NaN for a row that has a missing value or a weight of 0."""
        if (rows := self._input.rows) is None:
            raise InputError("This fit saw only correlations. For scores, call `.predict(data)`.")
        scores = np.full((len(rows.index), len(self.phi)), np.nan)
        scores[rows.kept] = rows.standard @ self.weights.to_numpy()
        return pd.DataFrame(scores, rows.index, self.phi.columns)

    def predict(
        self, newdata: Table, *, method: str | None = None, impute: str = "none"
    ) -> pd.DataFrame:
        """Scores of any rows, standardised as the fitted data were, or else by themselves.

        Parameters
        ----------
        newdata
            A table with the fitted columns.
        method
            Another of `fa`'s `scores` than the fit's own, as in psych's ``factor.scores``.
        impute
            "mean" or "median" fills a gap with that of the fitted data. With "none", a row that
            has one scores NaN.
        """
        check_choice(impute, "impute", ("none", "mean", "median"))
        if method is not None and self.method == "principal":
            raise InputError("Components are exact sums of the variables. Leave `method` out.")
        scoring = self._scoring if method is None else check_choice(method, "method", SCORINGS)
        frame = select_columns(as_frame(newdata, "`newdata`"), self._input.variables, "`newdata`")
        if (rows := self._input.rows) is None:
            scaling, numbers = Scaling.of(frame)
            standard = fitted = scaling.standardise(numbers)
            # The fit has not seen the Pearson correlations of the values that it is to score.
            is_latent = self._input.source in {"polychoric", "mixed"}
            observed = pearson(standard) if is_latent else self._input.matrix
        else:
            standard = rows.scaling.standardise(as_numbers(frame, rows.scaling.levels))
            fitted, observed = rows.standard, self._input.of_scored_values()
        if impute != "none":
            centres = 0 if impute == "mean" else np.nanmedian(fitted, axis=0)
            standard = np.where(np.isnan(standard), centres, standard)
        weights = weights_for(self._solution, scoring, observed, self._is_factanal)[0]
        return pd.DataFrame(standard @ weights, frame.index, self.phi.columns)

    def confint(self, level: float = 0.95) -> pd.DataFrame:
        """Bootstrap percentile intervals of the loadings, and of the factors' correlations."""
        if self._replicates is None:
            raise InputError("Intervals need a bootstrap. Fit with `fa(..., n_iter=1000)`.")
        level = check_number(level, "level", 0, 1, strict=True)
        phi = self.phi if self._solution.rotated.recipe.correlates else None
        return intervals(self._replicates, self.loadings, phi, level)

    def to_frame(self) -> pd.DataFrame:
        """A row per variable: its loadings, communality `h2` and uniqueness `u2`."""
        return self.loadings.assign(h2=self.communalities, u2=self.uniquenesses)

    def table(self, *, sort: bool = True, cut: float = 0.3) -> LoadingsTable:
        """The loadings for a paper, with the items' wording if the data have ``attrs["labels"]``.

        Parameters
        ----------
        sort
            Group the variables by their main factor, largest first, as psych's ``fa.sort`` does.
        cut
            Leave blank the loadings that are smaller than this.
        """
        check_flags(sort=sort)
        beside = {"h2": self.communalities, "u2": self.uniquenesses, "com": self.complexity}
        return loadings_table(self.loadings, beside, self._input.wording, sort=sort, cut=cut)

    def summary(self, *, sort: bool = True, cut: float = 0.3) -> Self:
        """The same fit, to print in full with its loadings as in `table`."""
        check_flags(sort=sort)
        return replace(self, _sort=sort, _cut=check_number(cut, "cut", 0))

    def plot(self, ax: "Axes | None" = None, *, sort: bool = False, cut: float = 0.0) -> "Axes":
        """A heat map of the loadings. `sort` and `cut` are as in `table`."""
        check_flags(sort=sort)
        return self.table(sort=sort, cut=cut).plot(ax)

    def diagram(self, ax: "Axes | None" = None, *, cut: float = 0.3, simple: bool = True) -> "Axes":
        """A path diagram of the figures above `cut`; if `simple`, of each item's largest alone."""
        check_flags(simple=simple)
        wording = self._input.wording
        return path_diagram(
            self.loadings, phi=self.phi, cut=cut, simple=simple, labels=wording, ax=ax
        )

    @cached_property
    def _indices(self) -> dict[str, float]:
        return _indices.indices(self._input, self._solution.loadings, self._solution.objective)

    @property
    def _is_scaled(self) -> bool:
        is_likelihood = self.method == "ml" and self._input.is_plain
        return self._input.rows is not None and not is_likelihood

    @property
    def _test_name(self) -> str:
        return "Scaled test" if self._is_scaled else "Likelihood-ratio test"

    @cached_property
    def _statistic(self) -> float:
        if self.method == "principal" or self.df <= 0:
            return math.nan
        if self._is_scaled and (rows := self._input.rows) is not None:
            return scaled_statistic(rows, self._solution.loadings, self.df)
        return self.chisq if self._input.is_plain else math.nan

    def _in_units(self, matrix: Floats) -> Floats:
        return matrix * self._solution.units * self._solution.units[:, None]

    def _sections(self) -> Sections:
        title = f"Factor Analysis using method = {self.method}"
        title = "Principal Components Analysis" if self.method == "principal" else title
        is_standard = (self._solution.units == 1).all()
        held = "correlations" if is_standard else "covariances"
        sections: Sections = [
            f"{title} ({self._input.source} {held}, rotation {self.rotation})",
            f"{'Standardized' if is_standard else 'Unstandardized'} loadings (pattern matrix)",
            self.table(sort=self._sort, cut=self._cut),
            self.variance,
        ]
        if self._solution.rotated.recipe.correlates:
            sections += ["With factor correlations of", self.phi]
        if self._replicates is not None:
            count = len(self._replicates.patterns)
            sections += [f"95% intervals from {count:,} resamples", self._limits()]
        return [*sections, *self._fit_lines(), *self.notes]

    def _limits(self) -> pd.DataFrame:
        table = self.confint().query("kind == 'loading'")
        ends = table[["conf_low", "conf_high"]].to_numpy()
        cells = np.reshape([f"[{a:z5.2f}, {b:z5.2f}]" for a, b in ends], (len(self.phi), -1))
        return pd.DataFrame(cells.T, self._input.variables, self.phi.columns)

    def _fit_lines(self) -> list[str]:
        size = "" if self.n_obs is None else f", n = {self.n_obs:.10g}"
        lines = [
            f"Mean item complexity = {self.complexity.mean():.1f}, RMSR = {self.rms:.3f}{size}"
        ]
        if not math.isnan(self.p_value):
            lines.append(
                f"{self._test_name} that {len(self.phi)} factor(s) suffice: Chi Square = "
                f"{self._statistic:.2f} with {self.df} df, p = {format_number(self.p_value, 2)}"
            )
        elif self.method != "principal" and self.df > 0 and not self._input.is_plain:
            why = "a correlation is ±1" if self._is_scaled else "that needs the raw data"
            lines.append(f"There is no valid test of fit: {why}.")
        if not math.isnan(self.normal_p_value):
            low, high = self.rmsea_interval()
            caveat = "" if self._input.is_plain else ", which these are not"
            lines += [
                f"psych's indices, for complete normal data{caveat}:",
                f"  Likelihood Chi Square = {self.chisq:.2f} with {self.df} df, "
                f"p = {format_number(self.normal_p_value, 2)}",
                f"  RMSEA = {self.rmsea:.3f} (90% interval {low:.3f} to {high:.3f}), "
                f"TLI = {self.tli:.3f}, BIC = {self.bic:.2f}",
            ]
        return lines


def weights_for(
    solution: Solution, scoring: str, observed: Floats, as_searched: bool
) -> tuple[Floats, bool]:
    """The weights of standard scores, and whether their `observed` correlations could serve."""
    rotated = solution.rotated
    if scoring == "components":
        return component_weights(rotated.pattern) * solution.units[:, None], True
    unique = solution.searched if as_searched else 1 - (solution.loadings**2).sum(axis=1)
    return factor_weights(scoring, solution.pattern, rotated.phi, unique, observed)
