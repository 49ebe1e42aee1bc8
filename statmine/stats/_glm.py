"""Generalised linear models."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Integers, Table, as_floats, as_series
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_integer, check_number
from statmine._core.printing import format_number, format_numbers
from statmine._core.result import Convergence, frozen
from statmine._core.threads import map_threads
from statmine._model.design import DesignMatrix
from statmine.stats._families import NEGATIVE_BINOMIAL, Family
from statmine.stats._glm_response import read_response
from statmine.stats._linear import LinearFit
from statmine.stats._links import Mean
from statmine.stats._model_text import (
    call_text,
    coefficients_text,
    estimates_text,
    indented,
    signif_text,
)
from statmine.stats._negative_binomial import score_with_theta
from statmine.stats._regression import Fitter, Nested, Sample, matrix_of, regression_frame
from statmine.stats._scoring import Control, Problem, Scored, diverging, score


@dataclass(frozen=True, eq=False)
class _Setup:
    """All that a fit needs besides its rows and terms."""

    family: Family  # with no theta, if that is to be estimated
    control: Control
    trials: Floats
    notes: tuple[str, ...]

    @property
    def estimates_theta(self) -> bool:
        return self.family.variance == NEGATIVE_BINOMIAL and self.family.theta is None

    @property
    def has_unit_dispersion(self) -> bool:
        return self.family.name in {"binomial", "poisson"} or self.estimates_theta


@frozen
class GeneralizedLinearModel(LinearFit):
    """A fit by `glm`. `separated` names the coefficients that have no finite estimate."""

    null_deviance: float
    df_null: int
    convergence: Convergence
    separated: tuple[str, ...]
    theta_std_error: float | None
    _setup: _Setup
    _warnings: tuple[str, ...]

    @property
    def converged(self) -> bool:
        """Whether the fit is a finite maximum of the likelihood."""
        return self.convergence.converged and not self.separated

    @property
    def theta(self) -> float | None:
        """The negative binomial's shape: the variance is mu + mu² / theta."""
        return self.family.theta

    @property
    def linear_predictors(self) -> pd.Series:
        return self._by_row(self._eta.copy())

    @property
    def _df(self) -> float:
        return math.inf if self._setup.has_unit_dispersion else self.df_residual

    @property
    def _n_parameters(self) -> int:
        return self.rank + (self.family.counts_dispersion or self._setup.estimates_theta)

    def _criterion(self, k: float) -> float:
        return -2 * self.loglik + 2 * self.family.counts_dispersion + k * self.rank

    def _problem(self, matrix: DesignMatrix, columns: Integers) -> Problem:
        rows, trials = self._sample, self._setup.trials
        return Problem(self.family, rows.y, rows.weights, trials, rows.offset, matrix, columns)

    def _limits(self, places: Integers, tail: float) -> Floats:
        used = np.flatnonzero(self.coefficients.notna())
        problem = self._problem(self._matrix, used)
        return self._profiled(replace(problem, observed=True).look, places, tail)

    def _fitter(self, matrix: DesignMatrix) -> Fitter:
        def fit(columns: Integers) -> Nested:
            if matrix is self._matrix and len(columns) == matrix.width:
                return Nested(self.deviance, self.rank)
            return _nested(self._problem(matrix, columns), self._setup.control)

        return fit

    def _refit(self, matrix: DesignMatrix) -> Self:
        return _fit(type(self), str(matrix.design.formula), self._sample, matrix, self._setup, None)

    def _notes(self) -> list[str]:
        return [*self._sample.notes(), *self._setup.notes, *self._warnings]

    def _text(self) -> str:
        body = f"Coefficients:\n{estimates_text(self.coefficients)}" if len(self._root) else ""
        null, left, aic = (signif_text(x, 4) for x in (self.null_deviance, self.deviance, self.aic))
        lines = [
            f"Call:  {self._call}\n\n{body or 'No coefficients'}\n",
            f"Degrees of Freedom: {self.df_null} Total (i.e. Null);  {self.df_residual} Residual",
            *indented(self._sample.notes()),
            f"Null Deviance:\t    {null} ",
            f"Residual Deviance: {left} \tAIC: {aic.replace('NaN', 'NA')}",
        ]
        return "\n".join([*lines, *self._setup.notes, *self._warnings])

    def _fit_lines(self) -> list[str]:
        deviances = _justified(format_numbers([self.null_deviance, self.deviance], 5))
        dfs = _justified([str(self.df_null), str(self.df_residual)])
        dispersion = format_number(self.dispersion).replace("NA", "NaN")
        lines = [
            f"(Dispersion parameter for {self.family} family taken to be {dispersion})",
            f"    Null deviance: {deviances[0]}  on {dfs[0]}  degrees of freedom",
            f"Residual deviance: {deviances[1]}  on {dfs[1]}  degrees of freedom",
            f"AIC: {format_number(self.aic, 5)}",
            f"Number of Fisher Scoring iterations: {self.convergence.iterations}",
        ]
        if self.theta_std_error is not None:
            error = self.theta_std_error
            decimals = max(2 - math.floor(math.log10(error)), 0) if 0 < error < math.inf else 0
            lines += [
                f"              Theta:  {self.theta:.{decimals}f} ",
                f"          Std. Err.:  {error:.{decimals}f} ",
                f" 2 x log-likelihood:  {2 * self.loglik:.3f} ",
            ]
        return lines

    def _summary_text(self) -> str:
        dispersion, null, residual, aic, iterations, *theta = self._fit_lines()
        parts = [
            f"Call:\n{self._call}",
            coefficients_text(self.to_frame(), "z" if self._df == math.inf else "t"),
            dispersion,
            "\n".join([null, residual, *indented(self._sample.notes()), aic]),
            iterations,
            "\n".join(theta[:2]),
            *theta[2:],
            "\n".join([*self._setup.notes, *self._warnings]),
        ]
        return "\n\n".join(filter(None, parts))


def glm(
    formula: str,
    data: Table,
    *,
    family: str = "gaussian",
    link: str | float | None = None,
    weights: Column | str = None,
    subset: Column | str = None,
    offset: Column | str = None,
    contrasts: Any = None,
    variance: str | None = None,
    theta: float | None = None,
    start: Column = None,
    epsilon: float = 1e-8,
    maxit: int = 100,
) -> GeneralizedLinearModel:
    """A generalised linear model: R's ``glm``, and ``MASS::glm.nb``.

    Rows with a missing value are left out, and counted. Separation and failure to converge give a
    warning, are printed with the result, and make its `converged` false.

    Parameters
    ----------
    formula
        An R formula, which may hold ``offset()``. A binomial response is 0 or 1, a logical, a
        factor whose first level is failure, ``cbind(successes, failures)``, or shares with the
        trials as `weights`.
    data
        The table that holds its variables.
    family
        "gaussian", "binomial", "poisson", "Gamma", "inverse.gaussian", "quasibinomial",
        "quasipoisson", "quasi" or "negative.binomial"; or the same in snake_case.
    link
        "identity", "log", "inverse", "sqrt", "1/mu^2", "logit", "probit", "cloglog", "cauchit", or
        a number for R's ``power()``. The default is R's for the family.
    weights, subset, offset, contrasts
        As in `lm`.
    variance
        For "quasi": "constant", "mu", "mu^2", "mu^3" or "mu(1-mu)".
    theta
        For "negative.binomial": a known shape. By default it is estimated.
    start
        The coefficients to start from, in order or by name.
    epsilon, maxit
        The relative change of deviance at which to stop, and the most iterations.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> fit = glm("Kyphosis ~ Age + Start", load("kyphosis"), family="binomial")
    >>> fit.confint("Start").round(3)
           conf_low  conf_high
    Start    -0.376     -0.119
    """
    chosen = Family.checked(family, link, variance, theta)
    control = Control(
        check_number(epsilon, "epsilon", 0, 1, strict=True), check_integer(maxit, "maxit", 1)
    )
    frame = regression_frame(formula, data, weights, subset, offset)
    sample, trials, notes = read_response(frame, chosen, contrasts)
    matrix = matrix_of(frame, contrasts)
    first = None if start is None else _starting_values(start, matrix.design.names())
    setup = _Setup(chosen, control, trials, notes)
    return _fit(GeneralizedLinearModel, formula, sample, matrix, setup, first)


def glm_nb(
    formula: str,
    data: Table,
    *,
    link: str = "log",
    weights: Column | str = None,
    subset: Column | str = None,
    offset: Column | str = None,
    contrasts: Any = None,
) -> GeneralizedLinearModel:
    """Negative binomial regression with its shape, `theta`, estimated: ``MASS::glm.nb``.

    Parameters
    ----------
    formula, data, link, weights, subset, offset, contrasts
        As in `glm`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> round(glm_nb("skips ~ Opening + Solder", load("solder")).theta, 2)
    0.84
    """
    options = {"weights": weights, "subset": subset, "offset": offset, "contrasts": contrasts}
    return glm(formula, data, family="negative.binomial", link=link, **options)


def _starting_values(start: Column, names: list[str]) -> Floats:
    column = pd.Series(start) if isinstance(start, Mapping) else as_series(start, "`start`")
    named = not isinstance(column.index, pd.RangeIndex)
    if len(column) != len(names) or (named and set(column.index) != set(names)):
        raise InputError(f"`start` must have a value for each of {listing(names)}.")
    return as_floats(column[names] if named else column, "`start`").copy()


def _justified(cells: list[str]) -> list[str]:
    return [cell.rjust(max(map(len, cells))) for cell in cells]


def _nested(problem: Problem, control: Control) -> Nested:
    family, y, weights = problem.family, problem.y, problem.weights
    level = problem.matrix.design.formula.intercept and problem.columns.tolist() == [0]
    if level and not problem.offset.any():
        mu = np.array([weights @ y / weights.sum()])
        mean = Mean(mu, mu, 1 - mu)
    elif not len(problem.columns):
        mean = family.mean(problem.offset)
    else:
        fit = score(problem, control)
        if not fit.convergence.converged:
            warn("A smaller model did not converge, so its deviance is too high. Raise `maxit`.")
        return Nested(fit.last.deviance, fit.aliasing.rank)
    with np.errstate(all="ignore"):
        return Nested(float(weights @ family.deviances(y, mean)), len(problem.columns))


def _fit(
    kind: Any,
    formula: str,
    sample: Sample,
    matrix: DesignMatrix,
    setup: _Setup,
    start: Floats | None,
) -> Any:
    problem = Problem(
        setup.family,
        sample.y,
        sample.weights,
        setup.trials,
        sample.offset,
        matrix,
        np.arange(matrix.width),
    )
    fit, theta_error = (
        score_with_theta(problem, setup.control, start)
        if setup.estimates_theta
        else (score(problem, setup.control, start), None)
    )
    family, names = fit.problem.family, pd.Index(matrix.design.names())
    before, mean = map_threads(family.mean, [fit.before.eta, fit.last.eta])
    working_weights = fit.problem.working_weights(before)
    n, intercept = np.count_nonzero(sample.weights), int(matrix.design.formula.intercept)
    df, dispersion = n - fit.aliasing.rank, 1.0
    if not setup.has_unit_dispersion:
        squares = working_weights @ (family.error(sample.y, mean) / mean.slope) ** 2
        dispersion = float(squares / df) if df else math.nan
    settled = fit.convergence.converged or fit.convergence.iterations >= 20
    separated = names[fit.aliasing.used][diverging(fit, mean, before)] if settled else names[:0]
    null = _nested(replace(problem, family=family, columns=np.arange(intercept)), setup.control)
    solution, warnings = fit.before.solution, _warnings(fit, separated)
    for message in warnings:
        warn(message)
    usual = Family.checked(family.name, None, None, None)
    return kind(
        coefficients=pd.Series(fit.aliasing.spread(fit.last.beta), names),
        deviance=fit.last.deviance,
        loglik=family.loglik(sample.y, mean, sample.weights, setup.trials, fit.last.deviance),
        dispersion=dispersion,
        n_obs=int(n),
        df_residual=int(df),
        steps=None,
        _call=call_text(
            "glm",
            formula,
            family=family.name,
            link=None if family.link == usual.link else family.link,
            variance=family.variance if family.name == "quasi" else None,
        ),
        _sample=sample,
        _matrix=matrix,
        _root=fit.aliasing.spread(solution.spread(solution.inverse())),
        family=family,
        _eta=fit.last.eta,
        _working_weights=working_weights,
        _null_space=fit.aliasing.null_space(),
        null_deviance=null.deviance,
        df_null=int(n - intercept),
        convergence=fit.convergence,
        separated=tuple(separated),
        theta_std_error=theta_error,
        _setup=setup,
        _warnings=warnings,
    )


def _warnings(fit: Scored, separated: pd.Index) -> tuple[str, ...]:
    found = []
    if len(separated):
        found.append(separation_warning(separated))
    elif fit.at_boundary:
        found.append(
            "The fit stopped at the boundary of the means that this link allows, where standard "
            "errors do not hold. Choose another link."
        )
    elif not fit.convergence.converged:
        found.append(
            f"The fit did not converge in {fit.convergence.iterations} iterations. "
            "Raise `maxit`, or give `start`."
        )
    if fit.problem.family.theta == math.inf:
        found.append("The counts vary no more than Poisson counts, so theta is infinite.")
    return tuple(found)


def separation_warning(names: pd.Index) -> str:
    return (
        f"Separation: some responses are predicted perfectly, so there is no finite estimate of "
        f"{listing(names)}. Their standard errors and p-values mean nothing; use confint() and "
        "likelihood-ratio tests, or merge levels."
    )
