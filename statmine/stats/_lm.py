"""Linear models."""

import math
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from scipy.linalg import norm
from scipy.special import fdtrc

from statmine._core.columns import Column, Floats, Integers, Table, column_label
from statmine._core.errors import InputError
from statmine._core.options import check_flags
from statmine._core.printing import format_numbers, named_text
from statmine._core.result import frozen
from statmine._model.design import Design, DesignMatrix
from statmine._model.encoding import TimeScale, as_numbers
from statmine._model.frame import ModelFrame, model_frame
from statmine._model.least_squares import Solution, solve
from statmine.stats._families import Family, normal_loglik
from statmine.stats._linear import LinearFit
from statmine.stats._model_text import (
    call_text,
    coefficients_text,
    estimates_text,
    indented,
    p_value_texts,
    signif_text,
    zapped,
)
from statmine.stats._regression import Fitter, Nested, Sample, matrix_of, regression_frame

Model = TypeVar("Model", bound="LinearModel")


@frozen
class LinearModel(LinearFit):
    """A least-squares fit. `deviance` is the residual sum of squares, and `sigma` their SD."""

    sigma: float
    r_squared: float
    adj_r_squared: float
    f_statistic: float
    f_p_value: float
    _solution: Solution

    _FUNCTION = "lm"

    @property
    def _is_least_squares(self) -> bool:
        return True

    @property
    def _sigma(self) -> float:
        return self.sigma

    @property
    def _df(self) -> float:
        return self.df_residual

    @property
    def _n_parameters(self) -> int:
        return self.rank + 1

    def _criterion(self, k: float) -> float:
        with np.errstate(divide="ignore"):
            return self.n_obs * np.log(self.deviance / self.n_obs) + k * self.rank

    def _limits(self, places: Integers, tail: float) -> Floats:
        return self._wald_limits(places, self._quantile(tail))

    def _fitter(self, matrix: DesignMatrix) -> Fitter:
        own = matrix is self._matrix
        return least_squares_fitter(self._solution if own else _solved(self._sample, matrix)[0])

    def _refit(self, matrix: DesignMatrix) -> Self:
        return fit_linear(type(self), str(matrix.design.formula), self._sample, matrix)

    def _text(self) -> str:
        body = f"Coefficients:\n{estimates_text(self.coefficients)}" if len(self._root) else ""
        parts = [f"Call:\n{self._call}", body or "No coefficients", "\n".join(self._notes())]
        return "\n\n".join(filter(None, parts))

    def _fit_lines(self) -> list[str]:
        sigma, df = signif_text(self.sigma, 4), self.df_residual
        lines = [f"Residual standard error: {sigma} on {df} degrees of freedom"]
        if tested := self.rank - self._matrix.design.formula.intercept:
            shares = (self.r_squared, self.adj_r_squared, self.f_statistic)
            plain, adjusted, statistic = (f"{x:5.4g}".replace("nan", "NaN") for x in shares)
            (p_value,) = p_value_texts(np.array([self.f_p_value]), 4)
            lines += [
                f"Multiple R-squared:  {plain},\tAdjusted R-squared:  {adjusted} ",
                f"F-statistic: {statistic} on {tested} and {df} DF,  p-value: {p_value}",
            ]
        if df and self.sigma <= 1e-15 * np.abs(self._eta * np.sqrt(self._sample.weights)).max():
            lines.append("The fit is essentially perfect, so the tests measure only rounding.")
        return lines

    def _summary_text(self) -> str:
        weights = self._sample.weights
        residuals = self._by_row(self._residuals("pearson"))
        if self.df_residual > 5:
            quartiles = zapped(np.quantile(residuals, np.linspace(0, 1, 5)), 5)
            spread = named_text(format_numbers(quartiles, 4), ["Min", "1Q", "Median", "3Q", "Max"])
        elif self.df_residual:
            spread = named_text(format_numbers(residuals, 4), residuals.index)
        else:
            spread = f"ALL {self.rank} residuals are 0: no residual degrees of freedom!"
        first, *others = self._fit_lines()
        parts = [
            f"Call:\n{self._call}",
            f"{'Weighted ' if np.ptp(weights) else ''}Residuals:\n{spread}",
            coefficients_text(self.to_frame(), "t"),
            "\n".join([first, *indented(self._notes()), *others]),
        ]
        return "\n\n".join(parts)


def lm(
    formula: str,
    data: Table,
    *,
    weights: Column | str = None,
    subset: Column | str = None,
    offset: Column | str = None,
    contrasts: Any = None,
) -> LinearModel:
    """Least squares: R's ``lm``. Rows with a missing value are left out, and counted.

    Parameters
    ----------
    formula
        An R formula, such as ``"y ~ log(x) * group"``.
    data
        The table that holds its variables.
    weights
        Inverse variances: a value for each row, a column's name, or text such as ``"1 / x"``.
    subset
        The rows to use: True or False for each, or text such as ``"age >= 18"``.
    offset
        A term whose coefficient is 1: text such as ``"log(years)"``, or a value for each row. With
        values, rows to predict need theirs in a column called "(offset)".
    contrasts
        A dict from factors to "contr.treatment", "contr.sum", "contr.helmert", "contr.poly",
        "contr.SAS" or a matrix; or one of those names, for every unordered factor.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> fit = lm("mpg ~ wt + factor(cyl)", load("mtcars"))
    >>> fit.coefficients.round(2).to_dict()
    {'(Intercept)': 33.99, 'wt': -3.21, 'factor(cyl)6': -4.26, 'factor(cyl)8': -6.07}
    >>> round(fit.aic, 2)
    156.62
    """
    return read_and_fit(LinearModel, formula, data, weights, subset, offset, contrasts)


def read_and_fit(
    kind: type[Model],
    formula: str,
    data: Table,
    weights: Any,
    subset: Any,
    offset: Any,
    contrasts: Any,
) -> Model:
    frame = regression_frame(formula, data, weights, subset, offset)
    sample = Sample.of(frame, numeric_response(frame), contrasts)
    return fit_linear(kind, formula, sample, matrix_of(frame, contrasts))


def model_matrix(
    formula: str, data: Table, *, contrasts: Any = None, drop_unused_levels: bool = False
) -> pd.DataFrame:
    """The design matrix, with R's names: R's ``model.matrix``. Incomplete rows are left out.

    Parameters
    ----------
    formula
        An R formula, with or without a response.
    data
        The table that holds its variables.
    contrasts
        As in `lm`.
    drop_unused_levels
        Whether to leave out the levels that no row has, as a model does.

    Examples
    --------
    >>> model_matrix("~ x * g", {"x": [1, 2, 3], "g": ["a", "b", "b"]})
       (Intercept)    x   gb  x:gb
    0          1.0  1.0  0.0   0.0
    1          1.0  2.0  1.0   2.0
    2          1.0  3.0  1.0   3.0
    """
    check_flags(drop_unused_levels=drop_unused_levels)
    frame = model_frame(formula, data, missing="drop", one_sided=None, for_design=True)
    if not len(frame.index):
        raise InputError("`data` has no row without a missing value.")
    design = Design.of(frame, contrasts, keep_unused=not drop_unused_levels)
    matrix = design.encode(frame.predictors, len(frame.index)).to_array()
    return pd.DataFrame(matrix, frame.index, design.names(), copy=False)


def numeric_response(frame: ModelFrame) -> Floats:
    if len(frame.response) > 1:
        raise InputError(
            f"The response has {len(frame.response)} columns. Fit each in turn; or use the "
            "binomial family for successes and failures, or compositions.lm for parts of a whole."
        )
    ((name, column),) = frame.response.items()
    return as_numbers(column, TimeScale.of(column), f"The response, {column_label(name)},")


def least_squares_fitter(solution: Solution) -> Fitter:
    def fit(columns: Integers) -> Nested:
        part = solution.restricted(columns)
        return Nested(float((part.leftover**2).sum()), part.rank)

    return fit


def _solved(sample: Sample, matrix: DesignMatrix) -> tuple[Solution, Floats, Floats]:
    weights = sample.weights if (sample.weights != 1).any() else None
    return solve(matrix.block, matrix.width, (sample.y - sample.offset)[:, None], weights)


def fit_linear(kind: type[Model], formula: str, sample: Sample, matrix: DesignMatrix) -> Model:
    solution, coefficients, fitted = _solved(sample, matrix)
    eta, positive = fitted[:, 0] + sample.offset, sample.weights[sample.weights > 0]
    n, intercept = len(positive), matrix.design.formula.intercept
    df, tested = n - solution.rank, solution.rank - intercept
    # Lengths, since the squares of very large or small numbers are not doubles.
    left = np.float64(norm((sample.y - eta) * np.sqrt(sample.weights)) if df else 0)
    explained = np.float64(norm(solution.effects[int(intercept) :, 0]))
    with np.errstate(all="ignore"):
        sigma = left / np.sqrt(df)
        r_squared = (explained / np.hypot(explained, left)) ** 2 if tested else np.float64(0)
        adjusted = 1 - (1 - r_squared) * (n - intercept) / df
        statistic = (explained / sigma) ** 2 / tested
        deviance, dispersion = left**2, sigma**2
    if intercept and tested and not np.ptp((sample.y - sample.offset)[sample.weights > 0]):
        r_squared = adjusted = statistic = np.float64(math.nan)  # there is nothing to explain
    estimates = solution.spread(coefficients[solution.used, 0])
    return kind(
        coefficients=pd.Series(estimates, matrix.design.names()),
        deviance=float(deviance),
        loglik=normal_loglik(float(left), positive),
        dispersion=float(dispersion),
        n_obs=n,
        df_residual=df,
        steps=None,
        _call=call_text(kind._FUNCTION, formula),
        _sample=sample,
        _matrix=matrix,
        _root=solution.spread(solution.inverse()),
        family=Family("gaussian", "identity", "constant"),
        _eta=eta,
        _working_weights=sample.weights,
        _null_space=solution.null_space(),
        sigma=float(sigma),
        r_squared=float(r_squared),
        adj_r_squared=float(adjusted),
        f_statistic=float(statistic),
        f_p_value=float(fdtrc(tested, df, statistic)),
        _solution=solution,
    )
