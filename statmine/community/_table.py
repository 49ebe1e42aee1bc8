"""Read a sites × species table once, dense or sparse, and give answers back in its form."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Floats, Integers, Table, as_frame, as_matrix, rows_where
from statmine._core.errors import InputError, listing
from statmine._core.memory import check_fits
from statmine._core.shapes import is_table
from statmine._core.sparse_frames import is_sparse_numbers, sparse_columns
from statmine._distances.dissimilarity import Dissimilarity
from statmine._distances.likeness import is_square_like

_LARGEST = 1e100


@dataclass(frozen=True)
class Community:
    """`values` is a CSC array with sorted rows, and no stored zero."""

    values: Any
    sites: pd.Index
    species: pd.Index
    form: Literal["dense", "scipy", "pandas"]

    @property
    def columns(self) -> Integers:
        """The species of each stored value."""
        return np.repeat(np.arange(len(self.species)), np.diff(self.values.indptr))

    def with_data(self, data: Floats) -> Self:
        """Other values in the same cells."""
        values = self.values.copy()
        values.data = np.array(data, float)
        values.eliminate_zeros()
        return replace(self, values=values)

    def transposed(self) -> Self:
        return replace(self, values=self.values.T.tocsc(), sites=self.species, species=self.sites)

    def dense(self) -> Floats:
        """With its zeros, if there is room for the copies that the work needs."""
        subject = f"{len(self.sites):,} sites by {len(self.species):,} species, with their zeros,"
        check_fits(64 * len(self.sites) * len(self.species), subject, "Drop the rarest species.")
        return self.values.toarray()

    def as_given(self) -> Any:
        if self.form == "scipy":
            return self.values.tocsr()
        if self.form == "pandas":
            frame = pd.DataFrame.sparse.from_spmatrix(self.values, self.sites, self.species)
            # pandas 3.0 takes what is left out for NaN.
            return frame if frame.dtypes.iloc[0].fill_value == 0 else frame.fillna(0)
        return pd.DataFrame(self.values.toarray(), self.sites, self.species, copy=False)

    def refuse(self, faulty: Flags, fault: str, remedy: str) -> None:
        """Name the stored values that are `faulty`."""
        if faulty.any():
            species = listing(self.species[np.unique(self.columns[faulty])])
            flags = np.isin(np.arange(len(self.sites)), self.values.indices[faulty])
            where = rows_where(flags, self.sites)
            raise InputError(f"`x` is {fault} for species {species} in {where}. {remedy}")

    def refuse_negative(self, method: str) -> None:
        self.refuse(self.values.data < 0, "negative", f"{method!r} needs amounts of 0 or more.")

    def empty_sites(self) -> Flags:
        return np.bincount(self.values.indices, minlength=len(self.sites)) == 0

    def refuse_empty_sites(self, method: str) -> None:
        if (empty := self.empty_sites()).any():
            raise InputError(
                f"`x` has no species in {rows_where(empty, self.sites)}, so {method!r} is not "
                "defined there. Drop empty sites: `x[x.sum(axis=1) > 0]`."
            )


def read_community(x: Table, *, least_sites: int = 2) -> Community:
    from scipy.sparse import csc_array

    if isinstance(x, Dissimilarity):
        raise InputError("`x` must be a table of sites by species, not their dissimilarities.")
    if isinstance(x, list | tuple | np.ndarray | pd.Series) and not is_table(x):
        raise InputError(
            "`x` is one vector, which could be a site or a species. Pass a table with a row for "
            "each site."
        )
    if hasattr(x, "tocsc"):
        if x.ndim != 2 or x.dtype.kind not in "biuf":
            raise InputError("`x` must be a table of real numbers, sites by species.")
        values = csc_array(x, dtype=float, copy=True)
        table = Community(values, pd.RangeIndex(x.shape[0]), pd.RangeIndex(x.shape[1]), "scipy")
    else:
        frame = as_frame(x, "`x`")
        if is_sparse_numbers(frame):
            table = Community(sparse_columns(frame), frame.index, frame.columns, "pandas")
        else:
            dense = as_matrix(frame, allow_missing=True, allow_infinite=True)
            if is_square_like(dense):
                raise InputError(
                    "`x` looks like a matrix of dissimilarities. If it is one, wrap it in "
                    "`cluster.Dissimilarity.from_matrix`; if it holds sites by species, pass its "
                    "columns reversed."
                )
            table = from_dense(dense.reshape(frame.shape), frame.index, frame.columns)
    if len(table.sites) < least_sites or not len(table.species):
        raise InputError(
            f"`x` has {len(table.sites)} site(s) and {len(table.species)} species, but needs at "
            f"least {least_sites} and 1. Its rows are the sites."
        )
    table.values.sum_duplicates()
    table.values.eliminate_zeros()
    sizes = np.abs(table.values.data)
    table.refuse(np.isnan(sizes), "missing", "If it was not seen there, use `x.fillna(0)`.")
    table.refuse(sizes > _LARGEST, "infinite or too large", "Rescale the table.")
    if 0 < sizes.max(initial=0) < 1 / _LARGEST:
        raise InputError("The values of `x` are too small to square. Rescale the table.")
    return table


def from_dense(dense: Floats, sites: pd.Index, species: pd.Index) -> Community:
    from scipy.sparse import csc_array

    # SciPy's own conversion sorts the cells, and takes four times as long.
    columns = np.ascontiguousarray(dense.T)
    stored = columns != 0
    places, starts = np.flatnonzero(stored), np.r_[0, np.cumsum(stored.sum(axis=1))]
    rows = places - np.repeat(np.arange(len(species)) * len(sites), np.diff(starts))
    values = csc_array((columns.ravel()[places], rows, starts), dense.shape)
    return Community(values, sites, species, "dense")
