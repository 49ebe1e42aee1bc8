"""vegan's standardizations of a community table."""

from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, Table, rows_where
from statmine._core.errors import InputError, listing, warn
from statmine._core.options import check_choice, check_names, check_number
from statmine.community._table import Community, from_dense, read_community

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Standardized: TypeAlias = "pd.DataFrame | csr_array"
_BY_SITE = ("total", "normalize", "hellinger", "chi.square", "rank", "rrank", "clr", "alr")
_BY_SPECIES = ("max", "frequency", "range", "standardize")
_BY_CELL = ("pa", "log")
_ANY_SIGN = ("normalize", "range", "standardize")
NO_COMPLETION = (
    "vegan fills the zeros of a robust log-ratio by matrix completion, which statmine lacks. Use "
    "{} with a `pseudocount`, or `compositions.replace_zeros`."
)


def decostand(
    x: Table,
    method: str,
    *,
    margin: str | None = None,
    logbase: float | None = None,
    pseudocount: float | None = None,
    reference: Hashable | None = None,
) -> Standardized:
    """Standardize a community table: vegan's ``decostand``.

    A sparse table stays sparse, except under "standardize", "clr" and "alr", which fill its zeros.

    Parameters
    ----------
    x
        Sites by species: a table, or a sparse one of SciPy's or pandas'.
    method
        Within sites: "total", "hellinger", "normalize", "chi.square", "rank", "rrank", "clr" or
        "alr". Within species: "max", "frequency", "range" or "standardize". Cell by cell: "pa"
        (presence) or "log", which is Anderson's log(x) + 1 with zeros left alone.
    margin
        "sites" or "species", to work within the other margin: R's `MARGIN` 1 and 2.
    logbase
        The base of "log", by default 2.
    pseudocount
        What "clr" and "alr" add to every value first.
    reference
        The label of the denominator of "alr", by default the first.

    Examples
    --------
    >>> decostand([[1, 3], [0, 2]], "total")
          0     1
    0  0.25  0.75
    1  0.00  1.00
    """
    if method == "rclr":
        raise InputError(NO_COMPLETION.format('"clr"'))
    check_choice(method, "method", _BY_SITE + _BY_SPECIES + _BY_CELL)
    for name, value, methods in (
        ("margin", margin, _BY_SITE + _BY_SPECIES),
        ("logbase", logbase, ("log",)),
        ("pseudocount", pseudocount, ("clr", "alr")),
        ("reference", reference, ("alr",)),
    ):
        if value is not None and method not in methods:
            raise InputError(f"`{name}` does not apply to method={method!r}. Leave it out.")
    if margin is None:
        margin = "species" if method in _BY_SPECIES else "sites"
    check_choice(margin, "margin", ("sites", "species"))
    table = read_community(x, least_sites=1)
    if method not in _ANY_SIGN:
        table.refuse_negative(method)
    if method in _BY_CELL:
        return (presences(table) if method == "pa" else _logs(table, logbase)).as_given()
    if method in {"clr", "alr"}:
        table = pseudo_logs(table, pseudocount)
    elif margin == "sites":
        _warn_of_empty_sites(table)
    turned = table if margin == "sites" else table.transposed()
    if method in {"clr", "alr"}:
        turned = _log_ratios(turned, method, reference)
    else:
        turned = within_rows(turned, method)
    return (turned if margin == "sites" else turned.transposed()).as_given()


def wisconsin(x: Table) -> Standardized:
    """Divide each species by its maximum, and then each site by its total.

    Parameters
    ----------
    x
        Sites by species, dense or sparse.

    Examples
    --------
    >>> wisconsin([[1, 30], [4, 10]]).round(2)
          0     1
    0  0.20  0.80
    1  0.75  0.25
    """
    table = read_community(x, least_sites=1)
    table.refuse_negative("wisconsin")
    _warn_of_empty_sites(table)
    return double_standardized(table).as_given()


def double_standardized(table: Community) -> Community:
    return within_rows(within_rows(table.transposed(), "max").transposed(), "total")


def presences(table: Community) -> Community:
    return table.with_data(table.values.data > 0)


def _warn_of_empty_sites(table: Community) -> None:
    if (empty := table.empty_sites()).any():
        warn(f"`x` has no species in {rows_where(empty, table.sites)}, whose values stay 0.")


def within_rows(table: Community, method: str) -> Community:
    data, rows = table.values.data, table.values.indices

    def sums(values: Floats | None) -> Any:
        return np.bincount(rows, values, len(table.sites))[rows]

    match method:
        case "total":
            return table.with_data(data / sums(data))
        case "hellinger":
            return table.with_data(np.sqrt(data / sums(data)))
        case "normalize":
            return table.with_data(data / np.sqrt(sums(data**2)))
        case "frequency":
            return table.with_data(data * (sums(None) / sums(data)))
        case "chi.square":
            totals = table.values.sum(axis=0)[table.columns]
            return table.with_data(np.sqrt(data.sum()) * data / (sums(data) * np.sqrt(totals)))
        case "rank" | "rrank":
            ranks = pd.Series(data).groupby(rows).rank().to_numpy()
            return table.with_data(ranks if method == "rank" else ranks / sums(None))
        case "max":
            return table.with_data(data / extremes(table)[1][rows])
        case "range":
            return _ranged(table)
    return _z_scores(table)


def extremes(table: Community) -> tuple[Floats, Floats]:
    """Each row's least and greatest value, zeros included."""
    by_row = table.values.tocsr()
    return by_row.min(axis=1).toarray().ravel(), by_row.max(axis=1).toarray().ravel()


def _ranged(table: Community) -> Community:
    (low, high), rows = extremes(table), table.values.indices
    width = np.where(high > low, high - low, 1)
    if (low >= 0).all():  # then a row's zeros are its least values, and stay
        return table.with_data((table.values.data - low[rows]) / width[rows])
    return _refilled(table, (table.dense() - low[:, None]) / width[:, None])


def _z_scores(table: Community) -> Community:
    values = table.dense()
    if (constant := np.ptp(values, axis=1) == 0).any():
        raise InputError(
            f"The values of {listing(table.sites[constant])} do not vary, so they cannot be "
            "standardized. Leave them out."
        )
    values -= values.mean(axis=1, keepdims=True)
    return _refilled(table, values / values.std(axis=1, ddof=1, keepdims=True))


def _refilled(table: Community, values: Floats) -> Community:
    return from_dense(values, table.sites, table.species)


def _logs(table: Community, logbase: float | None) -> Community:
    if logbase == np.inf:
        return presences(table)
    base = 2 if logbase is None else check_number(logbase, "logbase", 1, strict=True)
    data = table.values.data
    if (data != np.rint(data)).any():
        warn(f"`x` is not whole numbers, so it is divided by its least value, {data.min():g}.")
        data = data / data.min()
    return table.with_data(np.log(data) / np.log(base) + 1)


def pseudo_logs(table: Community, pseudocount: float | None) -> Community:
    """log(x + pseudocount), less a constant that no log-ratio sees and that keeps zeros at 0."""
    if pseudocount is not None and check_number(pseudocount, "pseudocount", 0):
        return table.with_data(np.log1p(table.values.data / pseudocount))
    if (has_zeros := np.diff(table.values.indptr) < len(table.sites)).any():
        raise InputError(
            f"`x` has zeros, which have no logarithm, for {listing(table.species[has_zeros])}. "
            "Give a `pseudocount`, or replace them with `compositions.replace_zeros`."
        )
    return table.with_data(np.log(table.values.data))


def _log_ratios(logs: Community, method: str, reference: Hashable | None) -> Community:
    values = logs.dense()
    if method == "clr":
        return _refilled(logs, values - values.mean(axis=1, keepdims=True))
    at = 0
    if reference is not None:
        at = logs.species.get_loc(check_names([reference], "reference", logs.species, "labels")[0])
    ratios = np.delete(values - values[:, [at]], at, axis=1)
    return _refilled(replace(logs, species=logs.species.delete(at)), ratios)
