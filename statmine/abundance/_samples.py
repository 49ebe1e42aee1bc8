"""Check counts once, in any of their forms, and label the answers to match."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Flags,
    Floats,
    as_floats,
    as_frame,
    as_matrix,
    as_series,
    check_same_rows,
    rows_where,
)
from statmine._core.errors import InputError, listing, warn
from statmine._core.printing import named_text
from statmine._core.result import Result, frozen
from statmine._core.shapes import is_table
from statmine._core.sparse_frames import is_sparse_numbers, sparse_columns
from statmine.abundance._tally import Tally, stacked, tally_rows

Counts: TypeAlias = Any  # one sample, a `frequency_counts` table, or a sites × species table
LARGEST_COUNT = 2.0**53


@frozen
class FrequencyCounts(Result):
    """One sample, as the number of species (`frequencies`) seen each number of times."""

    abundances: Floats
    frequencies: Floats

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"abundance": self.abundances, "species": self.frequencies}, dtype=int)

    def _text(self) -> str:
        cells = [f"{frequency:.0f}" for frequency in self.frequencies]
        return "Species by abundance\n" + named_text(cells, self.abundances.astype(int))


@dataclass(frozen=True)
class Samples:
    """Checked counts. `sites` is None for a single sample, which is never empty."""

    tally: Tally
    sites: pd.Index | None

    @property
    def labels(self) -> pd.Index:
        return pd.RangeIndex(1) if self.sites is None else self.sites.to_flat_index()

    def names(self, flags: Flags) -> str:
        return "the sample" if self.sites is None else rows_where(flags, self.sites)

    def warn_if_empty(self) -> None:
        if (empty := self.tally.species == 0).any():
            warn(f"There are no individuals in {self.names(empty)}, so the result there is NaN.")

    def labelled(self, values: Floats, name: str, columns: pd.Index | None = None) -> Any:
        """Values by site, or by site and column, without the axes that the user did not give."""
        self.warn_if_empty()
        values = values.copy()
        values[self.tally.species == 0] = np.nan
        if columns is not None:
            if self.sites is None:
                return pd.Series(values[0], columns, name=name)
            return pd.DataFrame(values, self.sites, columns)
        if self.sites is None:
            return values.item()
        return pd.Series(values.ravel(), self.sites, name=name)


def as_samples(counts: Counts, label: str = "`counts`", *, whole: bool = True) -> Samples:
    """Tally `counts`. Unless `whole`, proportions and other amounts are allowed."""
    if _is_ragged(counts):
        named = counts if isinstance(counts, Mapping) else dict(enumerate(counts))
        return named_samples(named, label, whole=whole)
    samples = _tallied(counts, label, whole)
    if samples.sites is None and not len(samples.tally.counts):
        raise InputError(f"{label} has no individuals. Give at least one count above 0.")
    return samples


def named_samples(named: Mapping[Any, Counts], label: str, *, whole: bool = True) -> Samples:
    """A sample for each key."""
    tallies = []
    for name, counts in named.items():
        item = item_label(name, label)
        if is_table(counts) and getattr(counts, "shape", ())[1:] != (1,):
            raise InputError(f"{item} is a table, but must be one sample. Pool it with `.sum()`.")
        tallies.append(_tallied(counts, item, whole).tally)
    return Samples(stacked(tallies), pd.Index(list(named), tupleize_cols=False))


def item_label(name: Any, label: str) -> str:
    return f"Sample {listing([name])} of {label}"


def _is_ragged(counts: Counts) -> bool:
    """Whether this is a dictionary or list of samples that cannot be the columns of a table."""
    if hasattr(counts, "shape") or not isinstance(counts, Mapping | list | tuple):
        return False
    parts = list(counts.values()) if isinstance(counts, Mapping) else counts
    if parts and all(isinstance(part, FrequencyCounts) for part in parts):
        return True
    # Labelled parts of unequal lengths could still be either rows or columns.
    are_plain = (isinstance(part, list | tuple | np.ndarray) for part in parts)
    return all(are_plain) and len({np.size(part) for part in parts}) > 1


def _tallied(counts: Counts, label: str, whole: bool) -> Samples:
    if isinstance(counts, FrequencyCounts):
        abundances = np.array(counts.abundances)
        starts = np.array([0, len(abundances)])
        return Samples(Tally(abundances, np.array(counts.frequencies), starts), None)
    table, sites, species = as_table(counts, label)
    tally = tally_rows(table)
    if _faulty(tally.counts, whole).any():
        check_table(table, sites, species, whole=whole, label=label)
    return Samples(tally, sites)


def as_table(counts: Counts, label: str = "`counts`") -> tuple[Any, pd.Index | None, pd.Index]:
    """Numbers as sites × species, with both sets of labels. One column is one sample.

    The numbers are an array, or compressed sparse rows with no cell stored twice.
    """
    if isinstance(counts, Mapping) and not hasattr(counts, "shape") and is_table(counts):
        raise InputError(
            f"{label} is a dictionary, whose keys could be sites or species. Pass "
            '`pd.DataFrame.from_dict(counts, orient="index").fillna(0)` if they are sites, as in '
            "R's lists, or `pd.DataFrame(counts)` if they are species."
        )
    sites: pd.Index | None
    if hasattr(counts, "tocsr"):
        table = counts.reshape(1, -1).tocsr() if counts.ndim == 1 else counts.tocsr()
        if not table.has_canonical_format:
            table = table.copy()
            table.sum_duplicates()
        sites, species = map(pd.RangeIndex, table.shape)
    elif is_table(counts) and getattr(counts, "shape", ())[1:] != (1,):
        frame = as_frame(counts, label)
        table, sites, species = _numbers(frame), frame.index, frame.columns
    else:
        if isinstance(counts, Mapping) and counts and all(map(pd.api.types.is_integer, counts)):
            raise InputError(
                f"{label} has whole numbers as keys. If they are abundances, pass it through "
                "`frequency_counts`; if they name species, pass it through `pandas.Series`."
            )
        column = as_series(counts, label)
        values = as_floats(column, label, allow_missing=True, allow_infinite=True)
        table, sites, species = values[None, :], None, column.index
    if 0 in table.shape:
        raise InputError(f"{label} is empty. Give at least one count above 0.")
    return table, sites, species


def _numbers(frame: pd.DataFrame) -> Any:
    if is_sparse_numbers(frame):
        return sparse_columns(frame).tocsr()
    return as_matrix(frame, allow_missing=True, allow_infinite=True)


def as_sparse_rows(
    counts: Counts, label: str, *, whole: bool
) -> tuple[Any, pd.Index | None, pd.Index]:
    """`as_table`, checked, as compressed sparse rows that hold no zeros."""
    from scipy import sparse

    if isinstance(counts, FrequencyCounts) or _is_ragged(counts):
        raise InputError(f"{label} must say which species is which. Give a sites × species table.")
    table, sites, species = as_table(counts, label)
    rows = sparse.csr_array(table, dtype=np.float64, copy=True)
    check_table(rows, sites, species, whole=whole, label=label)
    rows.eliminate_zeros()
    return rows, sites, species


def as_counts(values: Column, label: str, *, whole: bool = True) -> Floats:
    """One column of counts, with its zeros."""
    column = as_series(values, label)
    counts = as_floats(column, label, allow_missing=True, allow_infinite=True)
    check_table(counts[None, :], None, column.index, whole=whole, label=label)
    return counts


def _faulty(values: Any, whole: bool) -> Flags:
    if whole:
        return ~((values >= 0) & (values <= LARGEST_COUNT) & (values == np.floor(values)))
    return ~((values >= 0) & (values < np.inf))


def check_table(
    table: Any, sites: pd.Index | None, species: pd.Index, *, whole: bool, label: str = "`counts`"
) -> None:
    """Name the cells that are not counts."""
    if isinstance(table, np.ndarray):
        rows, columns = np.nonzero(_faulty(table, whole))
        values = table[rows, columns]
    else:
        cells = table.tocoo()
        faulty = _faulty(cells.data, whole)
        rows, columns, values = cells.row[faulty], cells.col[faulty], cells.data[faulty]
    if not len(values):
        return
    for fault, flags, remedy in (
        ("missing", np.isnan(values), "Use 0 for a species that was not seen."),
        ("negative", values < 0, "Use 0 for a species that was not seen."),
        ("too large", values > LARGEST_COUNT, "A count must be finite and at most 2**53."),
        ("fractional", values > 0, "This needs counts of individuals, not proportions or cover."),
    ):
        if flags.any():
            where = f"species {listing(species[np.unique(columns[flags])])}"
            if sites is not None:
                where += " in " + rows_where(np.isin(np.arange(len(sites)), rows[flags]), sites)
            raise InputError(f"{label} is {fault} for {where}. {remedy}")


def as_pair(x: Column, y: Column, *, whole: bool) -> Floats:
    """Two samples as two rows. Labelled Series are matched by species, others by position."""
    first, second = as_series(x, "`x`"), as_series(y, "`y`")
    labelled = not any(part.index.equals(pd.RangeIndex(len(part))) for part in (first, second))
    if labelled and not first.index.equals(second.index):
        if not (first.index.is_unique and second.index.is_unique):
            raise InputError("`x` or `y` names a species twice. Add up its counts first.")
        both = first.index.union(second.index, sort=False)
        first, second = first.reindex(both, fill_value=0), second.reindex(both, fill_value=0)
    check_same_rows(second, "`y`", first.to_numpy(), "`x`")
    pair = np.array([as_counts(first, "`x`", whole=whole), as_counts(second, "`y`", whole=whole)])
    for label, counts in zip(("`x`", "`y`"), pair, strict=True):
        if not counts.any():
            raise InputError(f"{label} has no individuals. Give at least one count above 0.")
    return pair
