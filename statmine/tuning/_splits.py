"""Divide rows as caret and caTools do, draw for draw. Rows are positions from 0."""

import math
from typing import overload

import numpy as np
import pandas as pd

from statmine._core.collation import collation_key
from statmine._core.columns import (
    Column,
    Flags,
    Floats,
    Integers,
    as_factor,
    as_floats,
    as_series,
    check_same_rows,
    kind_of,
    refuse_missing_rows,
)
from statmine._core.errors import InputError, listing, warn
from statmine._core.memory import check_fits
from statmine._core.options import check_flags, check_integer, check_number
from statmine._model.encoding import level_name
from statmine._model.intervals import interval_codes, interval_labels
from statmine.descriptive import quantile
from statmine.rng import RRandom, Seed, as_random

_MOST_BREAKS = 5  # of a numeric outcome, in folds


@overload
def create_data_partition(
    y: Column, *, p: float = ..., times: None = ..., groups: int = ..., seed: Seed = ...
) -> Integers: ...
@overload
def create_data_partition(
    y: Column, *, p: float = ..., times: int, groups: int = ..., seed: Seed = ...
) -> list[Integers]: ...
def create_data_partition(
    y: Column, *, p: float = 0.5, times: int | None = None, groups: int = 5, seed: Seed = None
) -> Integers | list[Integers]:
    """The positions of the training rows, drawn within classes: ``caret::createDataPartition``.

    Each class gives the share `p` of its rows, rounded up. A class so small that all of its rows
    go to training gets a warning. Rows with a missing outcome are a class of their own.

    Parameters
    ----------
    y
        The outcome. Numbers are grouped by their quantiles, so make 0/1 classes a categorical.
    p
        The share for training.
    times
        Ask for a list of this many partitions, rather than for one array.
    groups
        For numbers, how many breaks to take, the extremes included: 5 gives the quartiles.
    seed
        ``seed=n`` gives the rows of R's ``set.seed(n)``.

    Examples
    --------
    >>> from statmine.datasets import load
    >>> iris = load("iris")
    >>> rows = create_data_partition(iris["Species"], p=0.8, seed=1)
    >>> training, test = iris.iloc[rows], iris.drop(iris.index[rows])
    >>> len(training), len(test)
    (120, 30)
    """
    column, p = _outcome(y), check_number(p, "p", 0, 1, strict=True)
    count = 1 if times is None else check_integer(times, "times", 1)
    breaks = max(min(check_integer(groups, "groups", 1), len(column)), 2)
    codes, names = _strata(column, breaks)
    members = _members(np.where(codes < 0, len(names), codes))
    sizes = {code: math.ceil(len(rows) * p) for code, rows in members.items()}
    check_samples_fit(count, sum(sizes.values()))
    if whole := [code for code, rows in members.items() if sizes[code] == len(rows)]:
        if len(whole) == len(members):
            raise InputError(
                f"With `p={p:g}`, every class of `y` is too small to leave a row for testing. "
                "Lower `p`, or merge classes."
            )
        if kind_of(column) != "numeric" and (small := [names[c] for c in whole if c < len(names)]):
            warn(f"The test rows have none of {listing(small)}, which had too few rows to split.")
    random = as_random(seed)

    def draw() -> Integers:
        drawn = (r if len(r) == 1 else random.sample(r, sizes[c]) for c, r in members.items())
        return np.sort(np.concatenate(list(drawn)))

    return draw() if times is None else [draw() for _ in range(count)]


def create_folds(
    y: Column, k: int = 10, *, return_train: bool = False, seed: Seed = None
) -> list[Integers]:
    """The positions of each fold's rows, drawn within classes: ``caret::createFolds``.

    A class of fewer than `k` rows is absent from some folds. As in caret, a fold that gets no row
    is dropped, and a `k` of at least the number of rows gives each row its own fold.

    Parameters
    ----------
    y
        The outcome, with no missing value. Numbers are grouped by up to four quantile ranges.
    k
        The number of folds.
    return_train
        Give the rows outside each fold instead.
    seed
        ``seed=n`` gives the folds of R's ``set.seed(n)``.

    Examples
    --------
    >>> [fold.tolist() for fold in create_folds(list("aaabbb"), 3, seed=1)]
    [[0, 3], [1, 4], [2, 5]]
    """
    check_flags(return_train=return_train)
    column, k = _outcome(y), check_integer(k, "k", 2)
    refuse_missing_rows(column.isna().to_numpy(), column.index, "`y`")
    folds = np.arange(len(column))
    if k < len(column):
        codes, names = _strata(column, min(max(len(column) // k, 2), _MOST_BREAKS))
        members, random = _members(codes), as_random(seed)
        # caret visits the classes by their names, whatever the order of the levels.
        for code in sorted(members, key=lambda code: collation_key(names[code])):
            rounds, spare = divmod(len(members[code]), k)
            labels = np.append(np.tile(np.arange(k), rounds), random.sample(k, spare))
            folds[members[code]] = random.sample(labels) if rounds else labels
    held_out = list(_members(folds).values())
    if not return_train:
        return held_out
    check_samples_fit(len(held_out), len(column))
    return [np.delete(np.arange(len(column)), rows) for rows in held_out]


def create_multi_folds(
    y: Column, k: int = 10, times: int = 5, *, seed: Seed = None
) -> list[Integers]:
    """The training rows of each fold of repeated cross-validation: ``caret::createMultiFolds``.

    Parameters
    ----------
    y, k, seed
        As in `create_folds`.
    times
        The number of repeats, whose folds follow each other in the list.

    Examples
    --------
    >>> [len(rows) for rows in create_multi_folds(list("aaabbb"), 3, 2, seed=1)]
    [4, 4, 4, 4, 4, 4]
    """
    column, times, random = _outcome(y), check_integer(times, "times", 1), as_random(seed)
    check_samples_fit(times * min(check_integer(k, "k", 2), len(column)), len(column))
    repeats = (create_folds(column, k, return_train=True, seed=random) for _ in range(times))
    return [rows for folds in repeats for rows in folds]


def create_resample(y: Column, times: int = 10, *, seed: Seed = None) -> list[Integers]:
    """The positions in each bootstrap sample, sorted: ``caret::createResample``.

    Parameters
    ----------
    y
        The outcome, of which only the length counts.
    times
        The number of samples.
    seed
        ``seed=n`` gives the samples of R's ``set.seed(n)``.

    Examples
    --------
    >>> create_resample(list("abcde"), 1, seed=1)
    [array([0, 0, 1, 3, 4])]
    """
    rows, times, random = len(_outcome(y)), check_integer(times, "times", 1), as_random(seed)
    check_samples_fit(times, rows)
    return [np.sort(random.sample(rows, replace=True)) for _ in range(times)]


def sample_split(
    y: Column, split_ratio: float = 2 / 3, *, group: Column | None = None, seed: Seed = None
) -> Flags:
    """Whether each row is for training, drawn within the values of `y`: ``caTools::sample.split``.

    If there are more than half as many distinct values as rows, rows are drawn regardless of `y`.

    Parameters
    ----------
    y
        The outcome, with no missing value.
    split_ratio
        The share of each value's rows to take, rounded, and at least one; or from 1 up, the
        number of rows in all.
    group
        A label for each row. Rows with one label stay together: where caTools would divide a group,
        it goes to the side that has most of it.
    seed
        ``seed=n`` gives the split of R's ``set.seed(n)``.

    Examples
    --------
    >>> sample_split(list("aaabbb"), seed=1).tolist()
    [True, True, False, False, True, True]
    """
    column, ratio = _outcome(y), check_number(split_ratio, "split_ratio", 0, strict=True)
    refuse_missing_rows(column.isna().to_numpy(), column.index, "`y`")
    groups = np.arange(len(column))
    if group is not None:
        labels = as_series(group, "`group`")
        check_same_rows(group, "`group`", y, "`y`")
        refuse_missing_rows(labels.isna().to_numpy(), labels.index, "`group`")
        groups = pd.factorize(labels)[0]
    if ratio >= 1 and check_integer(split_ratio, "split_ratio") >= len(column):
        raise InputError(f"`split_ratio` asks for {ratio:,.0f} rows of only {len(column):,}.")
    chosen = _split(
        pd.factorize(column)[0], ratio, None if group is None else groups, as_random(seed)
    )
    chosen = _group_means(chosen, groups) >= 0.5
    if chosen.all() or not chosen.any():
        raise InputError(
            f"With `split_ratio={ratio:g}`, `y` is too small to put rows on both sides."
        )
    return chosen


def check_samples_fit(count: int, rows: int) -> None:
    check_fits(8 * count * rows, f"{count:,} samples of {rows:,} rows", "Ask for fewer.")


def _split(codes: Integers, ratio: float, groups: Integers | None, random: RRandom) -> Flags:
    chosen, count = np.zeros(len(codes), bool), codes.max() + 1

    def pick(rows: Integers, size: float) -> Integers:
        keys = random.runif(len(rows))
        if groups is not None:
            keys = _group_means(keys, pd.factorize(groups[rows])[0])
        return rows[np.argsort(keys, kind="stable")[: max(int(size), 1)]]

    if count == 1 or 2 * count > len(codes):
        chosen[pick(np.arange(len(codes)), ratio if ratio >= 1 else ratio * len(codes))] = True
        return chosen
    share = ratio / len(codes) if ratio >= 1 else ratio
    for rows in _members(codes).values():
        chosen[pick(rows, round(len(rows) * share))] = True
    if ratio >= 1 and (excess := int(chosen.sum() - ratio)):
        chosen[random.sample(np.flatnonzero(chosen == (excess > 0)), abs(excess))] = excess < 0
    return chosen


def _group_means(values: Floats | Flags, groups: Integers) -> Floats:
    return (np.bincount(groups, values) / np.bincount(groups))[groups]


def _outcome(y: Column) -> pd.Series:
    column = as_series(y, "`y`")
    if len(column) < 2:
        raise InputError(f"`y` must have at least 2 rows to divide, not {len(column)}.")
    if column.isna().all():
        raise InputError("`y` is missing in every row.")
    return column


def _strata(column: pd.Series, breaks: int) -> tuple[Integers, list[str]]:
    """Each row's class, or its range between quantiles, with -1 for none; and their names."""
    if kind_of(column) != "numeric":
        factor = as_factor(column, "`y`")
        return factor.codes.astype(np.intp), [level_name(level) for level in factor.levels]
    values = as_floats(column, "`y`", allow_missing=True)
    present = ~np.isnan(values)
    edges = np.unique(quantile(values[present], np.linspace(0, 1, breaks)))
    if len(edges) == 1:
        return present - np.intp(1), ["all"]
    codes = interval_codes(values, edges, right=True, include_lowest=True)
    return np.where(present, codes, -1), interval_labels(edges, 3, True, True)


def _members(codes: Integers) -> dict[int, Integers]:
    """The rows that have each code, from the lowest code."""
    order = np.argsort(codes, kind="stable")
    found, starts = np.unique(codes[order], return_index=True)
    return dict(zip(found.tolist(), np.split(order, starts[1:]), strict=True))
