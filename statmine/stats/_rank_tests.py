"""Rank tests of several groups."""

from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    Table,
    as_factor,
    as_matrix,
    as_series,
    check_same_rows,
    check_size,
    refuse_missing_rows,
)
from statmine._core.errors import InputError, listing
from statmine._core.shapes import as_variables, is_table
from statmine._model.syntax import Call, deparse, parse
from statmine.stats._htest import HTest
from statmine.stats._rank_laws import midranks
from statmine.stats._samples import (
    formula_frame,
    name_of,
    ordered_values,
    read_groups,
    refuse_formula_options,
)
from statmine.stats._tails import refuse_unused


def kruskal_test(
    x: Column | Table | str,
    g: Column | Table | None = None,
    *,
    data: Table | None = None,
    subset: Column | str | None = None,
) -> HTest:
    """R's ``kruskal.test``: the Kruskal-Wallis test, corrected for ties.

    Parameters
    ----------
    x, g
        "y ~ g" and its table; values and their groups; or a list, dict or table of samples.
        The values may be an ordered categorical.
    data, subset
        As in `t_test`.

    Examples
    --------
    >>> round(kruskal_test([[1, 2, 4], [3, 5, 6], [8, 9, 13]]).statistic, 4)
    6.4889
    """
    from scipy.special import chdtrc

    groups = read_groups(x, g, data, subset, read=ordered_values)
    ranks = midranks(groups.values) - (len(groups.values) + 1) / 2
    if not ranks.any():
        raise InputError(f"All values of {groups.name} are tied, so there are no ranks to compare.")
    between = (np.bincount(groups.codes, ranks) ** 2 / np.bincount(groups.codes)).sum()
    statistic, df = float((len(ranks) - 1) * between / (ranks @ ranks)), len(groups.levels) - 1
    return HTest(
        "Kruskal-Wallis rank sum test",
        p_value=float(chdtrc(df, statistic)),
        statistics={"Kruskal-Wallis chi-squared": statistic},
        parameters={"df": df},
        **groups.about,
    )


def friedman_test(
    y: Column | Table | str,
    groups: Column | Table | None = None,
    blocks: Column | None = None,
    *,
    data: Table | None = None,
    subset: Column | str | None = None,
) -> HTest:
    """R's ``friedman.test``, for one value of each group in each block, corrected for ties.

    A block with a missing value is left out. `n_obs` and `n_missing` count blocks.

    Parameters
    ----------
    y, groups, blocks
        A table with a row for each block and a column for each group; "y ~ group | block" and its
        table; or three columns.
    data, subset
        As in `t_test`.

    Examples
    --------
    >>> friedman_test([[1, 2, 3], [2, 4, 5], [1, 5, 3], [2, 3, 7]]).statistic
    6.5
    """
    from scipy.special import chdtrc
    from scipy.stats import rankdata

    if isinstance(y, str):
        refuse_unused("to a formula", blocks=blocks is not None)
        y, groups, blocks = _formula_columns(y, groups, data, subset)
    else:
        refuse_formula_options(data, subset)
    if is_table(y):
        refuse_unused("to a table", groups=groups is not None, blocks=blocks is not None)
        check_size(frame := as_variables(y, "`y`"), columns=2, label="`y`")
        values, name = as_matrix(frame, allow_missing=True, allow_infinite=True), "y"
    else:
        values = _by_block(y, groups, blocks)
        name = f"{name_of(y, 'y')} and {name_of(groups, 'groups')} and {name_of(blocks, 'blocks')}"
    complete, df = values[~np.isnan(values).any(axis=1)], values.shape[1] - 1
    if not len(complete):
        raise InputError("No block has a value for every group. Leave out the emptiest groups.")
    ranks = rankdata(complete, axis=1) - (df + 2) / 2
    if not ranks.any():
        raise InputError("The values within each block are tied, so there are no ranks to compare.")
    statistic = float(df * (ranks.sum(axis=0) ** 2).sum() / (ranks**2).sum())
    return HTest(
        "Friedman rank sum test",
        name,
        float(chdtrc(df, statistic)),
        n_obs=len(complete),
        n_missing=len(values) - len(complete),
        statistics={"Friedman chi-squared": statistic},
        parameters={"df": df},
    )


def _formula_columns(formula: str, *source: Any) -> list[pd.Series]:
    match parse(formula):
        case Call("~", (response, Call("|", sides))):
            model = formula_frame(deparse(Call("~", (response, Call("+", sides)))), *source)
            if (len(model.response), len(model.predictors)) == (1, 2):
                return [c.rename(name) for name, c in (model.response | model.predictors).items()]
    raise InputError(f"The formula {formula!r} must have the form 'y ~ group | block'.")


def _by_block(y: Column, groups: Column | None, blocks: Column | None) -> Floats:
    if groups is None or blocks is None:
        raise InputError("`y` is one column. Give `groups` and `blocks` too, or give a table.")
    values, factors = ordered_values(y, "`y`"), []
    for given, label in ((blocks, "`blocks`"), (groups, "`groups`")):
        column = as_series(given, label)
        check_same_rows(given, label, y, "`y`")
        refuse_missing_rows(column.isna(), column.index, label)
        factors.append(as_factor(column, label).without_unused())
    rows, columns = factors
    if (k := len(columns.levels)) < 2:
        raise InputError(f"This test needs two groups or more, but `groups` has {k}.")
    cells = rows.codes.astype(np.int64) * k + columns.codes
    unfit = rows.counts() != k
    unfit[rows.codes[pd.Index(cells).duplicated()]] = True
    if unfit.any():
        raise InputError(
            f"Each block needs one row for each of the {k} groups, which is not so in block "
            f"{listing(rows.levels[unfit])}. Average the replicates, or drop those blocks."
        )
    table = np.empty(len(values))
    table[cells] = values
    return table.reshape(-1, k)
