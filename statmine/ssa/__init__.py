"""Singular spectrum analysis: decompose, reconstruct, forecast and fill a time series."""

from statmine.ssa._accuracy import accuracy
from statmine.ssa._auto import AutoForecast, auto_forecast
from statmine.ssa._backtest import Backtest, backtest
from statmine.ssa._fit import ssa
from statmine.ssa._forecast import Forecast
from statmine.ssa._gapfill import GapFill, gapfill
from statmine.ssa._periodogram import Periodogram, periodogram
from statmine.ssa._result import SSA
from statmine.ssa._roots import Roots
from statmine.ssa._tune import Tuning, tune

__all__ = [
    "SSA",
    "AutoForecast",
    "Backtest",
    "Forecast",
    "GapFill",
    "Periodogram",
    "Roots",
    "Tuning",
    "accuracy",
    "auto_forecast",
    "backtest",
    "gapfill",
    "periodogram",
    "ssa",
    "tune",
]
