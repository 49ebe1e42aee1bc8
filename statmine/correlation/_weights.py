"""The two kinds of weights: frequencies, and a survey's sampling weights."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statmine._core.columns import Column, Floats, Table
from statmine._core.compiled import read_only
from statmine._core.errors import InputError
from statmine._core.options import check_names
from statmine.correlation._input import row_weights
from statmine.correlation._notes import is_fractional


class Weighting(NamedTuple):
    """The weights as given, which may be a column's name, and the argument that gave them."""

    given: Any
    argument: str

    @property
    def is_sampling(self) -> bool:
        return self.argument == "sampling_weights"

    def variables(self, columns: pd.Index) -> pd.Index:
        if not isinstance(self.given, str):
            return columns
        check_names(self.given, self.argument, columns)
        return columns.drop(self.given)

    def values(self, rows: Column | Table, owner: str, std_err: bool) -> Floats:
        is_name = isinstance(self.given, str) and isinstance(rows, pd.DataFrame)
        try:
            weights = row_weights(rows[self.given] if is_name else self.given, rows, owner)
        except InputError as error:
            raise InputError(str(error).replace("`weights`", f"`{self.argument}`")) from None
        if std_err and self.given is not None and not self.is_sampling:
            check_whole(weights)
        return weights

    def note(self, n_rows: int, total: float) -> str:
        if self.is_sampling:
            return f"{n_rows:,} rows with sampling weights; standard errors are sandwich estimates."
        counted = f"{n_rows:,} rows, whose weights count as {total:,.10g} observations."
        return "" if self.given is None else counted


def weighting(weights: Any, sampling_weights: Any, *, ml_errors: bool = False) -> Weighting:
    if sampling_weights is None:
        return Weighting(weights, "weights")
    if weights is not None:
        raise InputError(
            "Give `weights`, which count repeated rows, or `sampling_weights`, which come from a "
            "survey's design; not both."
        )
    if ml_errors:
        raise InputError(
            "With `sampling_weights`, maximum likelihood has no standard errors. Use the two-step "
            "estimator or `hetcor_bootstrap`, or set std_err=False."
        )
    return Weighting(sampling_weights, "sampling_weights")


def check_whole(frequencies: Floats) -> None:
    if is_fractional(frequencies):
        raise InputError(
            "`weights` count repeated rows, but these are not whole numbers, so standard errors "
            "would be wrong. Give a survey's weights as `sampling_weights`, or set std_err=False."
        )


def with_mean_weight_one(samples: list[Any]) -> list[Any]:
    """Sampling weights have no unit, but `correct` and the divisor n - 1 need one."""
    relative = samples[0].weights / samples[0].weights.max(initial=0)
    weights = read_only(relative * len(relative) / relative.sum())
    return [replace(sample, weights=weights) for sample in samples]


def rows_in_pairs(samples: list[Any]) -> Floats:
    present = np.array([~sample.absent() for sample in samples], float)
    return present @ present.T
