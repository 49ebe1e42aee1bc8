"""The items of a scale as numbers, with some of them reversed."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Floats
from statmine._core.errors import InputError, listing
from statmine._core.options import as_list, check_names, check_number
from statmine.factor._scaling import as_numbers, level_values, levels_of, refuse_unordered

Keys = str | Iterable[Hashable]

_LARGEST = 1e50


def signed_names(keys: Keys, items: pd.Index, argument: str = "keys") -> tuple[list[Any], Flags]:
    """The items that `keys` names, and which of them have a minus sign in front."""
    given = as_list(keys)
    minus = [isinstance(key, str) and key.startswith("-") and key not in items for key in given]
    names = [key[1:] if flag else key for key, flag in zip(given, minus, strict=True)]
    return check_names(names, argument, items, "items"), np.array(minus, bool)


def reversed_items(keys: Keys | None, items: pd.Index) -> Flags:
    """From the names of those to reverse, a list in which they have a minus, or a sign for each."""
    given = [] if keys is None else as_list(keys)
    if len(given) == len(items) and all(key in (1, -1) for key in given):
        return np.array(given) == -1
    names, minus = signed_names(given, items)
    chosen = [name for name, flag in zip(names, minus, strict=True) if flag or not minus.any()]
    return items.isin(chosen)


def marked(items: pd.Index, flipped: Flags) -> pd.Index:
    return pd.Index([f"{name}{'-' * int(flag)}" for name, flag in zip(items, flipped, strict=True)])


def item_numbers(
    frame: pd.DataFrame, low: float | None = None, high: float | None = None
) -> tuple[Floats, Floats]:
    """The values, and for each item the number from which they are subtracted to reverse it.

    That is the sum of the scale's two ends: those given, a categorical's first and last levels,
    or, as in psych, the least and greatest answers to any of the numeric items.
    """
    refuse_unordered(frame)
    levels = levels_of(frame)
    values = as_numbers(frame, levels)
    if (empty := np.isnan(values).all(axis=0)).any():
        raise InputError(f"{listing(frame.columns[empty])} has no answers. Leave it out.")
    if (vast := (np.abs(values) > _LARGEST).any(axis=0)).any():
        raise InputError(f"{listing(frame.columns[vast])} is too large to square. Rescale it.")
    plain = values[:, [known is None for known in levels.values()]]
    shared = (np.nanmin(plain), np.nanmax(plain)) if plain.size else None
    ends = np.array([shared if x is None else level_values(x)[[0, -1]] for x in levels.values()])
    for side, (name, end, sign) in enumerate((("min", low, -1), ("max", high, 1))):
        if end is not None:
            ends[:, side] = check_number(end, name)
            if (beyond := (sign * values > sign * end).any(axis=0)).any():
                names = listing(frame.columns[beyond])
                raise InputError(f"{names} has answers beyond `{name}`, {end:g}. Recode them.")
    return values, ends.sum(axis=1)


def positions_note(frame: pd.DataFrame) -> tuple[str, ...]:
    """The file's own codes may start elsewhere, which would shift every score."""
    in_words = [
        name
        for name, levels in levels_of(frame).items()
        if levels is not None and not pd.to_numeric(levels, errors="coerce").notna().all()
    ]
    return (f"The answers to {listing(in_words)} count as 1, 2, and so on.",) * bool(in_words)


def row_scores(values: Floats, *, totals: bool) -> Floats:
    """The mean or the sum of the items that each row answered; NaN if it answered none."""
    answered = (~np.isnan(values)).sum(axis=1)
    return np.nansum(values, axis=1) / np.where(answered, 1 if totals else answered, np.nan)
