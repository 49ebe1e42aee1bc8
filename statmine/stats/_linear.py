"""Predictions, residuals and influence of a model with a linear predictor and a link."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table, as_weights
from statmine._core.errors import InputError, warn
from statmine._core.options import check_choice, check_flags, check_number
from statmine._core.result import frozen
from statmine._model.design import DesignMatrix
from statmine._model.least_squares import lengths_of
from statmine.stats._families import Family
from statmine.stats._regression import Regression

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FULL_LEVERAGE = 1 - 1e-11


@frozen
class LinearFit(Regression):
    """What the results of `lm` and `glm` share."""

    family: Family
    _eta: Floats
    _working_weights: Floats

    @property
    def fitted(self) -> pd.Series:
        """The fitted means."""
        return self._by_row(self.family.mean(self._eta).mu.copy())

    def residuals(self, type: str | None = None) -> pd.Series:
        """The "response", "working", "pearson" or "deviance" residuals.

        As in R, the default is "response" for `lm` and "deviance" for `glm`.
        """
        type = ("response" if self._is_least_squares else "deviance") if type is None else type
        check_choice(type, "type", ("response", "working", "pearson", "deviance"))
        return self._by_row(self._residuals(type))

    def predict(
        self,
        newdata: Table | None = None,
        *,
        type: str | None = None,
        interval: str | None = None,
        level: float = 0.95,
        se_fit: bool = False,
        weights: Column | float = None,
    ) -> pd.Series | pd.DataFrame:
        """Predictions: a Series, or a table if an interval or standard errors are asked for.

        A row with a missing predictor is NaN. So is one that aliased columns leave undetermined.

        Parameters
        ----------
        newdata
            The rows to predict; by default, those of the fit.
        type
            "link" (the default, as in R), "response", or "terms" for each term's centred part.
        interval, level
            "confidence" for the mean, or in `lm` "prediction" for a new response. A `glm`'s is
            found on the link's scale. The columns are `estimate`, `conf_low` and `conf_high`.
        se_fit
            Whether to add the column `std_error`.
        weights
            For a prediction interval, the new rows' weights.
        """
        check_flags(se_fit=se_fit)
        type = check_choice("link" if type is None else type, "type", ("link", "response", "terms"))
        kinds = ("none", "confidence", *["prediction"] * self._is_least_squares)
        interval = check_choice("none" if interval is None else interval, "interval", kinds)
        tail = (1 - check_number(level, "level", 0, 1, strict=True)) / 2
        if weights is not None and interval != "prediction":
            raise InputError("`weights` has no use without interval='prediction'. Leave it out.")
        matrix, offset, index = self._rows_to_predict(newdata)
        if type == "terms":
            if se_fit or interval != "none":
                raise InputError(
                    "type='terms' has no standard errors or intervals. Leave them out."
                )
            return self._terms(matrix, index)
        eta = self._linear_predictor(matrix, offset, index)
        identity = self.family.link == "identity" or type == "link"
        scale = np.positive if identity else lambda values: self.family.mean(values).mu
        if interval == "none" and not se_fit:
            return pd.Series(scale(eta), index)
        errors = np.where(np.isnan(eta), np.nan, self._sigma * self._lengths(matrix))
        table = pd.DataFrame({"estimate": scale(eta)}, index)
        if interval != "none":
            spread = errors
            if interval == "prediction":
                spread = np.hypot(errors, self._noise(weights, index, newdata is None))
            ends = eta + np.outer([-1, 1], self._quantile(tail) * spread)
            table["conf_low"], table["conf_high"] = ends if identity else self._means(eta, ends)
        if se_fit:
            table["std_error"] = errors if identity else errors * abs(self.family.mean(eta).slope)
        return table

    def influence(self) -> pd.DataFrame:
        """Each row's hat, sigma, rstandard, rstudent, cooks_distance, dffits and covratio.

        `sigma` is the residual standard deviation without the row. Rows of zero weight are left
        out, and a row that alone determines a coefficient has NaN for the measures that divide by
        1 - hat. For a `glm` these are R's one-step approximations.
        """
        hat = self._working_weights * self._lengths(self._matrix) ** 2
        hat[hat > _FULL_LEVERAGE] = 1
        deviance, pearson = self._residuals("deviance"), self._residuals("pearson")
        with np.errstate(all="ignore"):
            spare, df = np.where(hat < 1, 1 - hat, np.nan), self.df_residual
            squares = (deviance @ deviance - np.nan_to_num(deviance**2 / spare)).clip(0)
            sigma = np.sqrt(squares / (df - 1 if df > 1 else np.nan))
            deleted = np.sign(deviance) * np.sqrt(deviance**2 + hat * pearson**2 / spare)
            known = self.family.name in {"binomial", "poisson"}
            student = deviance / (sigma * np.sqrt(spare))
            columns = {
                "hat": hat,
                "sigma": sigma,
                "rstandard": deviance / (self._sigma * np.sqrt(spare)),
                "rstudent": deleted if known else deleted / sigma,
                "cooks_distance": (pearson / spare / self._sigma) ** 2 * hat / self.rank,
                "dffits": student * np.sqrt(hat / spare),
                "covratio": 1 / (spare * ((df - 1 + student**2) / df) ** self.rank),
            }
        return pd.DataFrame(columns, self._sample.index)[self._sample.weights > 0]

    def dfbeta(self) -> pd.DataFrame:
        """How much each coefficient would fall without each row."""
        used, weighted = self.coefficients.notna().to_numpy(), self._sample.weights > 0
        root, hat = np.nan_to_num(self._root), self.influence()["hat"].to_numpy()
        changes = self._matrix.map_rows(lambda rows: rows @ root @ root[used].T)[weighted]
        # The sign of the link's slope turns a residual into a change of the linear predictor.
        pulls = self._residuals("deviance") * np.sign(self.family.mean(self._eta).slope)
        pulls = (pulls * np.sqrt(self._working_weights))[weighted] / np.where(
            hat < 1, 1 - hat, np.inf
        )
        names = self.coefficients.index[used]
        return pd.DataFrame(changes * pulls[:, None], self._sample.index[weighted], names)

    def dfbetas(self) -> pd.DataFrame:
        """`dfbeta` in standard errors."""
        lengths = lengths_of(self._root[self.coefficients.notna()], 1)
        return self.dfbeta() / np.outer(self.influence()["sigma"], lengths)

    def plot(self, which: int | None = None, *, id_n: int = 3, ax: "Axes | None" = None) -> "Axes":
        """R's diagnostic plots. Without `which` or `ax`, a figure of numbers 1, 2, 3 and 5.

        Parameters
        ----------
        which
            1, residuals against fitted values; 2, a Q-Q plot; 3, scale and location; 4, Cook's
            distances; 5, residuals against leverage; 6, Cook's distance against leverage.
        id_n
            How many of the most extreme rows to label.
        ax
            The axes to draw on.
        """
        from statmine.stats._diagnostic_plots import plot_diagnostics

        return plot_diagnostics(self, which, id_n, ax)

    @property
    def _is_least_squares(self) -> bool:
        return False

    def _by_row(self, values: Floats) -> pd.Series:
        return pd.Series(values, self._sample.index, copy=False)

    def _residuals(self, type: str) -> Floats:
        y, mean = self._sample.y, self.family.mean(self._eta)
        errors = self.family.error(y, mean)
        if type in {"response", "working"}:
            return errors if type == "response" else errors / mean.slope
        if type == "pearson" or self.family.variance == "constant":
            return errors * np.sqrt(self._sample.weights) / self.family.spread(mean)
        return np.sign(errors) * np.sqrt(
            self._sample.weights * self.family.deviances(y, mean).clip(0)
        )

    def _lengths(self, matrix: DesignMatrix) -> Floats:
        """The standard error of each row's linear predictor, at a dispersion of 1."""
        root = np.nan_to_num(self._root)
        return matrix.map_rows(lambda rows: np.linalg.norm(rows @ root, axis=1))

    def _means(self, eta: Floats, ends: Floats) -> Floats:
        """An interval of the linear predictor as one of the mean. A power link ends at zero."""
        means, link = self.family.mean(ends).mu, self.family.link
        if self.family.is_power:
            limit = np.sign(eta) * np.inf if link in {"inverse", "1/mu^2"} else 0
            means = np.where(ends * eta <= 0, limit, means)
        return np.sort(means, axis=0)

    def _noise(self, weights: Any, index: pd.Index, own_rows: bool) -> Floats:
        """The standard deviation of a new response about its mean."""
        if weights is None:
            weights = self._sample.weights if own_rows else 1.0
            if not own_rows and (self._sample.weights != 1).any():
                warn("The fit has weights, and new rows are taken to weigh 1. Give `weights`.")
        if np.ndim(weights) == 0:
            weights = np.full(len(index), check_number(weights, "weights", 0, strict=True))
        with np.errstate(divide="ignore"):
            return self._sigma / np.sqrt(as_weights(weights, index.to_series(), "`newdata`"))

    def _terms(self, matrix: DesignMatrix, index: pd.Index) -> pd.DataFrame:
        design, beta = matrix.design, self.coefficients.fillna(0).to_numpy()
        first = int(design.formula.intercept)
        sums = self._matrix.map_rows(lambda rows: rows.sum(axis=0)[None]).sum(axis=0)
        center, starts = first * sums / self._matrix.n_rows, np.cumsum([0, *design.sizes()])[:-1]
        parts = matrix.map_rows(
            lambda rows: np.add.reduceat((rows - center) * beta, starts, axis=1)
        )
        return pd.DataFrame(parts, index, design.term_names()).iloc[:, first:]
