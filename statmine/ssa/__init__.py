"""Singular spectrum analysis: decompose, reconstruct, forecast and fill a time series."""

from statmine.ssa._fit import ssa
from statmine.ssa._forecast import Forecast
from statmine.ssa._gapfill import GapFill, gapfill
from statmine.ssa._result import SSA
from statmine.ssa._roots import Roots
from statmine.ssa._tune import Tuning, tune

__all__ = ["SSA", "Forecast", "GapFill", "Roots", "Tuning", "gapfill", "ssa", "tune"]
