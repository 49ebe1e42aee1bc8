"""Discretise, smooth, scale and rank the columns of a table."""

from statmine.prepare._cuts import cut_points
from statmine.prepare._ranking import information_gain
from statmine.prepare._transformers import BinSmoother, DecimalScaler, Discretizer

__all__ = ["BinSmoother", "DecimalScaler", "Discretizer", "cut_points", "information_gain"]
