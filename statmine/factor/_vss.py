"""Very Simple Structure, Velicer's MAP and the indices of fit, for each number of factors."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table
from statmine._core.errors import InputError
from statmine._core.options import check_choice, check_integer
from statmine._core.plotting import axes_or_new
from statmine._core.progress import progress
from statmine._core.result import frozen
from statmine.correlation import Hetcor
from statmine.factor._extract import SPELLINGS, Method, components, most_factors
from statmine.factor._fit import WORSE_OPTIMUM
from statmine.factor._indices import complexity, indices
from statmine.factor._input import read_correlations
from statmine.factor._report import Report, Sections, as_cells
from statmine.factor._rotate import ROTATIONS
from statmine.factor._serial import serial
from statmine.factor._solution import check_invertible, common_factors, principal_components

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INDICES = ["df", "chisq", "normal_p_value", "fit", "rmsea", "bic", "sabic", "rms"]
_CRITERIA = {
    "vss1": ("VSS complexity 1", "maximum"),
    "vss2": ("VSS complexity 2", "maximum"),
    "map": ("The Velicer MAP", "minimum"),
    "bic": ("BIC", "minimum"),
    "sabic": ("Sample size adjusted BIC", "minimum"),
}


@frozen
class SimpleStructure(Report):
    """`to_frame()` has a row for each number of factors, and `best` each criterion's choice.

    Its `statistic` is psych's χ².
    """

    n_obs: float | None
    notes: tuple[str, ...]
    _table: pd.DataFrame

    @property
    def map(self) -> pd.Series:
        """The mean squared partial correlation, given that many components."""
        return self._table["map"].copy()

    @property
    def best(self) -> pd.Series:
        table = self._table
        chosen = {
            name: table[name].idxmax() if end == "maximum" else table[name].idxmin()
            for name, (_, end) in _CRITERIA.items()
            if table[name].notna().any()
        }
        return pd.Series(chosen, dtype=int)

    def to_frame(self) -> pd.DataFrame:
        return self._table.copy()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The fit when each variable keeps its largest loading, its two largest, or all."""
        ax, table = axes_or_new(ax), self._table
        for name, label in (("vss1", "Complexity 1"), ("vss2", "Complexity 2"), ("fit", "All")):
            ax.plot(table[name], marker="o", label=label)
        ax.set(xlabel="Number of factors", ylabel="Very Simple Structure fit", xticks=table.index)
        ax.legend()
        return ax

    def _sections(self) -> Sections:
        table, lines = self._table, []
        for name, size in self.best.items():
            title, end = _CRITERIA[str(name)]
            lines.append(f"{title} has its {end} of {table[name][size]:.4g} with {size} factor(s)")
        shown = table.drop(columns="normal_p_value").dropna(axis="columns", how="all")
        small = [name for name in ("map", "rmsea", "rms") if name in shown]
        shown = shown.assign(**as_cells(shown[small], 3))
        return ["Very Simple Structure", *lines, shown, *self.notes]


@serial
def vss(
    data: Table | Hetcor,
    n: int = 8,
    *,
    rotate: str = "varimax",
    fm: str = "minres",
    cor: str | None = None,
    correct: float | None = None,
    use: str = "pairwise",
    sampling_weights: Column | str = None,
    n_obs: float | None = None,
) -> SimpleStructure:
    """Criteria for the number of factors: R's ``psych::vss`` and ``nfactors``.

    Very Simple Structure (Revelle and Rocklin, 1979) is the fit when each variable keeps only its
    one or two largest loadings. Velicer's (1976) MAP is least at the right number of components.
    The indices built on χ² are psych's, which assume complete, normal data.

    Parameters
    ----------
    data, rotate, cor, correct, use, sampling_weights, n_obs
        As in `fa`.
    n
        The most factors to try. More than the variables can identify get a MAP alone.
    fm
        One of `fa`'s methods, or "pc" for principal components.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> int(vss(load("bfi").iloc[:, :25], 6, cor="cor").best["map"])
    5
    """
    check_choice(rotate, "rotate", [x for x in ROTATIONS if x not in {"bifactor", "biquartimin"}])
    check_choice(fm, "fm", (*SPELLINGS, "pc"))
    if cor == "cov":
        raise InputError('These criteria are for correlations, so `cor` cannot be "cov".')
    correlations = read_correlations(
        data, cor=cor, correct=correct, use=use, sampling_weights=sampling_weights, n_obs=n_obs
    )
    matrix, method = correlations.matrix, Method("pc" if fm == "pc" else SPELLINGS[fm][0])
    check_invertible(matrix, method)
    n = min(check_integer(n, "n", 1), len(matrix) - 1)
    rows, notes = {}, list(correlations.notes)
    fitted = n if fm == "pc" else min(n, most_factors(len(matrix)))
    with progress(fitted, "factors") as advance:
        for size in range(1, fitted + 1):
            try:
                solution = (
                    principal_components(correlations, size, rotate)
                    if fm == "pc"
                    else common_factors(correlations, size, method, rotate)
                )
            except InputError as error:  # the matrix holds no more factors
                notes.append(f"With {size}: {error}")
                break
            pattern, phi = solution.rotated.pattern, solution.rotated.phi
            rows[size] = indices(correlations, solution.loadings, solution.objective) | {
                "vss1": _simple_fit(matrix, pattern, phi, 1),
                "vss2": _simple_fit(matrix, pattern, phi, 2) if size > 1 else np.nan,
                "complexity": float(np.nanmean(complexity(pattern))),
            }
            notes += [f"With {size}: {problem}" for problem in solution.problems]
            notes += [f"With {size}: {WORSE_OPTIMUM}"] * solution.beats_first
            advance(1)
    sizes = pd.RangeIndex(1, n + 1, name="factors")
    columns = ["vss1", "vss2", "map", *_INDICES, "complexity"]
    table = pd.DataFrame(list(rows.values()), list(rows), columns, dtype=float).reindex(sizes)
    table = table.assign(map=_average_partials(matrix, n), df=table.df.astype("Int64"))
    table = table.rename(columns={"chisq": "statistic"})
    return SimpleStructure(correlations.n_obs, tuple(notes), table)


def _simple_fit(matrix: Floats, pattern: Floats, phi: Floats, kept: int) -> float:
    ranks = np.argsort(np.argsort(-np.abs(pattern), axis=1), axis=1)
    simple = pattern * (ranks < kept)
    return float(1 - ((matrix - simple @ phi @ simple.T) ** 2).sum() / (matrix**2).sum())


def _average_partials(matrix: Floats, most: int) -> list[float]:
    rest, size, found = matrix, len(matrix), []
    for loadings in components(matrix, most)[0].T:
        rest = rest - np.outer(loadings, loadings)
        variances = np.where(np.diag(rest) > 1e-10, np.diag(rest), np.nan)
        found.append(((rest**2 / np.outer(variances, variances)).sum() - size) / (size**2 - size))
    return found
