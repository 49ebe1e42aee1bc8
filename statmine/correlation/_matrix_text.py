"""A mixed correlation matrix as R prints it."""

import numpy as np
import pandas as pd

from statmine._core.printing import format_number, matrix_text

_DIGITS = 4
_MOST_PRINTED = 60


def matrix_sections(
    correlations: pd.DataFrame,
    types: pd.DataFrame,
    std_errors: pd.DataFrame,
    n_obs: pd.DataFrame,
    tests: pd.DataFrame,
    listwise: bool,
) -> list[str]:
    """Each matrix below the diagonal, with the types or the counts above it."""
    sections = [f"Correlations/Type of Correlation:\n{_triangles(correlations, types, '1')}"]
    has_errors = np.tril(std_errors.notna(), -1).any()
    if has_errors and listwise:
        sections.append(f"Standard Errors:\n{_triangles(std_errors)}")
    if listwise:
        sections.append(f"n = {format_number(n_obs.iloc[0, 0], 15)}")
    else:
        title = "Standard Errors/Numbers of Observations"
        sections.append(f"{title}:\n{_triangles(std_errors, n_obs)}")
    if tests.notna().any(axis=None):
        sections.append(f"P-values for Tests of Bivariate Normality:\n{_triangles(tests)}")
    if len(types) > _MOST_PRINTED:
        sections.append(f"These are the first {_MOST_PRINTED} of {len(types):,} variables.")
    return sections


def _triangles(lower: pd.DataFrame, upper: pd.DataFrame | None = None, diagonal: str = "") -> str:
    names, below = lower.index[:_MOST_PRINTED], lower.to_numpy()
    above = np.full((len(names), len(names)), "") if upper is None else upper.to_numpy()

    def cell(i: int, j: int) -> str:
        if i > j:
            return "<NA>" if np.isnan(below[i, j]) else format_number(below[i, j], _DIGITS)
        value = above[i, j]
        return (value or diagonal * (i == j)) if isinstance(value, str) else f"{value:.10g}"

    shown = range(len(names) - (upper is None))  # with nothing above, the last column is empty
    columns = [[cell(i, j) for i in range(len(names))] for j in shown]
    return matrix_text(columns, names, names[: len(shown)])
