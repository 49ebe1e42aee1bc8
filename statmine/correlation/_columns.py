"""The columns of a table as samples, on the rows that a matrix uses."""

from collections.abc import Hashable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, column_label, kind_of
from statmine._core.compiled import read_only
from statmine._core.errors import InputError
from statmine._core.options import check_names
from statmine._core.threads import map_threads, spans
from statmine.correlation._input import Source, continuous_sample, ordinal_sample
from statmine.correlation._weights import Weighting, with_mean_weight_one

MOST_COLUMNS = 10_000
_VALUES_PER_TASK = 500_000


def declared_ordinal(ordinal: Any, columns: pd.Index) -> set[Hashable]:
    if not 2 <= len(columns) <= MOST_COLUMNS:
        raise InputError(f"`data` must have 2 to {MOST_COLUMNS:,} columns, not {len(columns):,}.")
    if isinstance(ordinal, str) and ordinal == "all":
        return set(columns)
    return set(check_names(ordinal, "ordinal", columns))


def source_of(name: Hashable, column: pd.Series) -> Source:
    return Source(column, column_label(name), f"data[{name!r}]")


def read_samples(
    frame: pd.DataFrame, declared: set[Hashable], weights: Floats, bins: int
) -> tuple[list[Any], dict[int, pd.Index]]:
    """A sample for each column, and the levels of the ordinal ones by position."""
    if not len(frame):
        raise InputError("`data` has no rows.")
    sources = [source_of(name, column) for name, column in frame.items()]
    samples: list[Any] = [None] * len(sources)
    levels = {}

    def convert(span: tuple[int, int]) -> None:
        for i in range(*span):
            named = sources[i].column.name in declared
            if named or kind_of(sources[i].column) != "numeric":
                samples[i], levels[i] = ordinal_sample(sources[i], weights, declared=named)
            else:
                samples[i] = continuous_sample(sources[i], weights, bins)

    map_threads(convert, spans(len(sources), _VALUES_PER_TASK // len(frame)))
    return samples, dict(sorted(levels.items()))


class Read(NamedTuple):
    samples: list[Any]  # on the rows that are used
    levels: dict[int, pd.Index]
    n_incomplete: int


def read_table(
    table: pd.DataFrame,
    declared: set[Hashable],
    weighed: Weighting,
    listwise: bool,
    *,
    std_err: bool,
    bins: int = 2,
) -> Read:
    """A table, which may hold its own weights, as the samples that a matrix is fitted to."""
    frame = table.drop(columns=weighed.given) if isinstance(weighed.given, str) else table
    samples, levels = read_samples(frame, declared, weighed.values(table, "`data`", std_err), bins)
    used = usable_rows(samples, listwise)
    if not len(used[0].values):
        missing = [sample.absent().sum() for sample in samples]
        raise no_complete_rows(frame.columns, missing, len(frame))
    used = with_mean_weight_one(used) if weighed.is_sampling else used
    return Read(used, levels, count_incomplete(samples))


def usable_rows(samples: list[Any], listwise: bool) -> list[Any]:
    """The samples without rows of no weight and, if `listwise`, without incomplete rows."""
    dropped = samples[0].weights == 0
    if listwise:
        for sample in samples:
            dropped |= sample.absent()
    return take_rows(samples, np.flatnonzero(~dropped)) if dropped.any() else samples


def count_incomplete(samples: list[Any]) -> int:
    return int(reduce(np.logical_or, (sample.absent() for sample in samples)).sum())


def take_rows(samples: list[Any], rows: Any) -> list[Any]:
    weights = read_only(samples[0].weights.take(rows))
    return [sample.take(rows, weights) for sample in samples]


def no_complete_rows(names: pd.Index, missing: Any, n_rows: int) -> InputError:
    return InputError(
        f"No row of `data` is complete; {column_label(names[np.argmax(missing)])} is missing in "
        f'{max(missing):,} of {n_rows:,} rows. Drop it, or set use="pairwise".'
    )
