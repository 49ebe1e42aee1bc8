"""The tables of all pairs of ordinal columns, summed over the partitions of a Dask DataFrame."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Integers, as_weights, column_label, kind_of
from statmine._core.compiled import read_only
from statmine._core.errors import InputError, listing
from statmine._core.threads import map_threads, spans
from statmine.correlation._columns import no_complete_rows, read_samples, source_of, usable_rows
from statmine.correlation._input import ordinal_sample
from statmine.correlation._tables import Tabulator, empty_tables

_MERGED_AT_ONCE = 8
_MOST_CATEGORIES = 10_000


@dataclass(frozen=True)
class Counts:
    """The table of all categories against all, with each category's total on its diagonal."""

    table: Floats
    levels: list[list[Any]]  # of each column
    orders: list[set[tuple[Any, ...]]]  # of each column, as each partition lists its levels
    missing: Integers
    n_rows: int
    n_incomplete: int
    n_used: int = 0
    weight_used: float = 0.0

    @property
    def offsets(self) -> Integers:
        return np.cumsum([0, *map(len, self.levels)])

    def tables(self, first: Integers, second: Integers) -> Floats:
        offsets = self.offsets
        tables = empty_tables(offsets, first, second)
        for table, i, j in zip(tables, first, second, strict=True):
            counts = self.table[offsets[i] : offsets[i + 1], offsets[j] : offsets[j + 1]]
            table[: len(counts), : counts.shape[1]] = counts
        return tables


def count_partitions(
    data: Any, names: pd.Index, declared: set[Hashable], weights: str | None, listwise: bool
) -> Counts:
    """One pass over the data. Partitions need not share their levels."""
    import dask

    empty = data._meta
    if numeric := [x for x in names if x not in declared and kind_of(empty[x]) == "numeric"]:
        raise InputError(
            f"In a Dask table every column must be ordinal, but {listing(numeric)} is numeric. "
            'Name it in `ordinal`, set ordinal="all", or call `.compute()`.'
        )
    count, merge = dask.delayed(_count), dask.delayed(_merge)
    parts = [count(part, list(declared), weights, listwise) for part in data.to_delayed()]
    while len(parts) > 1:
        parts = [merge(*parts[slice(*span)]) for span in spans(len(parts), _MERGED_AT_ONCE)]
    counts = parts[0].compute()
    if not counts.table.any():
        raise no_complete_rows(names, counts.missing, counts.n_rows)
    ordered = [
        _in_order(name, empty[name], orders, name in declared)
        for name, orders in zip(names, counts.orders, strict=True)
    ]
    return _relabelled([counts], ordered)


def _count(
    frame: pd.DataFrame, declared: list[Hashable], weights: str | None, listwise: bool
) -> Counts:
    frequencies = np.ones(len(frame))
    if weights is not None:
        frame, column = frame.drop(columns=weights), frame[weights]
        frequencies = (
            as_weights(column, frame) if (column != 0).fillna(True).any() else 0 * frequencies
        )
    gaps, size = frame.isna().to_numpy(), frame.shape[1]
    missing, rows = gaps.sum(axis=0), (len(frame), int(gaps.any(axis=1).sum()))
    nothing = Counts(np.zeros((0, 0)), [[]] * size, [set()] * size, missing, *rows)
    if not len(frame):
        return nothing
    # A column of text with no value in this partition would pass for numbers.
    all_missing = frame.columns[missing == len(frame)]
    samples, levels = read_samples(frame, {*declared, *all_missing}, read_only(frequencies), 0)
    samples = usable_rows(samples, listwise)
    if not len(samples[0].values):
        return nothing

    tabulator = Tabulator(samples)
    offsets = tabulator.offsets
    _check_size(offsets[-1])
    table = np.zeros((offsets[-1], offsets[-1]))
    sizes = np.diff(offsets)

    def count_with_earlier(row: int) -> None:
        tables = tabulator.tables(np.full(row, row), np.arange(row))
        are_real = np.arange(tables.shape[2]) < sizes[:row, None]
        table[offsets[row] : offsets[row + 1], : offsets[row]] = tables.swapaxes(0, 1)[:, are_real]

    map_threads(count_with_earlier, range(1, size))
    table += table.T + np.diag(tabulator.totals)
    labels = [found.tolist() for found in levels.values()]
    real = np.concatenate(
        [start + np.arange(len(x)) for start, x in zip(offsets, labels, strict=False)]
    )
    orders, used = [{tuple(x)} for x in labels], samples[0].weights
    return Counts(table[np.ix_(real, real)], labels, orders, missing, *rows, len(used), used.sum())


def _check_size(n_categories: int) -> None:
    if n_categories > _MOST_CATEGORIES:
        raise InputError(
            f"The columns have {n_categories:,} levels in all, and a Dask table may have "
            f"{_MOST_CATEGORIES:,}. Leave out those that are not items."
        )


def _merge(*parts: Counts) -> Counts:
    by_column = zip(*(part.levels for part in parts), strict=True)
    return _relabelled(parts, [list(dict.fromkeys(chain(*levels))) for levels in by_column])


def _relabelled(parts: Sequence[Counts], levels: list[list[Any]]) -> Counts:
    """The sum of the parts, with each column's categories in the order of `levels`."""
    keys = [(column, level) for column, labels in enumerate(levels) for level in labels]
    _check_size(len(keys))
    places, table = {key: place for place, key in enumerate(keys)}, np.zeros((len(keys), len(keys)))
    for part in parts:
        at = [
            places[column, level] for column, labels in enumerate(part.levels) for level in labels
        ]
        table[np.ix_(at, at)] += part.table
    orders = [set().union(*found) for found in zip(*(part.orders for part in parts), strict=True)]
    missing = np.sum([part.missing for part in parts], axis=0)
    rows = sum(part.n_rows for part in parts), sum(part.n_incomplete for part in parts)
    used = sum(part.n_used for part in parts), sum(part.weight_used for part in parts)
    return Counts(table, levels, orders, missing, *rows, *used)


def _in_order(
    name: Hashable, empty: pd.Series, orders: set[tuple[Any, ...]], declared: bool
) -> list[Any]:
    """All of a column's levels, checked and ordered as they would be in memory."""
    column = pd.Series(list(set().union(*orders)))
    if kind_of(empty) in {"factor", "ordered"}:
        levels = _one_order(name, orders)
        column = pd.Series(pd.Categorical(levels, levels, ordered=kind_of(empty) == "ordered"))
    sample, levels = ordinal_sample(
        source_of(name, column), np.ones(len(column)), declared=declared
    )
    return levels[np.unique(sample.values)].tolist()


def _one_order(name: Hashable, orders: set[tuple[Any, ...]]) -> list[Any]:
    """The only order of all levels that agrees with every partition's."""
    sorter: TopologicalSorter[Any] = TopologicalSorter({x: () for order in orders for x in order})
    steps = {step for order in orders for step in pairwise(order)}
    for lower, higher in steps:
        sorter.add(higher, lower)
    with suppress(CycleError):
        levels = list(sorter.static_order())
        if steps.issuperset(pairwise(levels)):
            return levels
    raise InputError(
        f"The partitions do not settle the order of the levels of {column_label(name)}. State it "
        "with `.astype(pd.CategoricalDtype(levels, ordered=True))`."
    )
