"""Linear regression with a compositional response."""

from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from statmine._core.columns import (
    Column,
    Floats,
    Integers,
    Table,
    as_weights,
    column_label,
    refuse_missing_rows,
)
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice, check_number
from statmine._core.printing import format_number, frame_text
from statmine._core.result import Result, frozen
from statmine._model.design import Design, DesignMatrix
from statmine._model.frame import ModelFrame, model_frame
from statmine._model.least_squares import Solution, lengths_of, solve
from statmine._model.simplex import from_logs, helmert_coordinates, helmert_logs
from statmine._model.syntax import label_of
from statmine.compositions._bases import check_square
from statmine.compositions._moments import centred_covariance
from statmine.compositions._multivariate import TESTS, check_residuals, hotelling_radius, manova
from statmine.compositions._parts import Rows, log_parts, of_parts
from statmine.compositions._regions import Regions
from statmine.compositions._transforms import coordinates_of


@frozen
class LinearModel(Result):
    """`coefficients`, `fitted` and `residuals` are compositions. Aliased coefficients are NaN.

    `ilr_coefficients` and `std_errors` are in the coordinates of the fit's basis, on which nothing
    else depends. `r_squared` is the share of the total variance that is explained.
    """

    formula: str
    coefficients: pd.DataFrame
    ilr_coefficients: pd.DataFrame
    std_errors: pd.DataFrame
    fitted: pd.DataFrame
    residuals: pd.DataFrame
    r_squared: float
    adj_r_squared: float
    df_residual: int
    n_obs: int
    n_missing: int
    _n_rows: int  # of the data
    _matrix: DesignMatrix
    _weights: Floats | None
    _solution: Solution
    _response: Floats  # this and the rest are in R's isometric coordinates
    _slopes: Floats  # with 0 where aliased
    _residual_products: Floats

    @property
    def var(self) -> pd.DataFrame:
        """The covariance of the residuals' centred log-ratios."""
        covariance = centred_covariance(self._residual_products / self.df_residual)
        return pd.DataFrame(covariance, self._parts, self._parts)

    def predict(self, newdata: Table | None = None) -> pd.DataFrame:
        """The expected compositions; NaN if a predictor is missing, or aliasing leaves one open.

        Parameters
        ----------
        newdata
            The rows to predict; by default, those of the fit.
        """
        _, coordinates, index = self._expected(newdata)
        return _compositions(coordinates, index, self._parts)

    def regions(
        self,
        newdata: Table | None = None,
        *,
        interval: str = "prediction",
        level: float = 0.95,
        weights: Column | float = None,
    ) -> Regions:
        """Hotelling's ellipsoid around each predicted composition.

        Parameters
        ----------
        newdata
            As in `predict`.
        interval, level
            "prediction" for a new composition, or "confidence" for the expected one.
        weights
            For a prediction, the new rows' weights.
        """
        check_choice(interval, "interval", ("prediction", "confidence"))
        level = check_number(level, "level", 0, 1, strict=True)
        if weights is not None and interval != "prediction":
            raise InputError("`weights` has no use without interval='prediction'. Leave it out.")
        check_residuals(self._residual_products)
        matrix, coordinates, index = self._expected(newdata)
        root = self._solution.spread(self._solution.inverse(), 0.0)
        squares = matrix.map_rows(lambda rows: ((rows @ root) ** 2).sum(axis=1))
        if interval == "prediction":
            squares += self._noise(weights, index, newdata is None)
        radii = np.sqrt(squares) * hotelling_radius(coordinates.shape[1], self.df_residual, level)
        return Regions(
            _compositions(coordinates, index, self._parts),
            pd.Series(np.where(np.isnan(coordinates[:, 0]), np.nan, radii), index, name="radius"),
            interval,
            level,
            helmert_logs(coordinates),
            self._residual_products / self.df_residual,
        )

    def anova(self, *others: "LinearModel", type: int = 1, test: str = "Pillai") -> pd.DataFrame:
        """Multivariate tests of the terms, or of nested models. No choice of basis changes them.

        Parameters
        ----------
        others
            Fits to the same rows. Each is then tested against the one before it.
        type
            1 tests each term after those before it, and 2 after all that do not contain it.
        test
            "Pillai", "Wilks", "Hotelling-Lawley" or "Roy".
        """
        check_choice(test, "test", TESTS)
        if check_choice(type, "type", (1, 2)) == 2 and others:
            raise InputError("`type` is for the terms of one model. Leave it out.")
        tested = _differences([self, *others]) if others else self._terms(type)
        largest = min(self, *others, self, key=lambda fit: fit.df_residual)
        check_residuals(residual := largest._residual_products)
        rows = [(df, *manova(h, residual, df, largest.df_residual, test)) for _, df, h in tested]
        name = test.lower().replace("-", "_")
        columns = ["df", name, "statistic", "num_df", "den_df", "p_value"]
        return pd.DataFrame(rows, [label for label, *_ in tested], columns)

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """A row for each coefficient of each ilr coordinate, with its t test."""
        level = check_number(level, "level", 0, 1, strict=True)
        estimate, std_error = self.ilr_coefficients.unstack(), self.std_errors.unstack()
        margin = stdtrit(self.df_residual, (1 + level) / 2) * std_error
        columns = {
            "estimate": estimate,
            "std_error": std_error,
            "statistic": estimate / std_error,
            "p_value": 2 * stdtr(self.df_residual, -(estimate / std_error).abs()),
            "conf_low": estimate - margin,
            "conf_high": estimate + margin,
        }
        return pd.DataFrame(columns).rename_axis(["coordinate", "term"]).reset_index()

    @property
    def _parts(self) -> pd.Index:
        return self.coefficients.columns

    def _expected(self, newdata: Table | None) -> tuple[DesignMatrix, Floats, pd.Index]:
        if newdata is None:
            matrix, index = self._matrix, self.fitted.index
        else:
            matrix, _, index = self._matrix.design.read_new(newdata)
        coordinates = matrix.map_rows(lambda rows: rows @ self._slopes)
        if newdata is not None and (null := self._solution.null_space()).size:
            coordinates[self._matrix.undetermined(null, matrix, index)] = np.nan
        return matrix, coordinates, index

    def _noise(self, weights: Any, index: pd.Index, own_rows: bool) -> Floats:
        """The variance of a new row about its expectation, where a weight of 1 has 1."""
        if weights is None and self._weights is not None and not own_rows:
            warn("The fit has weights, and new rows are taken to weigh 1. Give `weights`.")
        if weights is None:
            weights = self._weights if own_rows and self._weights is not None else 1.0
        if np.ndim(weights) == 0:
            weights = np.full(len(index), check_number(weights, "weights", 0, strict=True))
        with np.errstate(divide="ignore"):
            return 1 / as_weights(weights, index.to_series(), "`newdata`")

    def _terms(self, type: int) -> list[tuple[str, int, Floats]]:
        """Each term that adds something: its name, degrees of freedom, and products explained."""
        design, found = self._matrix.design, []
        terms, assign = [{item for item, _ in term} for term in design.terms], design.assign()
        for number, name in enumerate(design.term_names(label_of)):
            solution, owners = self._solution, assign
            if type == 2:
                before = [at for at, term in enumerate(terms) if not term >= terms[number]]
                columns: Integers = np.append(
                    np.flatnonzero(np.isin(assign, before)), np.flatnonzero(assign == number)
                )
                solution, owners = solution.restricted(columns), assign[columns]
            effects = solution.effects[owners[solution.used] == number]
            if len(effects) and (type == 1 or terms[number]):
                found.append((name, len(effects), effects.T @ effects))
        return found

    def _notes(self) -> list[str]:
        n_rows, slopes = len(self._response), len(self._slopes)
        counts = {
            "deleted due to missingness": self.n_missing,
            "outside the subset": self._n_rows - n_rows - self.n_missing,
            "with zero weight": n_rows - self.n_obs,
        }
        notes = [f"({n:,} observation{'s' * (n != 1)} {why})" for why, n in counts.items() if n]
        if self._solution.rank < slopes:
            aliased = self.coefficients.index.delete(self._solution.used)
            notes.append(f"Not defined because of singularities: {listing(aliased)}")
        return [f"R-squared: {format_number(self.r_squared, 4)}, n = {self.n_obs}", *notes]

    def _text(self) -> str:
        lines = [
            f"Compositional regression: {self.formula}\n",
            f"Coefficients (compositional):\n{frame_text(self.coefficients, 4)}\n",
        ]
        return "\n".join(lines + self._notes())


def _differences(fits: list[LinearModel]) -> list[tuple[str, int, Floats]]:
    if not all(isinstance(fit, LinearModel) for fit in fits):
        raise InputError("`others` must be fits from `compositions.lm`.")
    found = []
    for before, after in pairwise(fits):
        if not (
            np.array_equal(before._response, after._response)
            and np.array_equal(np.ravel(before._weights), np.ravel(after._weights))  # type: ignore[arg-type]
        ):
            raise InputError("The models must have the same parts, rows and weights.")
        small, large = sorted((before, after), key=lambda fit: -fit.df_residual)
        explained = small._residual_products - large._residual_products
        # The larger model must be able to reproduce the smaller one's fit.
        inner = small._expected(None)[1]
        again = solve(large._matrix.block, large._matrix.width, inner, large._weights)[0].leftover
        df = small.df_residual - large.df_residual
        if not df or np.abs(again).max(initial=0) > 1e-6 * np.linalg.norm(inner):
            raise InputError(f"{small.formula!r} is not nested in {large.formula!r}.")
        found.append((after.formula, df, explained))
    return found


def lm(
    formula: str,
    data: Table,
    *,
    basis: Table | str = None,
    weights: Column | str = None,
    subset: Column | str = None,
    contrasts: Any = None,
    missing: Literal["fail", "drop"] = "fail",
) -> LinearModel:
    """Least squares on the isometric log-ratios: R's ``lm(ilr(Y) ~ ...)``.

    Parameters
    ----------
    formula
        An R formula whose response is ``cbind(...)`` of the parts.
    data
        The table that holds its variables.
    basis
        The balances in which to report and test the coefficients, as `ilr` takes them.
    weights, subset, contrasts
        As in `statmine.stats.lm`.
    missing
        Whether rows with missing values "fail", or are left out and counted: "drop".

    Examples
    --------
    >>> from statmine.datasets import load
    >>> lm("cbind(sand, silt, clay) ~ log(depth)", load("ArcticLake")).coefficients.round(3)
                  sand   silt   clay
    (Intercept)  0.992  0.007  0.000
    log(depth)   0.046  0.239  0.715
    """
    drop = check_choice(missing, "missing", ("fail", "drop")) == "drop"
    rows: dict[str, Any] = {
        "weights": weights,
        "subset": subset,
        "missing": "drop" if drop else "keep",
    }
    frame = model_frame(of_parts(formula), data, **rows, for_design=True)
    logs = _response(frame)
    design = Design.of(frame, contrasts)
    terms, coordinates = pd.Index(design.names(label_of)), helmert_coordinates(logs.values)
    if not len(terms):
        raise InputError("The formula makes no columns. Add a term or the intercept.")
    matrix = design.encode(frame.predictors, len(coordinates))
    row_weights = None if frame.weights is None else frame.weights.copy()
    solution, slopes, fitted = solve(matrix.block, len(terms), coordinates, row_weights)
    n_obs = len(fitted) if row_weights is None else int(np.count_nonzero(row_weights))
    if (df_residual := n_obs - solution.rank) <= 0:
        raise InputError(f"{len(terms)} coefficients need more than {n_obs} rows.")

    residuals = coordinates - fitted
    scaled = residuals if row_weights is None else residuals * np.sqrt(row_weights)[:, None]
    products, intercept = scaled.T @ scaled, int(frame.formula.intercept)
    explained = float((solution.effects[intercept:] ** 2).sum())
    varies = np.ptp(coordinates, axis=0).any()
    r_squared = float(explained / (explained + np.trace(products))) if varies else np.nan
    estimates = solution.spread(slopes[solution.used])
    in_basis = _in_basis(estimates, terms, logs.columns, basis)
    sds = lengths_of(_in_basis(solution.leftover, None, logs.columns, basis).to_numpy())
    errors = np.outer(solution.spread(lengths_of(solution.inverse(), 1)), sds / df_residual**0.5)
    return LinearModel(
        formula=formula,
        coefficients=_compositions(estimates, terms, logs.columns),
        ilr_coefficients=in_basis,
        std_errors=pd.DataFrame(errors, terms, in_basis.columns),
        fitted=_compositions(fitted, frame.index, logs.columns),
        residuals=_compositions(residuals, frame.index, logs.columns),
        r_squared=r_squared,
        adj_r_squared=1 - (1 - r_squared) * (n_obs - intercept) / df_residual,
        df_residual=df_residual,
        n_obs=n_obs,
        n_missing=frame.n_missing,
        _n_rows=len(frame.kept),
        _matrix=matrix,
        _weights=row_weights,
        _solution=solution,
        _response=coordinates,
        _slopes=slopes,
        _residual_products=products,
    )


def _response(frame: ModelFrame) -> Rows:
    if frame.offset is not None or frame.is_survival:
        raise InputError("A compositional regression takes neither offset() nor Surv().")
    response = pd.DataFrame({name: c.array for name, c in frame.response.items()}, frame.index)
    logs = log_parts(response, "the response, cbind(...)", least_rows=1)
    check_square(len(logs.columns))
    for name, column in frame.predictors.items():
        absent = column.isna().any(axis="columns") if column.ndim > 1 else column.isna()
        refuse_missing_rows(absent, frame.index, column_label(name), 'Set missing="drop".')
    return logs


def _in_basis(coordinates: Floats, index: Any, parts: pd.Index, basis: Table | str) -> pd.DataFrame:
    logs = pd.DataFrame(helmert_logs(coordinates), index, parts)
    return coordinates_of(Rows.read(logs, "the response"), basis)


def _compositions(coordinates: Floats, index: pd.Index, parts: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(from_logs(helmert_logs(coordinates)), index, parts)
