"""What linear, generalised linear and ordinal fits share."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from statmine._core.columns import (
    Column,
    Flags,
    Floats,
    Integers,
    Table,
    as_frame,
    as_series,
    check_same_rows,
    rows_of,
)
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice, check_names, check_number
from statmine._core.progress import counted
from statmine._core.result import Result, frozen
from statmine._model.design import Design, DesignMatrix
from statmine._model.frame import ModelFrame, model_frame
from statmine._model.least_squares import lengths_of
from statmine._model.simplex import from_logs
from statmine._model.syntax import Name, deparse, parse
from statmine.stats._gradient import part_weights
from statmine.stats._profile import profile_limit
from statmine.stats._scoring import Point


class Nested(NamedTuple):
    """A fit to some of a design's columns."""

    deviance: float
    rank: int


Fitter: TypeAlias = Callable[[Integers], Nested]


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows of a fit, copied from the data."""

    y: Floats
    weights: Floats
    offset: Floats
    index: pd.Index
    kept: Flags  # for each row of the data, whether it is here
    n_missing: int
    contrasts: Any

    @classmethod
    def of(cls, frame: ModelFrame, y: Floats, contrasts: Any) -> Self:
        n = len(y)
        offset = np.zeros(n) if frame.offset is None else frame.offset
        weights = np.ones(n) if frame.weights is None else frame.weights.copy()
        default = contrasts if isinstance(contrasts, str) else None
        return cls(y.copy(), weights, offset, frame.index, frame.kept, frame.n_missing, default)

    def check_scale(self) -> None:
        """Deviances hold powers of the response, which must not overflow or vanish."""
        if (size := np.abs(self.y).max()) and not 1e-60 < size < 1e60:
            raise InputError(f"The response reaches {size:.0e}, too far from 1. Change its unit.")

    def notes(self) -> list[str]:
        counts = {
            "deleted due to missingness": self.n_missing,
            "outside the subset": len(self.kept) - len(self.y) - self.n_missing,
            "with zero weight": len(self.y) - int(np.count_nonzero(self.weights)),
        }
        return [f"({n} observation{'s' * (n != 1)} {why})" for why, n in counts.items() if n]


def regression_frame(
    formula: str,
    data: Table,
    weights: Column | str,
    subset: Column | str,
    offset: Column | str = None,
) -> ModelFrame:
    if offset is not None:
        formula, data = _with_offset(formula, data, offset)
    frame = model_frame(
        formula, data, missing="drop", weights=weights, subset=subset, for_design=True
    )
    if frame.is_survival:
        raise InputError("Surv() needs a survival model. For those, see lifelines or r_compat.")
    if not len(frame.index):
        raise InputError(
            f"No row is left to fit: of {len(frame.kept):,}, {frame.n_missing:,} have a missing "
            "value. Leave out columns that are mostly missing, or widen `subset`."
        )
    return frame


def _with_offset(formula: str, data: Table, offset: Column | str) -> tuple[str, Table]:
    """As a term of the formula, so that no prediction can leave it out."""
    table = as_frame(data)
    whole = deparse(parse(formula)) if isinstance(formula, str) else formula  # with no comment
    if isinstance(offset, str):
        term = Name(offset) if offset in table else parse(offset)
        return f"{whole} + offset({deparse(term)})", data
    values = as_series(offset, "`offset`")
    check_same_rows(offset, "`offset`", rows_of(data, len(table)), "`data`")
    table = table.assign(**{"(offset)": values.array})
    return f"{whole} - `(offset)` + offset(`(offset)`)", table


def matrix_of(frame: ModelFrame, contrasts: Any) -> DesignMatrix:
    return Design.of(frame, contrasts).encode(frame.predictors, len(frame.index))


@frozen
class Regression(Result):
    """A fitted model. Aliased coefficients are NaN."""

    coefficients: pd.Series
    deviance: float
    loglik: float
    dispersion: float
    n_obs: int
    df_residual: int
    steps: pd.DataFrame | None  # the path that `step` took to this model
    _call: str
    _sample: Sample
    _matrix: DesignMatrix
    _root: Floats  # its products, row by row, times the dispersion, are the covariances
    _null_space: Floats  # the combinations of columns that are zero in every row

    @property
    def formula(self) -> str:
        """The formula, with its terms written out."""
        return str(self._matrix.design.formula)

    @property
    def n_missing(self) -> int:
        """The rows that were dropped for missing values."""
        return self._sample.n_missing

    @property
    def rank(self) -> int:
        return int(self.coefficients.count())

    @property
    def std_errors(self) -> pd.Series:
        return self._errors().iloc[: len(self.coefficients)]

    @property
    def aic(self) -> float:
        return -2 * self.loglik + 2 * self._n_parameters

    @property
    def bic(self) -> float:
        return -2 * self.loglik + math.log(self.n_obs) * self._n_parameters

    def vcov(self) -> pd.DataFrame:
        """The covariances of the estimates."""
        root, names = self._root * self._sigma, self._estimates().index
        return pd.DataFrame(root @ root.T, names, names)

    def model_matrix(self) -> pd.DataFrame:
        """The design matrix of the rows that were fitted."""
        return pd.DataFrame(self._matrix.to_array(), self._sample.index, self.coefficients.index)

    def confint(
        self, parm: Any = None, *, level: float = 0.95, method: str = "profile"
    ) -> pd.DataFrame:
        """Confidence limits, from the profile likelihood. For `lm` these are the t intervals.

        Parameters
        ----------
        parm
            The names of the coefficients wanted; by default, all.
        level
            The confidence level.
        method
            "profile", or "wald" for R's ``confint.default``: normal quantiles of standard errors.
        """
        tail = (1 - check_number(level, "level", 0, 1, strict=True)) / 2
        names = self.coefficients.index
        if parm is not None:
            chosen = check_names(parm, "parm", names, "coefficients")
            places = names.get_indexer_for(chosen)
        else:
            places = np.arange(len(names))
        if check_choice(method, "method", ("profile", "wald")) == "wald":
            limits = self._wald_limits(places, -ndtri(tail))
        else:
            limits = self._limits(places, tail)
        return pd.DataFrame(limits, names[places], ["conf_low", "conf_high"])

    def anova(self, *others: "Regression", type: int = 1, test: str | None = None) -> pd.DataFrame:
        """Tests of this model's terms, or of it against `others`. See `statmine.stats.anova`."""
        from statmine.stats._anova import anova

        return anova(self, *others, type=type, test=test)

    def summary(self) -> "ModelSummary":
        """What R's ``summary`` prints."""
        lines = self._call, *self._fit_lines(), *self._notes()
        return ModelSummary(self.to_frame().set_index("term"), self, self._summary_text(), lines)

    def to_frame(self, level: float | None = None) -> pd.DataFrame:
        """A row for each estimate, with its test, and with `confint` if a `level` is given."""
        table = self._tests(self._estimates(), self._errors().to_numpy())
        if level is None:
            return table
        return table.join(self.confint(level=level).reset_index(drop=True))

    def gradient(self, term: str | None = None) -> pd.Series:
        """The composition towards which a predictor such as ilr(cbind(a, b, c)) raises the fit.

        Its inner product with a row's composition is the term's share of the linear predictor.
        It is the same for ilr(), alr() and clr().

        Parameters
        ----------
        term
            Which one, if the formula has several compositions or crosses one with other terms.
        """
        table = self.log_contrast(term)
        return pd.Series(from_logs(table["estimate"].to_numpy()), table["term"].to_numpy())

    def log_contrast(self, term: str | None = None, *, level: float = 0.95) -> pd.DataFrame:
        """The coefficient of each part's log, with its Wald test. They sum to 0.

        These are the centred log-ratios of `gradient`, and each test is that of the part's first
        pivot coordinate.

        Parameters
        ----------
        term
            As in `gradient`.
        level
            The confidence level.
        """
        tail = (1 - check_number(level, "level", 0, 1, strict=True)) / 2
        parts, weights = part_weights(self._matrix.design, self._null_space, term)
        errors = self._sigma * lengths_of(
            weights @ np.nan_to_num(self._root[: weights.shape[1]]), 1
        )
        estimates = weights @ self.coefficients.fillna(0).to_numpy()
        table, margins = (
            self._tests(pd.Series(estimates, parts), errors),
            self._quantile(tail) * errors,
        )
        return table.assign(conf_low=estimates - margins, conf_high=estimates + margins)

    def _tests(self, estimates: pd.Series, errors: Floats) -> pd.DataFrame:
        with np.errstate(all="ignore"):
            statistic = estimates.to_numpy() / errors
        below = -np.abs(statistic)
        return pd.DataFrame(
            {
                "term": estimates.index,
                "estimate": estimates.to_numpy(copy=True),
                "std_error": errors,
                "statistic": statistic,
                "p_value": 2 * (ndtr(below) if self._df == math.inf else stdtr(self._df, below)),
            }
        )

    @property
    def _sigma(self) -> float:
        return math.sqrt(self.dispersion)

    @property
    def _df(self) -> float:
        """The degrees of freedom of the dispersion, which are infinite if it is known."""
        return math.inf

    def _quantile(self, tail: float) -> float:
        return -(ndtri(tail) if self._df == math.inf else stdtrit(self._df, tail))

    def _estimates(self) -> pd.Series:
        return self.coefficients

    def _errors(self) -> pd.Series:
        errors = np.where(self._estimates().isna(), np.nan, lengths_of(self._root, 1))
        return pd.Series(errors * self._sigma, self._estimates().index)

    def _wald_limits(self, places: Integers, quantile: float) -> Floats:
        margins = np.outer(self.std_errors.to_numpy()[places], [-quantile, quantile])
        return self.coefficients.to_numpy()[places, None] + margins

    def _profiled(
        self, look: Callable[[Floats], Point | None], places: Integers, tail: float
    ) -> Floats:
        estimates = self._estimates().to_numpy()
        best, used = look(estimates[~np.isnan(estimates)]), np.cumsum(~np.isnan(estimates)) - 1
        assert best is not None
        target = self.dispersion * ndtri(tail) ** 2
        if not target > 1e-12 * abs(best.deviance) or best.solution.rank < len(best.beta):
            raise InputError("The fit is exact or singular, so it has no profile to follow.")
        limits = np.full((len(places), 2), np.nan)
        for row, place in counted(zip(limits, places, strict=True), len(places), "Profiling"):
            if not np.isnan(estimates[place]):
                row[:] = [profile_limit(look, best, used[place], side, target) for side in (-1, 1)]
        if len(stuck := places[np.isnan(limits).any(axis=1) & ~np.isnan(estimates[places])]):
            names = listing(self.coefficients.index[stuck])
            warn(f"The profile of {names} could not be followed to its limit, which is NaN.")
        return limits

    def _rows_to_predict(self, newdata: Table | None) -> tuple[DesignMatrix, Floats, pd.Index]:
        if newdata is None:
            return self._matrix, self._sample.offset, self._sample.index
        matrix, offset, index = self._matrix.design.read_new(newdata)
        return matrix, np.zeros(len(index)) if offset is None else offset, index

    def _linear_predictor(self, matrix: DesignMatrix, offset: Floats, index: pd.Index) -> Floats:
        beta = self.coefficients.fillna(0).to_numpy()
        eta = matrix.map_rows(lambda rows: rows @ beta) + offset
        if matrix is self._matrix or not self._null_space.size:
            return eta
        eta[self._matrix.undetermined(self._null_space, matrix, index)] = np.nan
        return eta

    def _notes(self) -> list[str]:
        return self._sample.notes()

    def _display(self) -> list[str | pd.DataFrame]:
        return self.summary()._display()

    @property
    @abstractmethod
    def _n_parameters(self) -> int:
        """As in R's ``logLik``."""

    @abstractmethod
    def _criterion(self, k: float) -> float:
        """R's ``extractAIC``."""

    @abstractmethod
    def _limits(self, places: Integers, tail: float) -> Floats:
        """The default confidence limits of some coefficients."""

    @abstractmethod
    def _fitter(self, matrix: DesignMatrix) -> Fitter:
        """Fits of this response to chosen columns of `matrix`."""

    @abstractmethod
    def _refit(self, matrix: DesignMatrix) -> Self:
        """The same kind of model, of the same rows, with other terms."""

    @abstractmethod
    def _fit_lines(self) -> list[str]:
        """The measures of fit that the summary ends with."""

    @abstractmethod
    def _summary_text(self) -> str: ...


@frozen
class ModelSummary(Result):
    """A model's summary. `coefficients` is the table of tests; `fit` has the other figures."""

    coefficients: pd.DataFrame
    fit: Regression
    _printed: str
    _lines: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        return self.coefficients.reset_index().copy()

    def _text(self) -> str:
        return self._printed

    def _display(self) -> list[str | pd.DataFrame]:
        return [self._lines[0], self.coefficients, *self._lines[1:]]
