"""Read iNEXT's three kinds of data, as a table or a dictionary, into a survey for each site."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice
from statmine._core.shapes import is_table
from statmine.abundance._samples import (
    Counts,
    FrequencyCounts,
    as_counts,
    as_samples,
    as_sparse_rows,
    item_label,
    named_samples,
)
from statmine.abundance._survey import Survey
from statmine.abundance._tally import Tally, stacked, tally_one, tally_rows

_DATATYPES = ("abundance", "incidence_freq", "incidence_raw")
# A table with this many times more rows than columns probably has a row for each species.
_SUSPICIOUSLY_TALL = 5


@dataclass(frozen=True)
class Assemblages:
    """A survey for each of the `sites`. Those `left_out` were too small to estimate from."""

    surveys: list[Survey]
    sites: pd.Index
    left_out: pd.Index
    incidence: bool

    @property
    def together(self) -> Survey:
        tally = stacked([survey.tally for survey in self.surveys])
        return Survey(tally, np.vstack([survey.units for survey in self.surveys]))


def as_assemblages(x: Counts, datatype: str, species: str | None) -> Assemblages:
    incidence = check_choice(datatype, "datatype", _DATATYPES) != "abundance"
    check_choice(species, "species", (None, "columns", "rows"))
    named = _named_parts(x, datatype)
    if species and datatype != "incidence_raw" and (named is not None or not is_table(x)):
        raise InputError("`species` says how a table is laid out, but `x` is not a table.")
    units: Floats | None = None
    if datatype == "incidence_raw":
        tally, units, sites = _from_presences(x, named, species)
    elif datatype == "incidence_freq":
        tally, units, sites = _from_frequencies(x, named, species)
    else:
        if named is None:
            samples = as_samples(_species_in_columns(x, "`x`", species), "`x`")
        else:
            samples = named_samples(named, "`x`")
        tally, sites = samples.tally, samples.labels
    return _usable(tally, tally.individuals if units is None else units, sites, incidence)


def _named_parts(x: Counts, datatype: str) -> Mapping[Any, Any] | None:
    """The sites of a dictionary, or of a list of tables or of unequal samples."""
    if hasattr(x, "shape") or not isinstance(x, Mapping | list | tuple) or not len(x):
        return None
    parts = dict(x) if isinstance(x, Mapping) else dict(enumerate(x))
    first = next(iter(parts.values()))
    if datatype == "incidence_raw":
        if isinstance(x, Mapping) and not is_table(first):
            raise InputError(
                "For incidence_raw data, `x` is a table of sampling units × species, or a "
                "dictionary with such a table for each site."
            )
        return parts if is_table(first) else None
    is_sample = isinstance(first, FrequencyCounts) or pd.api.types.is_list_like(first)
    return parts if is_sample and (isinstance(x, Mapping) or _are_unequal(x)) else None


def _are_unequal(parts: Any) -> bool:
    return len({len(part) if hasattr(part, "__len__") else id(part) for part in parts}) > 1


def _species_in_columns(table: Any, label: str, species: str | None) -> Any:
    if not is_table(table):
        return table
    table = table if hasattr(table, "shape") else pd.DataFrame(table)
    rows, columns = table.shape
    if species == "rows":
        table = table.to_pandas() if hasattr(table, "to_pandas") else table
        if columns == 1:
            return table
        if rows == 1:  # one column would be read as one sample
            raise InputError(f"{label} has one row, so one species. Are its species in columns?")
        return table.T
    if species is None and columns > 1 and rows > _SUSPICIOUSLY_TALL * columns:
        warn(
            f"{label} is read as having {columns:,} species, one in each column. If its {rows:,} "
            'rows are the species, as in iNEXT, pass `species="rows"`; if not, `species="columns"`.'
        )
    return table


def _from_presences(
    x: Counts, named: Mapping[Any, Any] | None, species: str | None
) -> tuple[Tally, Floats, pd.Index]:
    tallies, units = [], []
    for name, table in ({0: x} if named is None else named).items():
        label = "`x`" if named is None else item_label(name, "`x`")
        rows, sites, _ = as_sparse_rows(
            _species_in_columns(table, label, species), label, whole=False
        )
        if sites is None:
            raise InputError(f"{label} must be a table of sampling units × species, not a column.")
        tallies.append(tally_one(np.unique(rows.indices, return_counts=True)[1]))
        units.append(len(sites))
    names = pd.Index([0] if named is None else list(named), tupleize_cols=False)
    return stacked(tallies), np.array(units, np.float64), names


def _from_frequencies(
    x: Counts, named: Mapping[Any, Any] | None, species: str | None
) -> tuple[Tally, Floats, pd.Index]:
    """Each site's first number is its number of sampling units."""
    if named is None:
        rows, index, _ = as_sparse_rows(_species_in_columns(x, "`x`", species), "`x`", whole=True)
        tally, units = tally_rows(rows[:, 1:]), rows[:, :1].toarray()[:, 0]
        sites = pd.RangeIndex(1) if index is None else index.to_flat_index()
    else:
        columns = [as_counts(part, item_label(name, "`x`")) for name, part in named.items()]
        tally = stacked([tally_one(column[1:]) for column in columns])
        units = np.array([column[:1].sum() for column in columns])
        sites = pd.Index(list(named), tupleize_cols=False)
    if (too_many := tally.reduce(np.maximum, tally.counts) > units).any():
        raise InputError(
            f"In site {listing(sites[too_many])} of `x`, a species is in more sampling units than "
            "there are. For incidence_freq data, the first number is the number of units."
        )
    return tally, units, sites


def _usable(tally: Tally, units: Floats, sites: pd.Index, incidence: bool) -> Assemblages:
    if not sites.is_unique:
        repeated = sites[sites.duplicated()].unique()
        raise InputError(f"`x` has several sites named {listing(repeated)}. Rename or pool them.")
    usable = (units > 1) & (tally.species > 0)
    need = "two sampling units and one species" if incidence else "two individuals"
    if not usable.any():
        raise InputError(f"`x` needs at least {need} in a site.")
    if not usable.all():
        warn(f"A site needs at least {need}, so these are left out: {listing(sites[~usable])}.")
    surveys = []
    for position in np.flatnonzero(usable).tolist():
        counts, frequencies = tally.site(position)
        own = Tally(counts, frequencies, np.array([0, len(counts)]))
        surveys.append(Survey(own, units[position].reshape(1, 1)))
    return Assemblages(surveys, sites[usable], sites[~usable], incidence)
