"""A numeric table with gaps: checked on the way in, and filled on the way out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from statmine._core.columns import Flags, Floats, Table, as_matrix, check_size
from statmine._core.errors import InputError, listing
from statmine._core.observed import check_observed, check_squarable
from statmine._core.shapes import as_variables


@dataclass(frozen=True)
class Incomplete:
    frame: pd.DataFrame
    values: Floats
    missing: Flags

    @classmethod
    def read(cls, data: Table) -> "Incomplete":
        frame = as_variables(data)
        check_size(frame, rows=2)
        values = np.asfortranarray(as_matrix(frame, allow_missing=True))
        missing = np.isnan(values)
        check_observed(missing, frame)
        check_squarable(values, frame.columns)
        return cls(frame, values, missing)

    def means(self) -> Floats:
        return np.nanmean(self.values, axis=0)

    def constant(self) -> Flags:
        return np.nanmin(self.values, axis=0) == np.nanmax(self.values, axis=0)

    def deviations(self, remedy: str = "Leave such columns out.") -> Floats:
        """Each column's standard deviation, which must be positive."""
        if (constant := self.constant()).any():
            names = listing(self.frame.columns[constant])
            raise InputError(f"The observed values of {names} do not vary. {remedy}")
        return np.nanstd(self.values, axis=0, ddof=1)

    def filled(self, estimates: Floats) -> pd.DataFrame:
        """A copy with `estimates` in the gaps. Complete columns keep their types."""
        frame = self.frame.copy()
        for j in np.flatnonzero(self.missing.any(axis=0)):
            frame.isetitem(j, np.where(self.missing[:, j], estimates[:, j], self.values[:, j]))
        return frame
