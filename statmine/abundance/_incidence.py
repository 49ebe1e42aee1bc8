"""Which species were found at which sites, whatever their amounts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Integers, rows_where
from statmine._core.compiled import read_only
from statmine._core.errors import InputError, warn
from statmine.abundance._samples import Counts, as_sparse_rows


@dataclass(frozen=True, eq=False)
class Incidence:
    """Site i holds ``species[starts[i]:starts[i + 1]]``. Only the species found are numbered."""

    species: Integers
    starts: Integers
    frequencies: Integers  # the number of sites that hold each species

    @classmethod
    def of(cls, rows: Any) -> "Incidence":
        counts = np.bincount(rows.indices)
        numbers = np.cumsum(counts > 0) - 1
        parts = numbers[rows.indices], rows.indptr, counts[counts > 0]
        return cls(*(read_only(part, np.int64) for part in parts))

    @property
    def n_sites(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def sites(self) -> Integers:
        """The site of each entry of `species`."""
        return np.repeat(np.arange(self.n_sites), np.diff(self.starts))


def as_sites(x: Counts, *, whole: bool = False) -> tuple[Any, pd.Index]:
    """A checked table of several sites, as sparse rows. An empty site counts as a site."""
    rows, sites, _ = as_sparse_rows(x, "`x`", whole=whole)
    if sites is None:
        raise InputError(
            "`x` is one sample, but this needs a sites × species table. For one sample, use "
            "`rarecurve` or `richness`."
        )
    if not rows.nnz:
        raise InputError("`x` has no species. Give at least one count above 0.")
    if (empty := np.diff(rows.indptr) == 0).any():
        warn(f"There are no species in {rows_where(empty, sites)} of `x`. Empty sites still count.")
    return rows, sites
