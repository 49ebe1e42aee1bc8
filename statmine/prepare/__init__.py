"""Discretise, smooth, scale and rank the columns of a table."""

from statmine.prepare._cuts import cut_points
from statmine.prepare._discretizer import Discretizer
from statmine.prepare._ranking import information_gain
from statmine.prepare._scaler import DecimalScaler
from statmine.prepare._smoother import BinSmoother

__all__ = ["BinSmoother", "DecimalScaler", "Discretizer", "cut_points", "information_gain"]
