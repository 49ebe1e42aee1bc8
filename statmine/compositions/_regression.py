"""Linear regression with a compositional response."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtr, stdtrit

from statmine._core.columns import (
    Floats,
    Table,
    column_label,
    refuse_missing_rows,
)
from statmine._core.errors import InputError, listing
from statmine._core.options import check_choice, check_number
from statmine._core.printing import format_number, frame_text
from statmine._core.result import Result, frozen
from statmine._model.design import Design
from statmine._model.frame import model_frame
from statmine._model.least_squares import lengths_of, solve
from statmine._model.simplex import from_logs, helmert_coordinates, helmert_logs
from statmine._model.syntax import label_of
from statmine.compositions._parts import log_parts
from statmine.compositions._transforms import coordinate_names


@frozen
class LinearModel(Result):
    """`coefficients`, `fitted` and `residuals` are compositions; the rest is in ilr coordinates."""

    formula: str
    coefficients: pd.DataFrame
    ilr_coefficients: pd.DataFrame
    std_errors: pd.DataFrame
    fitted: pd.DataFrame
    residuals: pd.DataFrame
    r_squared: float
    df_residual: int
    n_missing: int
    _design: Design
    _effects: Floats  # the response's projection on each orthogonalised column
    _residual_products: Floats

    @property
    def n_obs(self) -> int:
        return len(self.fitted)

    def predict(self, newdata: Table) -> pd.DataFrame:
        """The expected composition in each row, or NaN if a predictor is missing."""
        matrix, _, index = self._design.read_new(newdata)
        coordinates = matrix.map_rows(lambda rows: rows @ self.ilr_coefficients.to_numpy())
        return _compositions(coordinates, index, self.fitted.columns)

    def anova(self) -> pd.DataFrame:
        """Pillai's test of each term after those before it. No choice of basis changes it."""
        size = len(self._residual_products)
        if np.linalg.matrix_rank(self._residual_products, hermitian=True) < size:
            raise InputError(f"The residuals span fewer than the {size} dimensions to be tested.")
        rows, start = {}, 0
        for term, df in zip(self._design.term_names(label_of), self._design.sizes(), strict=True):
            effects, start = self._effects[start : start + df], start + df
            explained = effects.T @ effects
            pillai = np.trace(np.linalg.solve(explained + self._residual_products, explained))
            rank = min(size, df)
            numerator, denominator = size * df, rank * (self.df_residual - size + rank)
            statistic = denominator / numerator * pillai / (rank - pillai)
            p_value = fdtrc(numerator, denominator, statistic)
            rows[term] = df, pillai, statistic, numerator, denominator, p_value
        columns = ["df", "pillai", "statistic", "num_df", "den_df", "p_value"]
        return pd.DataFrame.from_dict(rows, orient="index", columns=columns)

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

    def _notes(self) -> list[str]:
        noun = "observation" if self.n_missing == 1 else "observations"
        deleted = [f"({self.n_missing:,} {noun} deleted due to missingness)"] * bool(self.n_missing)
        return [f"R-squared: {format_number(self.r_squared, 4)}, n = {self.n_obs}", *deleted]

    def _text(self) -> str:
        lines = [
            f"Compositional regression: {self.formula}\n",
            f"Coefficients (compositional):\n{frame_text(self.coefficients, 4)}\n",
        ]
        return "\n".join(lines + self._notes())


def lm(formula: str, data: Table, *, missing: Literal["fail", "drop"] = "fail") -> LinearModel:
    """Least squares on the isometric log-ratios: R's ``lm(ilr(Y) ~ ...)``.

    Parameters
    ----------
    formula
        An R formula whose response is ``cbind(...)`` of the parts.
    data
        The table that holds its variables.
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
    frame = model_frame(formula, data, missing="drop" if drop else "keep", for_design=True)
    if frame.offset is not None or frame.is_survival:
        raise InputError("A compositional regression takes neither offset() nor Surv().")
    response = pd.DataFrame({name: c.array for name, c in frame.response.items()}, frame.index)
    logs = log_parts(response, "the response, cbind(...)", least_rows=1)
    for name, column in frame.predictors.items():
        absent = column.isna().any(axis="columns") if column.ndim > 1 else column.isna()
        refuse_missing_rows(absent, frame.index, column_label(name), 'Set missing="drop".')

    design = Design.of(frame)
    terms, coordinates = pd.Index(design.names(label_of)), helmert_coordinates(logs.values)
    if not len(terms):
        raise InputError("The formula makes no columns. Add a term or the intercept.")
    if (df_residual := len(response) - len(terms)) <= 0:
        raise InputError(f"{len(terms)} coefficients need more than {len(response)} rows.")
    matrix = design.encode(frame.predictors, len(response))
    solution, coefficients, fitted = solve(matrix.block, len(terms), coordinates)
    if solution.rank < len(terms):
        raise InputError(
            f"{listing(terms.delete(solution.used))} cannot be told apart from the terms before "
            "it. Remove it from the formula."
        )
    residuals = coordinates - fitted
    products = residuals.T @ residuals
    errors = np.outer(lengths_of(solution.inverse(), 1), np.sqrt(np.diag(products) / df_residual))
    explained = float((solution.effects[int(frame.formula.intercept) :] ** 2).sum())
    total, names = explained + np.trace(products), coordinate_names(len(logs.columns))
    return LinearModel(
        formula=formula,
        coefficients=_compositions(coefficients, terms, logs.columns),
        ilr_coefficients=pd.DataFrame(coefficients, terms, names),
        std_errors=pd.DataFrame(errors, terms, names),
        fitted=_compositions(fitted, frame.index, logs.columns),
        residuals=_compositions(residuals, frame.index, logs.columns),
        r_squared=float(explained / total) if np.ptp(coordinates, axis=0).any() else np.nan,
        df_residual=df_residual,
        n_missing=frame.n_missing,
        _design=design,
        _effects=solution.effects,
        _residual_products=products,
    )


def _compositions(coordinates: Floats, index: pd.Index, parts: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(from_logs(helmert_logs(coordinates)), index, parts)
