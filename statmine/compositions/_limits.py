"""Tables with zeros and gaps: their detection limits, and their very sparse rows and parts."""

from dataclasses import replace

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Floats, Table, check_same_rows, rows_where
from statmine._core.errors import InputError, listing
from statmine._core.labels import is_unlabelled
from statmine._core.options import check_names, check_number
from statmine.compositions._parts import Rows


def given_limits(parts: Rows, dl: Table | float) -> Floats:
    """A limit for every value, which is NaN where `dl` names none."""
    if np.isscalar(dl):
        return np.broadcast_to(check_number(dl, "dl", 0, strict=True), parts.values.shape)
    given = Rows.read(dl, "`dl`")
    if not (is_unlabelled(given.columns) or is_unlabelled(parts.columns)):
        check_names(given.columns, "dl", parts.columns, "parts")
        values = np.full((len(given.index), len(parts.columns)), np.nan)
        values[:, parts.columns.get_indexer(given.columns)] = given.values
        given = replace(given, values=values, columns=parts.columns)
    given = given.aligned(parts.columns, "`x`")
    if len(given.index) != 1:
        check_same_rows(
            dl if isinstance(dl, pd.DataFrame) else given.index, "`dl`", parts.rows, "`x`"
        )
    return np.broadcast_to(given.values, parts.values.shape)


def limits_of_zeros(parts: Rows, given: Floats | None, stated: Floats | None) -> Floats:
    """The limit of every zero, and infinity for the other values.

    It is the one that the table `stated`, or else the `given` one, or with none given the part's
    least positive value.
    """
    least = np.min(parts.values, axis=0, where=parts.values > 0, initial=np.inf)
    limits = least if given is None else given
    limits = limits if stated is None else np.where(np.isnan(stated), limits, stated)
    zero = parts.values == 0
    if (unknown := zero & ~(np.isfinite(limits) & (limits > 0))).any():
        raise InputError(
            f"In `x`, {parts.places(unknown, '0')}, with no positive limit. Give `dl`."
        )
    return np.where(zero, limits, np.inf)


def too_sparse(gaps: Flags, most: float) -> tuple[Flags, Flags]:
    """The rows and the parts that zCompositions drops: first parts, then rows of what is left."""
    parts = gaps.sum(axis=0) / max(len(gaps), 1) > most
    return gaps[:, ~parts].sum(axis=1) / max(np.count_nonzero(~parts), 1) > most, parts


def sparse_text(rows: Flags, columns: Flags, parts: Rows, most: float) -> str:
    """As in "over 80% zeros: part(s) 'v'; row 3"; or nothing."""
    named = [f"part(s) {listing(parts.columns[columns])}"] if columns.any() else []
    named += [rows_where(rows, parts.index)] if rows.any() else []
    kind = "zeros or missing values" if np.isnan(parts.values).any() else "zeros"
    return f"over {100 * most:g}% {kind}: {'; '.join(named)}" if named else ""
