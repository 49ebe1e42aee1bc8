"""Observed against expected numbers of species: in classes of abundance, and Pearson's test."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from statmine._core.columns import Floats
from statmine._core.printing import format_number, frame_text
from statmine._core.result import Result, frozen

# A wider octave is summed by the midpoint rule on so many points.
_POINTS_PER_OCTAVE = 4096


@frozen
class PearsonTest(Result):
    """Pearson's test of a fit. `table` has the observed and expected species in each class."""

    statistic: float
    df: int
    p_value: float
    table: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([{"statistic": self.statistic, "df": self.df, "p_value": self.p_value}])

    def _text(self) -> str:
        return (
            f"Pearson's goodness-of-fit test\n{frame_text(self.table.round(2).T)}\n"
            f"X-squared = {format_number(self.statistic, 5)}, df = {self.df}, "
            f"p-value = {format_number(self.p_value, 4)}"
        )


def pearson_test(table: pd.DataFrame, df: int) -> PearsonTest:
    from scipy.special import chdtrc

    observed, expected = table.to_numpy().T
    differs = observed != expected
    with np.errstate(divide="ignore", over="ignore"):
        statistic = float(((observed - expected)[differs] ** 2 / expected[differs]).sum())
    return PearsonTest(statistic, df, float(chdtrc(df, statistic)), table)


def in_octaves(
    counts: Floats, frequencies: Floats, chances: Callable[[Floats], Floats]
) -> pd.DataFrame:
    """Octave k has the abundances above 2^(k - 1), up to 2^k. `chances` is the fitted law."""
    observed = np.bincount(np.frexp(counts - 1)[1], frequencies)
    uppers = 2 ** np.arange(len(observed))
    expected = []
    for upper in uppers.tolist():
        stride = max(upper // 2 // _POINTS_PER_OCTAVE, 1)
        middles = np.arange(upper // 2, upper, stride, dtype=np.float64) + (stride + 1) / 2
        expected.append(frequencies.sum() * stride * chances(middles).sum())
    table = {"upper": uppers, "observed": observed.astype(int), "expected": expected}
    return pd.DataFrame(table).rename_axis("octave")
