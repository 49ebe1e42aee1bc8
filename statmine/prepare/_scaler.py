"""Decimal scaling."""

from decimal import Decimal
from typing import Self

import numpy as np
import pandas as pd

from statmine._core.columns import (
    Column,
    Floats,
    Table,
)
from statmine.prepare._by_column import ByColumn


class DecimalScaler(ByColumn):
    """Divide each numeric column by the least power of ten that brings it between -1 and 1.

    The exponents are `powers_`; that of a column of small numbers is negative.

    >>> DecimalScaler().fit_transform({"a": [-986, 917], "b": [1000, 5]}).to_dict("list")
    {'a': [-0.986, 0.917], 'b': [0.1, 0.0005]}
    """

    def fit(self, X: Table, y: Column | None = None) -> Self:
        self.powers_ = self._learn(self._table(X, reset=True), _power_of_ten)
        return self

    def transform(self, X: Table) -> pd.DataFrame | Floats:
        return self._change(X, "powers_", lambda values, power: _shifted(values, -power))

    def inverse_transform(self, X: Table) -> pd.DataFrame | Floats:
        return self._change(X, "powers_", _shifted)


def _power_of_ten(values: Floats) -> int:
    largest = float(max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)))
    return Decimal(repr(largest)).adjusted() + 1 if largest else 0


def _shifted(values: Floats, places: int) -> Floats:
    """Negative powers of ten are inexact in binary, so divide by positive ones instead."""
    if abs(places) > 300:
        return _shifted(_shifted(values, places // 2), places - places // 2)
    return values * 10.0**places if places > 0 else values / 10.0**-places
