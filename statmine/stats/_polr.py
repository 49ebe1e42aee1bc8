"""Ordinal regression: the proportional-odds model and its kin."""

from dataclasses import replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from statmine._core.collation import collation_key
from statmine._core.columns import Column, Floats, Integers, Table, as_factor, as_floats, kind_of
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice
from statmine._core.printing import format_number, format_numbers, matrix_text, named_text
from statmine._core.result import Convergence, frozen
from statmine._model.design import DesignMatrix
from statmine._model.encoding import level_names
from statmine._model.frame import ModelFrame
from statmine._model.rounding import round_to
from statmine.stats._cumulative import METHODS, Cumulative, class_probabilities
from statmine.stats._glm import separation_warning
from statmine.stats._model_text import call_text
from statmine.stats._regression import (
    Fitter,
    Nested,
    Regression,
    Sample,
    matrix_of,
    regression_frame,
)


@frozen
class OrdinalModel(Regression):
    """A fit by `polr`. `zeta` holds the thresholds. As in R, `n_obs` is the sum of the weights."""

    zeta: pd.Series
    method: str
    levels: pd.Index
    convergence: Convergence
    separated: tuple[str, ...]
    _warnings: tuple[str, ...]

    @property
    def converged(self) -> bool:
        """Whether the fit is a finite maximum of the likelihood."""
        return self.convergence.converged and not self.separated

    @property
    def fitted(self) -> pd.DataFrame:
        """Each row's probability of each class."""
        return self.predict(type="probs")

    def predict(
        self, newdata: Table | None = None, *, type: str = "class"
    ) -> pd.Series | pd.DataFrame:
        """The likeliest "class" of each row, the "probs" of all, or the linear predictor, "link".

        Parameters
        ----------
        newdata
            The rows to predict; by default, those of the fit. One with a missing predictor is NaN.
        type
            What to give. Of classes that tie, the lowest is chosen.
        """
        check_choice(type, "type", ("class", "probs", "link"))
        matrix, offset, index = self._rows_to_predict(newdata)
        eta = self._linear_predictor(matrix, offset, index)
        if type == "link":
            return pd.Series(eta, index)
        cuts = np.r_[-np.inf, self.zeta, np.inf]
        shares = class_probabilities(self.method, cuts[:-1] - eta[:, None], cuts[1:] - eta[:, None])
        if type == "probs":
            return pd.DataFrame(shares, index, self.levels)
        codes = np.where(np.isnan(eta), -1, shares.argmax(axis=1))
        return pd.Series(pd.Categorical.from_codes(codes, self.levels, ordered=True), index)

    @property
    def _n_parameters(self) -> int:
        return self.rank + len(self.zeta)

    def _estimates(self) -> pd.Series:
        names = [*self.coefficients.index, *self.zeta.index]
        return pd.Series(np.r_[self.coefficients, self.zeta], names)

    def _criterion(self, k: float) -> float:
        return self.deviance + k * self._n_parameters

    def _limits(self, places: Integers, tail: float) -> Floats:
        used = np.flatnonzero(self.coefficients.notna())
        return self._profiled(
            Cumulative(self.method, self._sample, self._matrix, used).look, places, tail
        )

    def _fitter(self, matrix: DesignMatrix) -> Fitter:
        def fit(columns: Integers) -> Nested:
            model = Cumulative(self.method, self._sample, matrix, columns)
            best, convergence = model.maximum()
            if not convergence.converged:
                warn("A smaller model did not converge, so its deviance is too high.")
            return Nested(best.deviance, len(model.used))

        return fit

    def _refit(self, matrix: DesignMatrix) -> Self:
        formula = str(matrix.design.formula)
        return _fit(type(self), formula, self._sample, matrix, self.method, self.levels)

    def _notes(self) -> list[str]:
        return [*self._sample.notes(), *self._warnings]

    def _fit_lines(self) -> list[str]:
        deviance, aic = (_two_decimals(value) for value in (self.deviance, self.aic))
        return [f"Residual Deviance: {deviance} ", f"AIC: {aic} "]

    def _page(self, coefficients: str, intercepts: str) -> str:
        parts = [
            f"Call:\n{self._call}",
            f"Coefficients:\n{coefficients}" if len(self.coefficients) else "No coefficients",
            f"Intercepts:\n{intercepts}",
            "\n".join([*self._fit_lines(), *self._notes()]),
        ]
        return "\n\n".join(parts)

    def _text(self) -> str:
        return self._page(
            *(named_text(format_numbers(x), x.index) for x in (self.coefficients, self.zeta))
        )

    def _summary_text(self) -> str:
        table = self.to_frame().set_index("term")[["estimate", "std_error", "statistic"]]
        top, bottom = table.iloc[: len(self.coefficients)], table.iloc[len(self.coefficients) :]
        heads = ["Value", "Std. Error", "t value"]
        columns = [format_numbers(column, 4) for _, column in top.items()]
        cells = format_numbers(round_to(bottom.to_numpy().ravel("F"), 4))
        width = max(map(len, cells))
        shared = np.reshape([cell.rjust(width) for cell in cells], (3, -1)).tolist()
        return self._page(
            matrix_text(columns, top.index, heads),
            matrix_text(shared, bottom.index, heads, right=False),
        )


def _two_decimals(value: float) -> str:
    text = format_number(value)
    return text if len(text.partition(".")[2]) >= 2 else f"{value:.2f}"


def polr(
    formula: str,
    data: Table,
    *,
    method: str = "logistic",
    weights: Column | str = None,
    subset: Column | str = None,
    contrasts: Any = None,
) -> OrdinalModel:
    """Regression of an ordered response, P(y <= k) = F(zeta[k] - eta): ``MASS::polr``.

    Rows with a missing value are left out, and counted.

    Parameters
    ----------
    formula
        An R formula with an intercept. The response is a categorical or whole numbers, with at
        least three classes.
    data
        The table that holds its variables.
    method
        F: "logistic", "probit", "loglog", "cloglog" or "cauchit".
    weights
        How many cases each row stands for: values, a column's name, or an expression.
    subset, contrasts
        As in `lm`.

    References
    ----------
    McCullagh (1980), Regression models for ordinal data.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> fit = polr("ordered(gear) ~ wt", load("mtcars"))
    >>> fit.coefficients.round(2).to_dict(), fit.zeta.round(2).to_dict()
    ({'wt': -1.83}, {'3|4': -5.91, '4|5': -3.3})
    """
    check_choice(method, "method", METHODS)
    frame = regression_frame(formula, data, weights, subset)
    if not frame.formula.intercept:
        raise InputError("The thresholds are intercepts, so the formula cannot remove its own.")
    codes, levels = _classes(frame)
    matrix = matrix_of(frame, contrasts)
    matrix = replace(matrix, design=replace(matrix.design, absorbs_intercept=True))
    sample = Sample.of(frame, codes, contrasts)
    return _fit(OrdinalModel, formula, sample, matrix.with_formula(frame.formula), method, levels)


def _classes(frame: ModelFrame) -> tuple[Floats, pd.Index]:
    if len(frame.response) > 1:
        raise InputError("The response must be one column. Give counts as `weights`.")
    ((name, column),) = frame.response.items()
    label, kind = f"The response, {name!r},", kind_of(column)
    factor = as_factor(column, label)
    levels = factor.levels
    alphabetical = kind_of(levels.to_series()) == "text" and list(levels) == sorted(
        levels, key=collation_key
    )
    if kind != "ordered" and alphabetical:
        raise InputError(
            f"{label} has no stated order, and {listing(levels)} is only alphabetical. Write "
            "ordered(y, levels = c(...)), or make it an ordered categorical."
        )
    if kind == "numeric" and (as_floats(column, label) % 1).any():
        raise InputError(
            f"{label} is not whole numbers. Write ordered(y) if each value is a class."
        )
    totals = np.bincount(factor.codes, frame.weights, len(levels))
    if not totals.all():
        raise InputError(
            f"{label} has no case of {listing(levels[totals == 0])}, so the thresholds beside it "
            "cannot be estimated. Write ordered(y) to drop unused levels, or merge them."
        )
    if len(levels) < 3:
        raise InputError(f"{label} has {len(levels)} of the 3 classes needed. For two, use glm.")
    return factor.codes.astype(np.float64), levels


def _fit(
    kind: Any, formula: str, sample: Sample, matrix: DesignMatrix, method: str, levels: pd.Index
) -> Any:
    model = Cumulative(method, sample, matrix, np.arange(matrix.width))
    best, convergence = model.maximum()
    names, words = pd.Index(matrix.design.names()), level_names(levels.tolist(), "The response")
    rank, places = len(model.used), np.r_[model.used, len(names) + np.arange(len(levels) - 1)]
    estimates = np.full(places[-1] + 1, np.nan)
    inverse = best.solution.spread(best.solution.inverse())
    root = np.full((len(estimates), inverse.shape[1]), np.nan)
    estimates[places], root[places] = best.beta, inverse
    separated = names[model.used][model.diverging(best)]
    warnings = [separation_warning(separated)] if len(separated) else []
    if not convergence.converged and not warnings:
        warnings = [f"The fit did not converge in {convergence.iterations} iterations."]
    for message in warnings:
        warn(message)
    total = float(sample.weights.sum())
    n_obs = int(total) if total.is_integer() else total
    return kind(
        coefficients=pd.Series(estimates[: len(names)], names),
        deviance=best.deviance,
        loglik=-best.deviance / 2,
        dispersion=1.0,
        n_obs=n_obs,
        df_residual=n_obs - len(places),
        steps=None,
        _call=call_text("polr", formula, method=None if method == "logistic" else method),
        _sample=sample,
        _matrix=matrix,
        _root=root,
        _null_space=model.aliasing.null_space(),
        zeta=pd.Series(best.beta[rank:], [f"{a}|{b}" for a, b in pairwise(words)]),
        method=method,
        levels=levels,
        convergence=convergence,
        separated=tuple(separated),
        _warnings=tuple(warnings),
    )
