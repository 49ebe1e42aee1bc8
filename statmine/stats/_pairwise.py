"""Compare every pair of groups, and adjust for their number."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table
from statmine._core.errors import InputError, listing, warn
from statmine._core.magnitude import power_of_two
from statmine._core.options import check_choice, check_flags, check_optional_flags
from statmine._core.printing import matrix_text
from statmine._core.progress import counted
from statmine._core.result import frozen
from statmine.stats._adjust import METHODS, p_adjust
from statmine.stats._htest import HTest
from statmine.stats._means import difference_error
from statmine.stats._model_text import p_value_texts
from statmine.stats._moments import ROUNDING, group_moments
from statmine.stats._rank_laws import rank_sum, signed_rank
from statmine.stats._samples import Groups, Reader, any_numbers, finite_numbers, read_groups
from statmine.stats._tails import Tails, refuse_unused
from statmine.stats._wilcoxon import NOT_EXACT, wilcoxon_p, wilcoxon_title

_MOST_GROUPS, _MOST_PRINTED = 3_000, 50


@frozen
class PairwiseTests(HTest):
    """An `HTest` whose `p_value` is R's lower triangle of adjusted p-values.

    A one-sided alternative says that the row's group is less or greater than the column's.
    """

    p_value: pd.DataFrame
    p_adjust_method: str = "holm"

    def to_frame(self) -> pd.DataFrame:
        """A row for each pair, with its adjusted p-value."""
        table = self.p_value
        i, j = np.tril_indices(len(table))
        values = table.to_numpy()[i, j]
        return pd.DataFrame(
            {"group1": table.index[i], "group2": table.columns[j], "p_value": values}
        )

    def _lines(self) -> list[str]:
        return [
            f"Pairwise comparisons using {self.method}",
            f"data:  {self.data_name}",
            f"P value adjustment method: {self.p_adjust_method}",
        ]

    def _display(self) -> list[str | pd.DataFrame]:
        return [*self._lines(), self.p_value]

    def _text(self) -> str:
        shown = self.p_value.iloc[:_MOST_PRINTED, :_MOST_PRINTED]
        p = shown.to_numpy()
        cells = np.where(np.isnan(p), "-", np.reshape(p_value_texts(p.ravel(), 2), p.shape))
        table = matrix_text(cells.T.tolist(), *shown.axes, right=False)
        if more := len(self.p_value) - len(shown):
            table += f"\n... and {more:,} more"
        title, data, adjustment = self._lines()
        return "\n".join([f"\n\t{title} \n\n{data} \n\n{table}\n\n{adjustment} ", *self._notes()])


def pairwise_t_test(
    x: Column | Table | str,
    g: Column | Table | None = None,
    *,
    data: Table | None = None,
    subset: Column | str | None = None,
    p_adjust_method: str = "holm",
    pool_sd: bool | None = None,
    paired: bool = False,
    var_equal: bool = False,
    alternative: str = "two.sided",
) -> PairwiseTests:
    """R's ``pairwise.t.test``.

    Parameters
    ----------
    x, g
        Values and their groups; "y ~ g" and its table; or a list, dict or table of samples.
    p_adjust_method
        A method of `p_adjust`.
    pool_sd
        Use one standard deviation from all the groups. This is the default unless `paired`.
    paired
        Pair the values of the groups in the order of their rows.
    var_equal
        With `pool_sd=False`, use Student's test for each pair in the place of Welch's.
    data, subset, alternative
        As in `t_test`.

    Examples
    --------
    >>> pairwise_t_test({"a": [1, 2, 4], "b": [3, 5, 6], "c": [8, 9, 13]}).p_value.round(4)
            a       b
    b  0.1975     NaN
    c  0.0094  0.0323
    """
    from scipy.special import stdtr

    check_flags(paired=paired, var_equal=var_equal)
    check_optional_flags(pool_sd=pool_sd)
    tails, pool_sd = Tails.checked(alternative), not paired if pool_sd is None else pool_sd
    refuse_unused("to pairs", pool_sd=paired and pool_sd, var_equal=paired and var_equal)
    groups = _read(x, g, data, subset, p_adjust_method, paired, finite_numbers)
    if paired:
        method, unit = "paired t tests", power_of_two(np.nanmax(np.abs(groups.values)))
        centre, error, df = np.hstack([_paired_moments(d / unit) for d in _differences(groups)])
        size = np.abs(centre)
    else:
        method = f"t tests with {'pooled' if pool_sd else 'non-pooled'} SD"
        moments, (i, j) = group_moments(groups), np.tril_indices(len(groups.levels), -1)
        sizes, means = moments.sizes, moments.means
        centre, size = means[i] - means[j], np.maximum(np.abs(means[i]), np.abs(means[j]))
        if pool_sd and (sizes > 1).any():
            error, df = np.sqrt(moments.pooled * (1 / sizes[i] + 1 / sizes[j])), (sizes - 1).sum()
        else:
            if pool_sd or not var_equal:
                groups.refuse(sizes < 2, "one value, and so no standard deviation. Drop it.")
            error, df = difference_error(moments, i, j, var_equal)
    t = centre / np.where(error > ROUNDING * size, error, np.nan)
    p = tails.p_value(stdtr(df, t), stdtr(df, -t))
    return _result(method, groups, p, p_adjust_method, tails)


def _paired_moments(differences: Floats) -> Floats:
    """The mean, its standard error and the degrees of freedom of each row."""
    n = (~np.isnan(differences)).sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        means = np.nansum(differences, axis=1) / n
        squares = np.nansum((differences - means[:, None]) ** 2, axis=1)
        return np.array([means, np.sqrt(squares / (n * (n - 1))), n - 1])


def pairwise_wilcox_test(
    x: Column | Table | str,
    g: Column | Table | None = None,
    *,
    data: Table | None = None,
    subset: Column | str | None = None,
    p_adjust_method: str = "holm",
    paired: bool = False,
    exact: bool | None = None,
    correct: bool = True,
    alternative: str = "two.sided",
) -> PairwiseTests:
    """R's ``pairwise.wilcox.test``. As in R, the title names the test of the first pair.

    Parameters
    ----------
    x, g, data, subset, p_adjust_method, paired, alternative
        As in `pairwise_t_test`.
    exact, correct
        As in `wilcox_test`.

    Examples
    --------
    >>> pairwise_wilcox_test({"a": [1, 2, 4], "b": [3, 5, 6], "c": [8, 9, 13]}).p_value.round(4)
         a    b
    b  0.3  NaN
    c  0.3  0.3
    """
    check_flags(paired=paired, correct=correct)
    check_optional_flags(exact=exact)
    tails = Tails.checked(alternative)
    groups = _read(x, g, data, subset, p_adjust_method, paired, any_numbers)
    if paired:
        pairs = ((signed_rank(d), (d == 0).any()) for rows in _differences(groups) for d in rows)
    else:
        samples = [np.sort(sample) for sample in groups.split()]
        pairs = ((rank_sum(a, b), False) for i, a in enumerate(samples) for b in samples[:i])
    shown = counted(pairs, math.comb(len(groups.levels), 2), "Pairs")
    p, is_exact = zip(*(wilcoxon_p(*pair, tails, exact, correct) for pair in shown), strict=True)
    if exact and not all(is_exact):
        warn(NOT_EXACT)
    method = wilcoxon_title(paired, is_exact[0], correct)
    return _result(method, groups, np.array(p), p_adjust_method, tails)


def _read(
    x: Any, g: Any, data: Any, subset: Any, adjust: str, paired: bool, read: Reader
) -> Groups:
    check_choice(adjust, "p_adjust_method", METHODS)
    groups = read_groups(x, g, data, subset, link="and", read=read, keep_gaps=paired)
    if len(groups.levels) > _MOST_GROUPS:
        raise InputError(
            f"There are {len(groups.levels):,} groups, and the limit is {_MOST_GROUPS:,}. "
            "Check that the values come first, and their groups second."
        )
    return groups


def _differences(groups: Groups) -> Iterator[Floats]:
    """For each group but the first, its differences from each earlier one."""
    sizes = np.bincount(groups.codes)
    fault = f"a size other than the {sizes[0]:,} of {groups.levels[0]!r}, so the rows do not pair."
    groups.refuse(sizes != sizes[0], f"{fault} Give each absent value a row, as missing.")
    samples = np.array(groups.split())
    for i in range(1, len(samples)):
        with np.errstate(invalid="ignore"):
            differences = samples[i] - samples[:i]
        yield differences


def _result(method: str, groups: Groups, p: Floats, adjust: str, tails: Tails) -> PairwiseTests:
    levels = groups.levels
    i, j = np.tril_indices(len(levels) - 1)
    if (untested := np.isnan(p)).any():
        pairs = zip(i[untested], j[untested], strict=True)
        names = [f"{levels[row + 1]} against {levels[column]}" for row, column in pairs]
        warn(f"There is no variation, and so no test, for {listing(names)}.")
    table = np.full((len(levels) - 1,) * 2, np.nan)
    table[i, j] = p_adjust(p, adjust)
    return PairwiseTests(
        method,
        p_value=pd.DataFrame(table, levels[1:], levels[:-1]),
        alternative=tails.alternative,
        p_adjust_method=adjust,
        **groups.about,
    )
