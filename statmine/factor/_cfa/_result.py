"""The result of `cfa`."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.blas import serial_blas
from statmine._core.columns import Floats, Table, select_columns
from statmine._core.errors import InputError
from statmine._core.options import (
    as_list,
    check_choice,
    check_flags,
    check_integer,
    check_names,
    check_number,
)
from statmine._core.result import Convergence, Result, frozen
from statmine.factor._cfa import _tables
from statmine.factor._cfa._discrepancy import ChiSquare, Point, unit_diagonal
from statmine.factor._cfa._input import Sample, with_text_names
from statmine.factor._cfa._measures import fit_measures
from statmine.factor._cfa._model import Model
from statmine.factor._cfa._reliability import reliability
from statmine.factor._cfa._scores import factor_scores
from statmine.factor._cfa._search import fit_model
from statmine.factor._cfa._text import fit_table, sections, summary_text
from statmine.factor._path_diagram import path_diagram

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@frozen
class Cfa(Result):
    """A confirmatory factor model. `notes` holds what `cfa` warned of."""

    convergence: Convergence
    notes: tuple[str, ...]
    _point: Point
    _sample: Sample
    _covariance: Floats
    _test: ChiSquare
    _independence: Model
    _wording: dict[str, str]

    @property
    def estimator(self) -> str:
        return self._sample.estimator

    @property
    def n_obs(self) -> int:
        return self._sample.data.n_obs

    @property
    def statistic(self) -> float:
        """The χ² of the test of fit, which is the scaled one unless the estimator is ML."""
        return self._test.scaled if self.convergence.converged else np.nan

    @property
    def df(self) -> int:
        return self._test.df

    @property
    def p_value(self) -> float:
        return self._test.p_value(self.statistic)

    @property
    def coefficients(self) -> pd.Series:
        """The free parameters, by lavaan's names. Those with one label count once."""
        margins, estimates = _tables.margin_terms(self._point)
        names = [*self._point.model.free_names(), *map(str, margins)]
        values = np.append(self._point.values[: self._point.model.n_free], estimates)
        return pd.Series(values, [name.replace(" ", "") for name in names], name="estimate")

    @property
    def vcov(self) -> pd.DataFrame:
        """The covariance of `coefficients`."""
        names = self.coefficients.index
        return pd.DataFrame(self._covariance, names, names, copy=True)

    @property
    def loadings(self) -> pd.DataFrame:
        """The items' standardised loadings."""
        return self._paths(0.0).iloc[: self._point.model.n_items]

    @property
    def phi(self) -> pd.DataFrame:
        """The factors' correlations."""
        model = self._point.model
        covariance = self._point.implied.covariance[model.n_items :, model.n_items :]
        return pd.DataFrame(_correlations(covariance), model.factors, model.factors)

    @property
    def r_squared(self) -> pd.Series:
        """The share of variance explained, for each item and factor that measures another."""
        model, implied = self._point.model, self._point.implied
        at = np.unique(model.cells.rows[model.cells.is_loading])
        shares = 1 - implied.residual[at, at] / implied.covariance[at, at]
        return pd.Series(shares, [model.names[k] for k in at], name="r_squared")

    @property
    def fitted(self) -> pd.DataFrame:
        """The items' covariances by the model. Ordered items have variance 1."""
        return self._by_item(self._point.implied.sigma)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """`predict` for the rows that were fitted."""
        return self.predict()

    def residuals(self, type: str = "raw") -> pd.DataFrame:
        """Observed less fitted covariances, or correlations if `type` is "cor"."""
        observed, fitted = self._sample.data.observed, self._point.implied.sigma
        if check_choice(type, "type", ("raw", "cor")) == "cor":
            observed, fitted = _correlations(observed), _correlations(fitted)
        return self._by_item(observed - fitted)

    def parameter_estimates(
        self, *, standardized: bool = False, level: float = 0.95
    ) -> pd.DataFrame:
        """A row per parameter, free or fixed. `standardized` adds `std_lv` and `std_all`."""
        check_flags(standardized=standardized)
        return _tables.estimates_table(self._point, self._errors(), level, extra=standardized)

    def standardized_solution(self, *, type: str = "std_all", level: float = 0.95) -> pd.DataFrame:
        """The estimates for variables of variance 1, or only factors if `type` is "std_lv".

        Standard errors are by the delta method.
        """
        check_choice(type, "type", ("std_all", "std_lv"))
        return _tables.estimates_table(self._point, self._errors(), level, type)

    def fit_measures(self, names: str | Iterable[str] | None = None) -> pd.Series:
        """All fit indices, or those in `names`. These are lavaan's, with _ for its dots."""
        self._check_converged("fit measures")
        if names is None:
            return self._measures.copy()
        wanted = [str(name).lower().replace(".", "_") for name in as_list(names)]
        return self._measures[check_names(wanted, "names", self._measures.index, "measures")]

    def modification_indices(
        self, *, sort: bool = False, minimum_value: float = 0.0, maximum_number: int | None = None
    ) -> pd.DataFrame:
        """What freeing each fixed or absent term would do.

        `mi` is the expected fall in the unscaled χ², and `epc` the expected change in the term,
        which `sepc_lv` and `sepc_all` standardise. `sort` puts the largest `mi` first.
        """
        check_flags(sort=sort)
        self._check_converged("modification indices")
        least = check_number(minimum_value, "minimum_value", 0)
        most = (
            None if maximum_number is None else check_integer(maximum_number, "maximum_number", 1)
        )
        table = _tables.modification_indices(self._point)
        table = table.sort_values("mi", ascending=False, kind="stable") if sort else table
        return table[table.mi >= least].iloc[:most].reset_index(drop=True)

    def reliability(self, *, reverse: bool = False) -> pd.DataFrame:
        """Each factor's composite reliability, `omega`, and average variance extracted, `ave`.

        `omega` is for the sum of the factor's items, or of their category numbers; it is NaN for
        a mixture of the two. With `reverse`, items that load negatively are scored backwards.
        """
        check_flags(reverse=reverse)
        self._check_converged("reliabilities")
        return reliability(self._point, reverse)

    def predict(self, newdata: Table = None, *, method: str = "regression") -> pd.DataFrame:
        """Factor scores, from whatever items each row has.

        "regression" gives the posterior mode, for ordered items too. "bartlett" is unbiased, and
        is NaN for a factor none of whose own items the row has.
        """
        check_choice(method, "method", ("regression", "bartlett"))
        self._check_converged("scores")
        sample, point = self._sample, self._point
        if sample.rows is None or sample.center is None:
            raise InputError("Scores need the items' means. Fit the rows, not their covariances.")
        table = sample.rows
        if newdata is not None:
            table = select_columns(
                with_text_names(newdata, "`newdata`"), point.model.items, "`newdata`"
            )
        center = point.means if len(point.means) else sample.center
        with serial_blas():
            scores = factor_scores(point, table, center, sample.levels, method)
        return pd.DataFrame(scores, table.index, point.model.factors)

    def to_frame(self) -> pd.DataFrame:
        return self.parameter_estimates(standardized=True)

    def plot(self, ax: "Axes | None" = None, *, cut: float = 0.0) -> "Axes":
        """A path diagram of the standardised estimates that are at least `cut` in size."""
        if self._paths(0.0).isna().any(axis=None):
            raise InputError(
                "A factor's variance is not positive, so it has no standardised paths."
            )
        model, paths = self._point.model, self._paths(np.nan)
        loadings, higher = paths.iloc[: model.n_items], paths.iloc[model.n_items :]
        loadings, higher = loadings.dropna(axis=1, how="all"), higher.dropna(axis=1, how="all")
        scaled = np.nan_to_num(_correlations(self._point.implied.residual))
        related, general = pd.DataFrame(scaled, model.names, model.names, copy=True), None
        # A bifactor model's general factor goes on the items' other side.
        widest = loadings.count().idxmax()
        is_apart = np.count_nonzero(related[widest]) == 1 and higher.empty
        if is_apart and loadings.shape[1] > 1 and loadings[widest].notna().all():
            general, loadings = loadings[widest], loadings.drop(columns=widest)
        # An item that covaries with a factor has its arc among the factors'.
        related.iloc[: model.n_items, : model.n_items] = 0
        residual = pd.DataFrame(scaled, model.names, model.names).loc[model.items, model.items]
        return path_diagram(
            loadings,
            phi=related,
            cut=cut,
            simple=False,
            labels=self._wording,
            general=general,
            higher=None if higher.empty else higher,
            residual=residual,
            sort=False,
            ax=ax,
        )

    def _paths(self, absent: float) -> pd.DataFrame:
        """The standardised loadings of all variables."""
        model = self._point.model
        (rows, columns, is_loading), paths = model.cells, np.full((len(model.names),) * 2, absent)
        values = _tables.standardised(self._point, "std_all")[: len(rows)]
        paths[rows[is_loading], columns[is_loading]] = values[is_loading]
        return pd.DataFrame(paths[:, model.n_items :], model.names, model.factors)

    def _by_item(self, matrix: Floats) -> pd.DataFrame:
        return pd.DataFrame(matrix, self._point.model.items, self._point.model.items, copy=True)

    def _errors(self) -> Floats:
        return self._covariance if self.convergence.converged else self._covariance * np.nan

    def _check_converged(self, wanted: str) -> None:
        if not self.convergence.converged:
            raise InputError(f"The search did not converge, so there are no {wanted}.")

    @cached_property
    def _measures(self) -> pd.Series:
        with serial_blas():
            baseline = fit_model(self._independence, self._sample.data)[0]
            measures = fit_measures(self._point, self._test, baseline, len(self._covariance))
        return pd.Series(measures, dtype=float, name="value")

    def _title(self) -> str:
        weighted = " with sampling weights" * self._sample.is_weighted
        return (
            f"Confirmatory factor analysis by {self.estimator}{weighted}: "
            f"{len(self._covariance):,} parameters, n = {self.n_obs:,}"
        )

    def _notes(self) -> list[str]:
        sample, notes = self._sample, []
        if sample.n_dropped:
            lack = "missing values" if sample.missing == "listwise" else "no values"
            lack += " or no weight" * sample.is_weighted
            notes.append(f"{sample.n_dropped:,} row(s) with {lack} are left out.")
        if sample.rows is not None and (n_incomplete := sample.rows.isna().any(axis=1).sum()):
            notes.append(f"{n_incomplete:,} incomplete row(s) count for the values that they have.")
        return [*notes, *self.notes]

    def _display(self) -> list[str | pd.DataFrame]:
        table = self.to_frame()
        parts: list[str | pd.DataFrame] = [self._title()]
        parts += [fit_table(self._measures)] if self.convergence.converged else []
        for title, rows in sections(table).items():
            part = rows.drop(columns=["conf_low", "conf_high", "std_lv"]).round(3)
            if (rows.op == "=~").all() and self._wording:
                part = part.assign(wording=part.rhs.map(self._wording).fillna(""))
            parts += [f"{title}:", part if (part.label != "").any() else part.drop(columns="label")]
        return parts

    def _text(self) -> str:
        measures = self._measures if self.convergence.converged else None
        blocks = summary_text(measures, self.to_frame(), self._wording)
        return "\n\n".join(["\n".join([self._title(), *self._notes()]), *blocks])


def _correlations(covariance: Floats) -> Floats:
    is_positive = covariance.diagonal() > 0
    return np.where(np.outer(is_positive, is_positive), unit_diagonal(covariance)[0], np.nan)
