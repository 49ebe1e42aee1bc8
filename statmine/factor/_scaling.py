"""Columns as standard scores."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from statmine._core.columns import Floats, as_factor, as_floats, column_label, kind_of
from statmine._core.errors import InputError, listing
from statmine._core.magnitude import power_of_two
from statmine._model.encoding import match_levels


@dataclass(frozen=True)
class Scaling:
    """How columns become standard scores. An ordinal value counts as its level's position."""

    levels: dict[Hashable, pd.Index | None]
    units: Floats  # powers of two that keep the squares in range
    means: Floats
    deviations: Floats

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        levels = {
            name: None if kind_of(c) == "numeric" else as_factor(c, column_label(name)).levels
            for name, c in frame.items()
        }
        values = _as_numbers(frame, levels)
        low, high = (pick.reduce(values, initial=np.nan) for pick in (np.fmin, np.fmax))
        if (flat := ~(high > low)).any():
            raise InputError(f"{listing(frame.columns[flat])} is constant or empty. Leave it out.")
        units = np.array([power_of_two(size) for size in np.maximum(high, -low)])
        values /= units
        return cls(levels, units, np.nanmean(values, axis=0), np.nanstd(values, axis=0, ddof=1))

    def apply(self, frame: pd.DataFrame) -> Floats:
        return (_as_numbers(frame, self.levels) / self.units - self.means) / self.deviations


def _as_numbers(frame: pd.DataFrame, levels: dict[Hashable, pd.Index | None]) -> Floats:
    columns = []
    for name, known in levels.items():
        column, label = frame[name], column_label(name)
        if known is None:
            columns.append(as_floats(column, label, allow_missing=True))
            continue
        positions = match_levels(column, known, label)
        columns.append(np.where(positions < 0, np.nan, positions))
    return np.transpose(columns)
