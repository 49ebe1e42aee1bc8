"""Columns as numbers, and as standard scores."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, as_factor, as_floats, column_label, kind_of
from statmine._core.errors import InputError, listing
from statmine._core.interval_labels import are_ascending_intervals
from statmine._core.magnitude import power_of_two
from statmine._model.encoding import match_levels

Levels = dict[Hashable, pd.Index | None]  # None for a column of numbers


@dataclass(frozen=True)
class Scaling:
    """How columns become standard scores. An ordinal value counts as in `level_values`."""

    levels: Levels
    units: Floats  # powers of two that keep the squares in range
    means: Floats
    deviations: Floats

    @classmethod
    def of(cls, frame: pd.DataFrame, weights: Floats | None = None) -> tuple[Self, Floats]:
        """The scaling of a table, and its values as numbers."""
        levels = levels_of(frame)
        numbers = as_numbers(frame, levels)
        low, high = (pick.reduce(numbers, initial=np.nan) for pick in (np.fmin, np.fmax))
        if (flat := ~(high > low)).any():
            raise InputError(f"{listing(frame.columns[flat])} is constant or empty. Leave it out.")
        units = np.array([power_of_two(size) for size in np.maximum(high, -low)])
        values, present = numbers / units, ~np.isnan(numbers)
        shares = present * (1 if weights is None else weights[:, None])
        shares = shares / shares.sum(axis=0)
        means = np.nansum(shares * values, axis=0)
        variances = np.nansum(shares * (values - means) ** 2, axis=0)
        return cls(
            levels, units, means, np.sqrt(variances / (1 - 1 / present.sum(axis=0)))
        ), numbers

    def standardise(self, numbers: Floats) -> Floats:
        return (numbers / self.units - self.means) / self.deviations


def levels_of(frame: pd.DataFrame) -> Levels:
    return {
        name: None if kind_of(c) == "numeric" else as_factor(c, column_label(name)).levels
        for name, c in frame.items()
    }


def level_values(levels: pd.Index) -> Floats:
    """The levels themselves if they are rising numbers, and otherwise their positions from 1."""
    try:
        numbers = np.array(levels.tolist(), float)
    except (TypeError, ValueError):
        numbers = np.full(len(levels), np.nan)
    is_rising = np.isfinite(numbers).all() and (np.diff(numbers) > 0).all()
    return numbers if is_rising else np.arange(1.0, len(levels) + 1)


def as_numbers(frame: pd.DataFrame, levels: Levels) -> Floats:
    columns = []
    for name, known in levels.items():
        column, label = frame[name], column_label(name)
        if known is None:
            columns.append(as_floats(column, label, allow_missing=True))
        else:
            values = np.append(level_values(known), np.nan)
            columns.append(values[match_levels(column, known, label)])
    return np.column_stack(columns)


def refuse_unordered(frame: pd.DataFrame) -> None:
    """More than two words have no numbers unless their order is stated."""
    for name, column in frame.items():
        if kind_of(column) in {"factor", "text"}:
            levels = as_factor(column, column_label(name)).levels
            has_words = any(isinstance(level, str) for level in levels)
            if has_words and len(levels) > 2 and not are_ascending_intervals(levels):
                shown = ", ".join(map(repr, levels[:12])) + ", ..." * (len(levels) > 12)
                raise InputError(
                    f"{column_label(name)} has {len(levels)} levels and no stated order. If it is "
                    "ordinal, list the levels from lowest to highest in this line:\n"
                    f"    data[{name!r}] = pd.Categorical(data[{name!r}], categories=[{shown}], "
                    "ordered=True)"
                )
