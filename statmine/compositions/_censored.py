"""A laboratory's table, in which "<0.5" is a value below a detection limit."""

import re

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Floats,
    Table,
    as_floats,
    as_frame,
    column_label,
    rows_where,
)
from statmine._core.errors import InputError, listing
from statmine._core.options import as_list, check_choice, check_flags
from statmine._core.printing import frame_text
from statmine._core.result import Result, frozen

# Compared without case, dots or spaces.
_UNDETECTED = {"nd", "bd", "bdl", "bld", "<dl", "<lod", "<loq", "<mdl", "<rl", "<"}
_MISSING = {"", "na", "nan", "n/a"}
_SWAP = str.maketrans(",.", ".,")
_NUMBER = re.compile(r"(<=?|≤|>=?|≥)?\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")


@frozen
class Censored(Result):
    """Measurements and their detection limits, which `replace_zeros` takes as they are.

    `values` is 0 below a limit and NaN where missing. `limits` has the limit of each such 0, if the
    table gave one, and is NaN elsewhere.
    """

    values: pd.DataFrame
    limits: pd.DataFrame

    @property
    def n_obs(self) -> int:
        return len(self.values)

    def to_frame(self) -> pd.DataFrame:
        """For each part, how many values are measured, censored or missing, and its limits."""
        values, limits = self.values, self.limits
        columns = {
            "measured": (values > 0).sum(),
            "censored": (values == 0).sum(),
            "missing": values.isna().sum(),
            "lowest_limit": limits.min(),
            "highest_limit": limits.max(),
        }
        return pd.DataFrame(columns)

    def _text(self) -> str:
        table = self.to_frame()
        return (
            f"{self.n_obs:,} rows of {len(table):,} parts, with {table.censored.sum():,} values "
            f"below detection and {table.missing.sum():,} missing\n\n{frame_text(table)}"
        )


def censored(
    data: Table,
    *,
    decimal: str = ".",
    undetected: str | list[str] | None = None,
    na_values: str | list[str] | None = None,
    negative: bool = False,
    above: str = "fail",
) -> Censored:
    """Split entries such as "<0.5" into values and detection limits.

    "ND", "BDL", "<LOD", "<LOQ" and 0 are below a limit that they do not state. Blanks and "NA" are
    missing. Any other text is refused.

    Parameters
    ----------
    data
        The columns of the parts, or one such column, as text or numbers.
    decimal
        The decimal mark, "." or ",".
    undetected, na_values
        More words that mean "below detection", and "missing".
    negative
        Whether -0.5 means "<0.5", as in R's compositions and in many surveys.
    above
        Whether ">1000" should "fail", count as its "limit", or be "missing".

    Examples
    --------
    >>> lab = censored({"Cd": ["<0.2", "1.3", "< 0.5"], "Zn": [40, 71, 35]})
    >>> lab.values.Cd.tolist(), lab.limits.Cd.tolist()
    ([0.0, 1.3, 0.0], [0.2, nan, 0.5])
    """
    check_flags(negative=negative)
    check_choice(decimal, "decimal", (".", ","))
    check_choice(above, "above", ("fail", "limit", "missing"))
    words = dict.fromkeys(_UNDETECTED, 0.0) | dict.fromkeys(_MISSING, np.nan)
    for given, meaning in ((undetected, 0.0), (na_values, np.nan)):
        words |= dict.fromkeys(map(_plain, [] if given is None else as_list(given)), meaning)
    frame = as_frame(data)
    values, limits = np.empty((2, *frame.shape[::-1]))
    for j, (name, column) in enumerate(frame.items()):
        label = column_label(name)
        values[j], limits[j] = _read(column, label, words, decimal, above)
        if (coded := values[j] < 0).any() and not negative:
            raise InputError(
                f"{label} is negative in {rows_where(coded, frame.index)}. If -0.5 means '<0.5', "
                "set negative=True."
            )
        values[j, coded], limits[j, coded] = 0, -values[j, coded]
    return Censored(*(pd.DataFrame(x.T, frame.index, frame.columns) for x in (values, limits)))


def _plain(word: object) -> str:
    """A word without its case, dots and spaces, or a number in one spelling."""
    try:
        return str(float(str(word)))
    except ValueError:
        return re.sub(r"[.\s]", "", str(word)).lower()


def _read(
    column: pd.Series, label: str, words: dict[str, float], decimal: str, above: str
) -> tuple[Floats, Floats]:
    """A column's values and limits. Each distinct entry is read once."""
    codes, entries = pd.factorize(column)
    read = [_entry(entry, words, decimal, above) for entry in entries]
    if unread := [code for code, pair in enumerate(read) if pair is None]:
        shown = [str(entries[code]) for code in unread]
        remedy = (
            "Set `above` to 'limit' or 'missing'."
            if shown[0].strip().startswith((">", "≥"))
            else "Give only the parts, or set `decimal`, `undetected` or `na_values`."
        )
        where = rows_where(np.isin(codes, unread), column.index)
        raise InputError(f"{label} holds {listing(shown, most=3)} in {where}. {remedy}")
    values, limits = np.array([*read, (np.nan, np.nan)], float)[codes].T
    return as_floats(pd.Series(values, column.index), label, allow_missing=True), limits


def _entry(
    entry: object, words: dict[str, float], decimal: str, above: str
) -> tuple[float, float] | None:
    if (word := _plain(entry)) in words:
        return words[word], np.nan
    if isinstance(entry, int | float | np.number):
        return float(entry), np.nan
    text = str(entry).strip()
    # Swapped, so that a point beside a decimal comma is refused: it may group thousands.
    match = _NUMBER.fullmatch(text.translate(_SWAP) if decimal == "," else text)
    if match is None:
        return None
    sign, number = match[1], float(match[2])
    if not sign:
        return number, np.nan
    if sign[0] in "<≤":
        return (0.0, number) if number > 0 else None
    return None if above == "fail" else (number if above == "limit" else np.nan, np.nan)
