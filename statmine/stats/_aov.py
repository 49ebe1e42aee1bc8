"""Analysis of variance, and Tukey's comparisons of its means."""

import itertools
import math
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Integers, Table
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_flags, check_names, check_number
from statmine._core.printing import format_number, format_numbers, matrix_text
from statmine._core.result import Result, frozen
from statmine._model.least_squares import block_spans, lengths_of
from statmine._model.rounding import round_to
from statmine._model.syntax import Expression
from statmine.stats._lm import LinearModel, read_and_fit
from statmine.stats._model_text import p_value_texts, with_stars, zapped
from statmine.stats._regression import ModelSummary
from statmine.stats._studentized_range import StudentizedRange

if TYPE_CHECKING:
    from matplotlib.axes import Axes
_Cells: TypeAlias = dict[Expression, Integers]
_MOST_MEANS = 1_000


@frozen
class AnovaModel(LinearModel):
    """A `LinearModel` that prints and summarises by terms."""

    _FUNCTION = "aov"

    def summary(self) -> ModelSummary:
        """The table of `anova`, as R prints it."""
        table = self.anova().iloc[: None if self.df_residual else -1]
        p_values = table["p_value"].to_numpy()
        columns = [
            format_numbers(zapped(table[x].to_numpy(float), 4), 4) for x in table.columns[:3]
        ]
        columns += [
            format_numbers(round_to(table["statistic"].to_numpy(), 3), 4),
            p_value_texts(p_values, 3),
        ]
        columns = [[cell.replace("NA", "") for cell in column] for column in columns]
        heads, names = ["Df", "Sum Sq", "Mean Sq", "F value", "Pr(>F)"], table.index
        text = with_stars(
            columns, [name.ljust(len("(Intercept)")) for name in names], heads, p_values
        )
        notes = [note.strip("()") for note in self._notes()]
        return ModelSummary(table, self, "\n".join([text, *notes]), (self._call, *notes))

    def _text(self) -> str:
        table = self.anova()
        squares = format_numbers(zapped(table["sum_sq"].to_numpy(), 7))
        squares = [cell.rjust(max(map(len, squares))) for cell in squares]
        columns = list(zip(squares, map(str, table["df"]), strict=True))
        terms = matrix_text(columns, ["Sum of Squares", "Deg. of Freedom"], table.index)
        sigma = f"Residual standard error: {format_number(self.sigma)}"
        return "\n".join([f"Call:\n   {self._call}\n\nTerms:\n{terms}\n\n{sigma}", *self._notes()])

    def _display(self) -> list[str | pd.DataFrame]:
        sigma = f"Residual standard error: {format_number(self.sigma)}"
        return [self._call, self.anova(), sigma, *self._notes()]


def aov(
    formula: str,
    data: Table,
    *,
    weights: Column | str = None,
    subset: Column | str = None,
    offset: Column | str = None,
    contrasts: Any = None,
) -> AnovaModel:
    """Analysis of variance with one error stratum: R's ``aov``.

    Parameters
    ----------
    formula, data, weights, subset, offset, contrasts
        As in `lm`.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> aov("Sepal.Width ~ Species", load("iris")).anova()["statistic"].round(2).tolist()
    [49.16, nan]
    """
    fit = read_and_fit(AnovaModel, formula, data, weights, subset, offset, contrasts)
    fit._sample.check_scale()
    return fit


@frozen
class TukeyComparisons(Result):
    """`table` has a row for each pair of means of each term."""

    table: pd.DataFrame
    level: float
    n_obs: int
    _call: str
    _lines: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        return self.table.reset_index().copy()

    def _notes(self) -> list[str]:
        return list(self._lines)

    def _heading(self) -> list[str]:
        level = f"{format_number(100 * self.level)}% family-wise confidence level"
        return ["Tukey multiple comparisons of means", level, f"Fit: {self._call}"]

    def _display(self) -> list[str | pd.DataFrame]:
        return [*self._heading(), self.table]

    def _text(self) -> str:
        parts = ["  {}\n    {}\n\n{}".format(*self._heading())]
        for term, rows in self.table.groupby("term", sort=False):
            rounded = rows.assign(p_value=rows["p_value"].round(7))
            columns = [format_numbers(column) for _, column in rounded.items()]
            pairs = rows.index.get_level_values("comparison")
            parts.append(f"${term}\n{matrix_text(columns, pairs, ['diff', 'lwr', 'upr', 'p adj'])}")
        return "\n\n".join([*parts, *self._lines])

    def plot(self, which: str | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """The intervals of the term `which`, or of every term."""
        from statmine.stats._diagnostic_plots import plot_intervals

        terms = self.table.index.unique("term").tolist()
        chosen = terms if which is None else check_names(which, "which", terms, "terms")
        return plot_intervals(self.table.loc[chosen], self._heading()[1], ax)


def tukey_hsd(
    fit: LinearModel,
    which: Any = None,
    *,
    ordered: bool = False,
    level: float = 0.95,
    adjusted: bool = False,
) -> TukeyComparisons:
    """Every difference between a term's means, with simultaneous intervals: R's ``TukeyHSD``.

    The intervals are exact for a balanced design, and Tukey and Kramer's for one factor with
    unequal groups. Where a term overlaps with others they are R's approximation, with a warning.

    Parameters
    ----------
    fit
        A model from `aov` or `lm`.
    which
        The terms to compare; by default, all that hold only factors.
    ordered
        Whether to sort the means, so that every difference is positive.
    level
        The confidence that all of a term's intervals hold together.
    adjusted
        Whether to compare least-squares means, with their exact standard errors: the model's
        predictions, averaged over the other factors' levels at the covariates' means.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> pairs = tukey_hsd(aov("Sepal.Width ~ Species", load("iris")))
    >>> pairs.table.loc["Species", "conf_low"].round(2).tolist()
    [-0.82, -0.61, 0.04]
    """
    check_flags(ordered=ordered, adjusted=adjusted)
    level = check_number(level, "level", 0, 1, strict=True)
    if not isinstance(fit, LinearModel):
        raise InputError(f"`fit` must come from aov or lm, but it is a {type(fit).__name__}.")
    design = fit._matrix.design
    terms = {
        name: position
        for position, (name, term) in enumerate(zip(design.term_names(), design.terms, strict=True))
        if term and all(design.variables[part.variable].levels for part in term)
    }
    if not terms or not design.formula.intercept or not fit.df_residual:
        raise InputError(
            "The model needs a factor, an intercept and residual degrees of freedom. If groups "
            "are coded as numbers, write factor(group)."
        )
    chosen = list(terms) if which is None else check_names(which, "which", [*terms], "factors")
    tables, notes = {}, []
    for name in chosen:
        cells, names = _cells(fit, terms[name])
        means, root, is_exact = (_adjusted_means if adjusted else _sequential_means)(fit, cells)
        tables[name] = _pairs(fit, pd.Series(means, names), root, ordered, level)
        if len(empty := names[np.isnan(means)]):
            notes.append(f"Empty cells leave no mean to compare for {listing(empty)} of {name}.")
        if not is_exact:
            notes.append(
                f"The design is unbalanced or has covariates, so R's means of {name} are biased "
                "by the other terms. Pass adjusted=True."
            )
    for note in notes:
        warn(note)
    table = pd.concat(tables, names=["term", "comparison"])
    return TukeyComparisons(table, level, fit.n_obs, fit._call, (*fit._notes(), *notes))


def _cells(fit: LinearModel, position: int) -> tuple[_Cells, pd.Index]:
    """Each factor's code in each cell of a term, and the cells' names."""
    design = fit._matrix.design
    levels = {item: design.variables[item].levels or () for item, _ in design.terms[position]}
    shape = [*map(len, levels.values())]
    if (count := math.prod(shape)) > _MOST_MEANS:
        raise InputError(f"{count:,} means make too many pairs; the limit is {_MOST_MEANS:,}.")
    codes = np.unravel_index(np.arange(count), shape, order="F")
    names = [":".join(cell[::-1]) for cell in itertools.product(*reversed(levels.values()))]
    return dict(zip(levels, codes, strict=True)), pd.Index(names)


def _adjusted_means(fit: LinearModel, cells: _Cells) -> tuple[Floats, Floats, bool]:
    """The means, a root of their covariances at a variance of 1, and whether they are exact."""
    rows = fit._matrix.marginal_rows(cells)
    means = np.where(
        fit._matrix.aliasing_test(fit._null_space)(rows),
        np.nan,
        rows @ fit.coefficients.fillna(0).to_numpy(),
    )
    return means, rows @ np.nan_to_num(fit._root), True


def _sequential_means(fit: LinearModel, cells: _Cells) -> tuple[Floats, Floats, bool]:
    """As R's ``model.tables``: cell means of the projections on the term and on those within it."""
    matrix, solution, weights = fit._matrix, fit._solution, fit._sample.weights
    shape = [codes[-1] + 1 for codes in cells.values()]
    places = np.ravel_multi_index([matrix.values[item] for item in cells], shape, order="F")
    sizes = np.bincount(places, weights, math.prod(shape))
    totals = np.zeros((len(sizes), matrix.width))
    for start, stop in block_spans(len(places), matrix.width):
        np.add.at(totals, places[start:stop], (matrix.block(start, stop) * weights[start:stop]).T)
    sizes = np.where(sizes > 0, sizes, np.nan)
    averages, assign = totals / sizes[:, None], matrix.design.assign()
    terms = [{part.variable for part in term} for term in matrix.design.terms]
    within = np.array([term <= set(cells) for term in terms])[assign[solution.used]]
    means = averages @ np.nan_to_num(fit._root) @ (solution.effects[:, 0] * within)
    # Differences are unbiased if the other variables' columns have one mean in all cells.
    apart = np.array([term.isdisjoint(cells) for term in terms])[assign]
    typical = lengths_of(solution.rows) / np.sqrt(weights.sum())
    is_exact = (np.ptp(averages[~np.isnan(sizes)], axis=0) <= 1e-9 * typical)[apart].all()
    return means, np.diag(sizes**-0.5), bool(is_exact)


def _pairs(
    fit: LinearModel, means: pd.Series, root: Floats, ordered: bool, level: float
) -> pd.DataFrame:
    order = np.argsort(means.to_numpy(), kind="stable") if ordered else np.arange(len(means))
    first, second = (order[side] for side in np.triu_indices(len(means), 1))
    values, names = means.to_numpy(), means.index.to_numpy(object)
    # Centred, so that what all the means share costs no digits. An empty cell has no variance.
    root = np.nan_to_num(root)
    covariances = (root := root - root.mean(axis=0)) @ root.T
    variances = covariances.diagonal()
    with np.errstate(all="ignore"):
        spreads = (variances[first] + variances[second]) / 2 - covariances[first, second]
        errors = fit.sigma * np.sqrt(spreads)
        differences = values[second] - values[first]
        statistics = np.abs(differences) / errors
    distribution = StudentizedRange(len(means), fit.df_residual)
    margins = distribution.quantile(level) * errors
    columns = {
        "estimate": differences,
        "conf_low": differences - margins,
        "conf_high": differences + margins,
        "p_value": distribution.beyond(statistics),
    }
    return pd.DataFrame(columns, names[second] + "-" + names[first])
