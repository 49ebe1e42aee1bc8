"""The results of `polychor` and `polyserial`."""

import math
from abc import abstractmethod
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.printing import format_number, format_numbers, matrix_text
from statmine._core.result import Convergence, Result, frozen
from statmine.correlation._estimate import BOUNDARY, NOT_CONVERGED, Estimate
from statmine.correlation._tidy import confidence_limits, normality_p_value, tidy_columns

_METHOD_NAMES = {"closed-form": "closed-form", "two-step": "2-step", "ml": "ML"}
_DIGITS = 4


def shared_fields(estimate: Estimate, method: str, std_err: bool) -> dict[str, Any]:
    summary = estimate.summary
    n_obs = float(summary.n_obs)
    return {
        "rho": summary.rho,
        "_cuts": estimate.cuts,
        "_weights_note": "",
        "std_error": summary.std_error if std_err else math.nan,
        "chisq": summary.chisq if std_err else math.nan,
        "df": int(summary.df),
        "n_obs": int(n_obs) if n_obs.is_integer() else n_obs,
        "loglik": summary.loglik,
        "method": method,
        "on_boundary": summary.status == BOUNDARY,
        "covariance": estimate.covariance if std_err else None,
        "convergence": Convergence(
            summary.status != NOT_CONVERGED, int(summary.iterations), summary.gradient_norm
        ),
    }


@frozen
class _PairResult(Result):
    rho: float
    std_error: float
    chisq: float
    df: int
    n_obs: float
    loglik: float
    method: str
    on_boundary: bool
    covariance: Floats | None
    convergence: Convergence
    _cuts: Floats
    _weights_note: str

    @property
    def p_value(self) -> float:
        """Of the test of bivariate normality, whose statistic is `chisq`."""
        return float(normality_p_value(self.chisq, self.df))

    @property
    def cut_std_errors(self) -> Floats | None:
        """The thresholds' standard errors, in order; only maximum likelihood has them."""
        return None if self.covariance is None else np.sqrt(np.diag(self.covariance)[1:])

    def confint(self, level: float = 0.95) -> tuple[float, float]:
        """A confidence interval for rho, symmetric on Fisher's z scale."""
        low, high = confidence_limits(self.rho, self.std_error, level)
        return float(low), float(high)

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """One row, with the interval at `level` and the test of bivariate normality."""
        columns = tidy_columns(self.rho, self.std_error, self.chisq, self.df, self.n_obs, level)
        return pd.DataFrame(columns, index=["rho"])

    def __float__(self) -> float:
        return self.rho

    @abstractmethod
    def _threshold_text(self) -> str: ...

    def _text(self) -> str:
        name, method = type(self).__name__, _METHOD_NAMES[self.method]
        text = f"{name} Correlation, {method} est. = {format_number(self.rho, _DIGITS)}"
        if self.on_boundary:
            text += " (on the boundary)"
        elif not self.convergence.converged:
            text += " (not converged)"
        elif not math.isnan(self.std_error):
            text += f" ({format_number(self.std_error, _DIGITS)})"
        if not math.isnan(self.p_value):
            text += (
                f"\nTest of bivariate normality: Chisquare = {format_number(self.chisq, _DIGITS)}, "
                f"df = {self.df}, p = {format_number(self.p_value, _DIGITS)}"
            )
        return "\n\n".join([text, self._threshold_text(), *self._notes()])

    def _notes(self) -> list[str]:
        return [self._weights_note] if self._weights_note else []


@frozen
class Polychoric(_PairResult):
    """A polychoric correlation.

    `row_cuts` and `col_cuts` are the thresholds, each labelled with the level that it ends. For
    maximum likelihood, `covariance` is that of rho, the row cuts and the column cuts.
    """

    _row_levels: pd.Index
    _col_levels: pd.Index

    @property
    def row_cuts(self) -> pd.Series:
        return _labelled(self._cuts[: len(self._row_levels) - 1], self._row_levels)

    @property
    def col_cuts(self) -> pd.Series:
        return _labelled(self._cuts[len(self._row_levels) - 1 :], self._col_levels)

    def _threshold_text(self) -> str:
        blocks, start = [], 0
        for title, cuts in (("Row", self.row_cuts), ("Column", self.col_cuts)):
            columns = {"Threshold": format_numbers(cuts, _DIGITS)}
            if (errors := self.cut_std_errors) is not None:
                columns["Std.Err."] = format_numbers(errors[start : start + len(cuts)], _DIGITS)
            table = matrix_text(list(columns.values()), cuts.index, columns)
            blocks.append(f"  {title} Threshold{'s' if len(cuts) > 1 else ''}\n{table}")
            start += len(cuts)
        return "\n\n".join(blocks)


@frozen
class Polyserial(_PairResult):
    """A polyserial correlation.

    `cuts` are the thresholds, each labelled with the level that it ends, and `loglik` is that of
    y given x. For maximum likelihood, `covariance` is that of rho and the cuts.
    """

    _levels: pd.Index

    @property
    def cuts(self) -> pd.Series:
        return _labelled(self._cuts, self._levels)

    def _threshold_text(self) -> str:
        rows = {"Threshold": self.cuts.to_numpy()}
        if self.cut_std_errors is not None:
            rows["Std.Err."] = self.cut_std_errors
        columns = [format_numbers(values, _DIGITS) for values in zip(*rows.values(), strict=True)]
        return matrix_text(columns, rows, self.cuts.index)


def _labelled(cuts: Floats, levels: pd.Index) -> pd.Series:
    """Each threshold under the level that it ends, as in R."""
    return pd.Series(cuts, levels[:-1], name="threshold", copy=True)
